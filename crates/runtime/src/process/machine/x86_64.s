# The code of the runtime that Rust cannot say.

.data
.balign 8
.Lextra_sizes:
    .quad {extra_sizes}

.text
# A guard's call: the site and its arguments are on the stack, and only %rax and the flags change.
.globl __quad_guard
.type __quad_guard, @function
__quad_guard:
    .cfi_startproc
    # Every access to a pool that has poisoned bytes comes here, so one that is right and small goes back at once.
    mov 8(%rsp), %rax
    cmpb ${access}, {task}(%rax)
    jne 2f
    push %rcx
    .cfi_adjust_cfa_offset 8
    mov 32(%rsp), %rax                      # the identity
    mov %eax, %ecx
    testl ${poisoned}, {entries} + {history}(, %rcx, 2)
    jz 1f
    add %rax, %rax
    add 24(%rsp), %rax                      # the address
    sub {entries}(, %rcx, 2), %rax
    add 40(%rsp), %rax                      # the size
    jc 1f
    test ${read_only}, %cl
    jnz 1f
    add .Lextra_sizes(%rip), %rcx
    mov (%rcx), %ecx
    cmp %rcx, %rax
    ja 1f
    mov 40(%rsp), %rcx
    cmp $8, %rcx
    ja 1f
    mov 24(%rsp), %rax
    xor {poison_mask}, %rax
    mov {poison_skew}(%rax), %rax
    neg %ecx
    shl $3, %ecx
    shl %cl, %rax                           # leaves the marks of the bytes that are accessed
    test %rax, %rax
    jnz 1f
    .cfi_remember_state
    pop %rcx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_restore_state
1:  pop %rcx
    .cfi_adjust_cfa_offset -8

2:  push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
.irp name, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\name
.endr
    and $-16, %rsp
    sub $256, %rsp
.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps %xmm\number, 16 * \number(%rsp)
.endr
    mov 16(%rbp), %rdi
    mov 24(%rbp), %rsi
    mov 32(%rbp), %rdx
    mov 40(%rbp), %rcx
    mov 48(%rbp), %r8
    mov 56(%rbp), %r9
    call __quad_perform
.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps 16 * \number(%rsp), %xmm\number
.endr
    lea -64(%rbp), %rsp
.irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx
    pop %\name
.endr
    pop %rbp
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
.size __quad_guard, . - __quad_guard

# These are local, so they take the runtime's own calls and no others.
memcpy:
memmove:
    jmp *__quad_routines(%rip)
memset:
    jmp *__quad_routines + 8(%rip)
bcmp:
memcmp:
    jmp *__quad_routines + 16(%rip)
strlen:
    jmp *__quad_routines + 24(%rip)

.Lmove:
    mov %rdi, %rax
    mov %rdx, %rcx
    cmp %rsi, %rdi
    jbe 1f
    lea -1(%rdi, %rdx), %rdi
    lea -1(%rsi, %rdx), %rsi
    std
1:  rep movsb
    cld
    ret

.Lfill:
    mov %rdi, %r8
    mov %esi, %eax
    mov %rdx, %rcx
    rep stosb
    mov %r8, %rax
    ret

.Lcompare:
    xor %eax, %eax
    mov %rdx, %rcx
    repe cmpsb
    seta %al
    sbb $0, %eax
    ret

.Llength:
    xor %eax, %eax
    mov $-1, %rcx
    repne scasb
    not %rcx
    lea -1(%rcx), %rax
    ret
