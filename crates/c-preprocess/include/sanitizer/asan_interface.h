/* <sanitizer/asan_interface.h>: how an allocator marks the parts of its pool that are not in use. */
#ifndef SANITIZER_ASAN_INTERFACE_H
#define SANITIZER_ASAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

void __asan_poison_memory_region(const volatile void *__address, size_t __size);
void __asan_unpoison_memory_region(const volatile void *__address, size_t __size);
int __asan_address_is_poisoned(const volatile void *__address);
/* The first byte that is off limits, or null. */
void *__asan_region_is_poisoned(void *__address, size_t __size);
void __asan_handle_no_return(void);

/* A program may define this, to give settings that ASAN_OPTIONS then overrides. */
const char *__asan_default_options(void);

#ifdef __SANITIZE_ADDRESS__
#define ASAN_POISON_MEMORY_REGION(address, size) __asan_poison_memory_region((address), (size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) __asan_unpoison_memory_region((address), (size))
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

#endif
