// Builtins that belong to x86-64, or that libgcc implements.
// x86-64 only: its builtins are that processor's.
#include <cpuid.h>
#include <pthread.h>
#include <stdio.h>

int main(void) {
    unsigned a, b, c, d;
    __get_cpuid(1, &a, &b, &c, &d);
    __builtin_cpu_init();
    __builtin_ia32_pause();
    __builtin_unwind_init();
    printf("%d %d\n", !!__builtin_cpu_supports("sse2"), !__builtin_cpu_supports("sse4.2") == !(c & bit_SSE4_2));
    printf("%d %d\n", __builtin_ia32_rdtsc() > 0, __builtin_thread_pointer() == (void *)pthread_self());
    volatile int exponent = -3;
    printf("%g %g\n", __builtin_powi(2, exponent), __builtin_powif(1.5f, 2));
}

// Native only: it has threads.

// Expected:
// 1 1
// 1 1
// 0.125 2.25
