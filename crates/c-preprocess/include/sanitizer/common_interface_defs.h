/* <sanitizer/common_interface_defs.h>: what a program can tell any of the checks. */
#ifndef SANITIZER_COMMON_INTERFACE_DEFS_H
#define SANITIZER_COMMON_INTERFACE_DEFS_H

#include <stddef.h>
#include <stdint.h>

/* A vector has room from __start to __end. Its items ended at __old, and now end at __new. */
void __sanitizer_annotate_contiguous_container(const void *__start, const void *__end, const void *__old, const void *__new);

/* Quad's checks follow a change of stacks without being told. */
void __sanitizer_start_switch_fiber(void **__saved, const void *__bottom, size_t __size);
void __sanitizer_finish_switch_fiber(void *__saved, const void **__old_bottom, size_t *__old_size);

#endif
