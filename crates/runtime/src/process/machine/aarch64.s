// The code of the runtime that Rust cannot say.

.text
.balign 4
// A guard's call: the site and its arguments are on the stack, and only x0, x16, x17 and the flags change.
.globl __quad_guard
.type __quad_guard, @function
__quad_guard:
    .cfi_startproc
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
.irp pair, "x1, x2", "x3, x4", "x5, x6", "x7, x8", "x9, x10", "x11, x12", "x13, x14", "x15, x18"
    stp \pair, [sp, -16]!
.endr
.irp pair, "q0, q1", "q2, q3", "q4, q5", "q6, q7", "q16, q17", "q18, q19", "q20, q21", "q22, q23", "q24, q25", "q26, q27", "q28, q29", "q30, q31"
    stp \pair, [sp, -32]!
.endr
    ldp x0, x1, [x29, 16]
    ldp x2, x3, [x29, 32]
    ldp x4, x5, [x29, 48]
    bl __quad_perform
.irp pair, "q30, q31", "q28, q29", "q26, q27", "q24, q25", "q22, q23", "q20, q21", "q18, q19", "q16, q17", "q6, q7", "q4, q5", "q2, q3", "q0, q1"
    ldp \pair, [sp], 32
.endr
.irp pair, "x15, x18", "x13, x14", "x11, x12", "x9, x10", "x7, x8", "x5, x6", "x3, x4", "x1, x2"
    ldp \pair, [sp], 16
.endr
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
.size __quad_guard, . - __quad_guard

.macro jump_to_routine offset
    adrp x16, __quad_routines + \offset
    ldr x16, [x16, :lo12:__quad_routines + \offset]
    br x16
.endm

// These are local, so they take the runtime's own calls and no others.
memcpy:
memmove:
    jump_to_routine 0
memset:
    jump_to_routine 8
bcmp:
memcmp:
    jump_to_routine 16
strlen:
    jump_to_routine 24

.Lmove:
    cmp x0, x1
    b.hi 2f
    mov x3, x0
1:  cbz x2, 3f
    ldrb w4, [x1], 1
    strb w4, [x3], 1
    sub x2, x2, 1
    b 1b
2:  cbz x2, 3f
    sub x2, x2, 1
    ldrb w4, [x1, x2]
    strb w4, [x0, x2]
    b 2b
3:  ret

.Lfill:
    cbz x2, 1f
    sub x2, x2, 1
    strb w1, [x0, x2]
    b .Lfill
1:  ret

.Lcompare:
    mov w3, 0
1:  cbz x2, 2f
    ldrb w3, [x0], 1
    ldrb w4, [x1], 1
    sub x2, x2, 1
    subs w3, w3, w4
    b.eq 1b
2:  mov w0, w3
    ret

.Llength:
    mov x1, x0
    mov x0, -1
1:  add x0, x0, 1
    ldrb w2, [x1, x0]
    cbnz w2, 1b
    ret
