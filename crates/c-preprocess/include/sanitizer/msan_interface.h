/* <sanitizer/msan_interface.h>: how a program says which of its bytes have values. */
#ifndef SANITIZER_MSAN_INTERFACE_H
#define SANITIZER_MSAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

void __msan_unpoison(const volatile void *__address, size_t __size);
void __msan_poison(const volatile void *__address, size_t __size);
void __msan_allocated_memory(const volatile void *__address, size_t __size);
/* The offset of the first byte that has no value, or -1. */
intptr_t __msan_test_shadow(const volatile void *__address, size_t __size);

#endif
