//! What only an executable links, beside the runtime: the functions that it replaces for the whole process.
//!
//! This is the root of a crate of its own. Each function is weak, so a program's own wins, and passes its address on, so
//! that the runtime can tell whether a checked caller meant it.
#![no_std]

/// Passes the function's own address as the fifth argument.
#[cfg(target_arch = "x86_64")]
macro_rules! pass_on {
    () => {
        r"lea r8, [rip + 2b]; jmp __quad_\target"
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! pass_on {
    () => {
        r"adr x4, 2b; b __quad_\target"
    };
}

core::arch::global_asm!(
    r"
.macro replace name, target
    .weak \name
    .type \name, @function
\name:
2:",
    pass_on!(),
    r#"
    .size \name, . - \name
.endm

.text
.balign 4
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
"#
);
