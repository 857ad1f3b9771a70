//! What only an executable links, beside the runtime: the functions that it replaces for the whole process.
//!
//! This is the root of a crate of its own. Each function is weak, so a program's own wins, and passes its address on, so
//! that the runtime can tell whether a checked caller meant it.
#![no_std]

core::arch::global_asm!(
    r#"
.macro replace name, target
    .weak \name
    .type \name, @function
\name:
0:  lea 0b(%rip), %r8
    jmp __quad_\target
    .size \name, . - \name
.endm

.text
.irp name, malloc, calloc, realloc, reallocarray, free, memalign, posix_memalign, valloc, pvalloc, malloc_usable_size, pthread_create
    replace \name, \name
.endr
replace aligned_alloc, memalign

.section .preinit_array, "aw", @preinit_array
.balign 8
.quad __quad_start

.section .fini_array.00000, "aw", @fini_array
.balign 8
.quad __quad_finish
.text
"#,
    options(att_syntax)
);
