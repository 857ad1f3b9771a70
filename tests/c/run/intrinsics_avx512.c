// flags: -march=x86-64-v4
// Masked memory, scatters, and more live vectors than there are registers.
// Native only: the VM has none of the processor's vector instructions.
// Needs: avx512f avx512bw avx512cd avx512dq avx512vl
// x86-64 only: its intrinsics are that processor's.
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>

static __attribute__((noinline)) void show(__m512i v) {
    unsigned long long hash = 0;
    for (int i = 0; i < 8; i++) hash = hash * 1099511628211u + v[i];
    printf("%016llx\n", hash);
}

#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16) f(17) \
    f(18) f(19) f(20) f(21) f(22) f(23) f(24) f(25) f(26) f(27) f(28) f(29) f(30) f(31) f(32) f(33) f(34) f(35)
#define START(n) __m512i v##n = _mm512_rol_epi32(last = _mm512_add_epi32(last, seed), n);
#define MIX(n) last = v##n = _mm512_mask_ternarylogic_epi32(v##n, 0x7ffe, _mm512_mullo_epi32(last, seed), seed, 0x96);
#define SUM(n) last = _mm512_sub_epi64(v##n, last);

static __attribute__((noinline)) __m512i crowded(__m512i seed, int rounds) {
    __m512i last = seed;
    EACH(START)
    while (rounds--) {
        EACH(MIX)
        if (rounds == 1) show(last);
    }
    EACH(SUM)
    return last;
}

int main(int one, char **words) {
    int *table = calloc(21, sizeof *table);
    __m512i order = _mm512_set_epi32(20, 3, 5, 7, 9, 11, 13, 15, 17, 19, 0, 2, 4, 6, 8, one);
    _mm512_i32scatter_epi32(table, order, _mm512_mullo_epi32(order, order), 4);
    _mm512_mask_i64scatter_epi32(table, 0x05, _mm512_set_epi64(99, 99, 99, 99, 99, 10, 99, 12), _mm256_set1_epi32(-3), 4);
    show(_mm512_mask_i32gather_epi32(order, 0x7fff, _mm512_add_epi32(order, _mm512_set1_epi32(1)), table, 4));
    show(_mm512_maskz_loadu_epi32(0x1f, table + 16));
    _mm512_mask_compressstoreu_epi32(table + 18, 0x8101, order);
    _mm512_mask_storeu_epi8((char *)(table + 21) - 3, 7, order);
    show(_mm512_maskz_expandloadu_epi32(0xf0, table + 17));

    char *fresh = malloc(5);
    _mm512_mask_cvtepi32_storeu_epi8(fresh, 0x1f, order);
    printf("%d %d %d\n", fresh[0], fresh[4], _mm512_mask_reduce_add_epi32(0xf, order));
    show(crowded(order, 2 + one));

    __mmask16 other;
    __asm__("knotw %2, %1; vpaddd %0, %0, %0%{%1%}" : "+v"(order), "=&Yk"(other) : "k"((__mmask16)(0xf0 * one)));
    show(_mm512_add_epi32(order, _mm512_set1_epi32(other)));
    free(fresh);
    free(table);
}

// Expected:
// 55c7e79aee4f5fb5
// bb5481ffcc163ab0
// 205d3e2b83cd2642
// 1 2 19
// 9ca5af692e2157b5
// 436671e691d6dd81
// ac58288998193ebb
