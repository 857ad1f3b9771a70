// Operands of asm statements: registers, memory, immediates, names, flags and labels.
// Native only: it has asm goto.
// x86-64 only: its assembly is that processor's.
#include <stdio.h>

static inline __attribute__((always_inline)) unsigned rotate(unsigned value, int count) {
    __asm__("roll %1, %0" : "+r"(value) : "I"(count) : "cc");
    return value;
}

static int is_zero(int value) {
    __asm__ goto("testl %0, %0; jz %l[zero]" : : "r"(value) : "cc" : zero);
    return 0;
zero:
    return 1;
}

// A clobber may have a prefix, or be one of gcc's numbers for registers.
static long survives(long a, long b) {
    long sum = a + b, product = a * b;
    __asm__ volatile("xorl %%eax, %%eax; xorl %%edx, %%edx; xorl %%ebx, %%ebx; xorl %%r8d, %%r8d"
                     : "+r"(sum), "+r"(product) : : "0", "1", "3", "36", "%st(1)", "%cc");
    return sum + product;
}

int main(void) {
    unsigned long low, high, memory = 5;
    __asm__("mulq %[by]" : "=a"(low), "=d"(high) : "0"(1ul << 63), [by] "rm"(6ul) : "cc");
    __asm__("addq %1, %0" : "+m"(memory) : "er"(10ul));
    _Bool is_less;
    register long pinned __asm__("r10") = 3;
    __asm__("cmpq %2, %%r10" : "=@ccl"(is_less) : "r"(pinned), "r"(memory));
    printf("%lu %lu %lu %d %x %d %d\n", low, high, memory, is_less, rotate(0x12345678, 8), is_zero(0), is_zero(2));
    printf("%ld\n", survives(low + 2, high));
}

// Expected:
// 0 3 15 1 34567812 1 0
// 11
