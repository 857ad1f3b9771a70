/* The symbols and data of the runtime that Rust cannot say. */

.irp name, register, unregister, perform, guard, innermost_distance, routines, option_hooks, start, finish, on_report
    .hidden __quad_\name
.endr
.irp name, malloc, calloc, realloc, reallocarray, free, memalign, posix_memalign, valloc, pvalloc, malloc_usable_size, pthread_create
    .hidden __quad_\name
.endr

.section .tdata, "awT", @progbits
.balign 8
.globl __quad_innermost
.type __quad_innermost, @object
__quad_innermost:
    .quad {outermost}, 0

.data
.balign 8
.globl __quad_innermost_distance, __quad_routines, __quad_option_hooks
__quad_innermost_distance:
    .quad 0
__quad_routines:
    .quad .Lmove, .Lfill, .Lcompare, .Llength
.weak __asan_default_options, __lsan_default_options, __ubsan_default_options
__quad_option_hooks:
    .quad __asan_default_options, __lsan_default_options, __ubsan_default_options
