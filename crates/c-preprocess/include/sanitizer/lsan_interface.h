/* <sanitizer/lsan_interface.h>: how a program steers the search for leaks. */
#ifndef SANITIZER_LSAN_INTERFACE_H
#define SANITIZER_LSAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

/* What a thread allocates between these two is never a leak. */
void __lsan_disable(void);
void __lsan_enable(void);
void __lsan_ignore_object(const void *__block);

/* Searches now, and not at the end. */
void __lsan_do_leak_check(void);
/* Searches now as well, and tells whether anything has leaked. */
int __lsan_do_recoverable_leak_check(void);

/* A program may define this, to give settings that LSAN_OPTIONS then overrides. */
const char *__lsan_default_options(void);

#endif
