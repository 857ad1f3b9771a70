// flags: -march=x86-64-v4
// Masks that are combined, carried round loops and across calls, and too many for their registers.
// Native only: the VM has none of the processor's vector instructions.
// Needs: avx512f avx512bw avx512cd avx512dq avx512vl
// x86-64 only: its intrinsics are that processor's.
#include <immintrin.h>
#include <stdio.h>

#define APART static __attribute__((noinline))

APART void show(__m512i v) {
    unsigned long long hash = 0;
    for (int i = 0; i < 8; i++) hash = hash * 1099511628211u + v[i];
    printf("%016llx\n", hash);
}

APART __m512i collatz_steps(__m512i n) {
    __m512i one = _mm512_set1_epi32(1), steps = _mm512_setzero_si512();
    for (__mmask16 going = 0xffff; (going = _mm512_mask_cmpneq_epi32_mask(going, n, one));) {
        __mmask16 odd = _mm512_test_epi32_mask(n, one);
        n = _mm512_mask_add_epi32(n, going & odd, _mm512_add_epi32(n, n), _mm512_add_epi32(n, one));
        n = _mm512_mask_srli_epi32(n, going & ~odd, n, 1);
        steps = _mm512_mask_add_epi32(steps, going, steps, one);
    }
    return steps;
}

// The bits beyond an instruction's lanes matter to the integer, and to an instruction with more lanes.
APART void widths(__m512i a, __m512i b, __mmask64 given) {
    __mmask8 few = ~_mm_cmplt_epi32_mask(_mm512_castsi512_si128(a), _mm512_castsi512_si128(b));
    __mmask16 some = _mm512_cmpgt_epi32_mask(a, b) ^ few;
    __mmask64 many = ~_mm512_cmpgt_epi8_mask(a, b) | some;
    show(_mm512_maskz_mov_epi64(few, a));
    show(_mm512_maskz_mov_epi8(few, a));
    show(_mm512_maskz_mov_epi16(~some, a));
    show(_mm512_maskz_mov_epi8((__mmask32)many & given, b));
    show(_mm512_maskz_mov_epi8((short)some, b));
    show(_mm512_maskz_mov_epi32(_kxnor_mask16(some, many) & 0x7ff1, b));
    printf("%x %x %llx\n", few, some, many);
}

#define TEN(f) f(0, 1) f(1, 2) f(2, 3) f(3, 4) f(4, 5) f(5, 6) f(6, 7) f(7, 8) f(8, 9) f(9, 0)
#define START(n, next) __mmask64 m##n = _mm512_test_epi8_mask(v, _mm512_set1_epi8(17 * n + 1));
#define USE(n, next) v = _mm512_mask_add_epi8(v, m##n, v, step);
#define KEEP(n, next) __mmask64 old##n = m##next;
#define TURN(n, next) m##n = old##n;

APART __m512i crowded(__m512i v, int rounds) {
    __m512i step = v;
    TEN(START)
    while (rounds--) {
        TEN(USE) TEN(KEEP) TEN(TURN)
        m3 ^= _mm512_cmplt_epi8_mask(v, step);
        if (rounds == 2) show(v);
    }
    return v;
}

APART __m512i past_clobbers(__m512i a, __m512i b) {
    __mmask16 less = _mm512_cmplt_epi32_mask(a, b);
    a = _mm512_mask_sub_epi32(a, less, b, a);
    __asm__ volatile("kxorw %%k1, %%k1, %%k1; kxorw %%k2, %%k2, %%k2" ::: "k1", "k2");
    return _mm512_mask_add_epi32(a, less, a, a);
}

#define TWENTY(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16) f(17) f(18) f(19)
#define MAKE(n) __m256i v##n = _mm256_cmpgt_epi8(seed, _mm256_set1_epi8(6 * n - 60));
#define GIVE(n) , [v##n] "v"(v##n)
#define ADD(n) "vpaddd %[v" #n "], %0, %0;"
#define SUM(n) sum = _mm256_add_epi8(sum, v##n);

// 'v' reaches the upper sixteen registers, and 'x' does not.
APART __m512i many_operands(__m256i seed) {
    __m256i sum = seed;
    TWENTY(MAKE)
    __asm__(TWENTY(ADD) : "+&v"(sum) : "i"(0) TWENTY(GIVE));
    __asm__ volatile("vpxord %%ymm16, %%ymm16, %%ymm16; vpxord %%ymm20, %%ymm20, %%ymm20" ::: "xmm16", "ymm20");
    __asm__("vpcmpeqb %1, %0, %0" : "+x"(v3) : "x"(v17));
    TWENTY(SUM)
    return _mm512_zextsi256_si512(sum);
}

int main(int one, char **words) {
    __m512i a = _mm512_set_epi32(27, 3, 5, 97, 9, 11, 13, 15, 871, 19, 1, 2, 4, 6, 8, one);
    __m512i b = _mm512_mullo_epi32(a, _mm512_set1_epi32(0x61c88647));
    show(collatz_steps(a));
    widths(b, _mm512_rol_epi64(b, 13), 0x123456789abcdef7 * one);
    show(crowded(b, 4 + one));
    show(past_clobbers(a, b));
    show(many_operands(_mm512_castsi512_si256(b)));
}

// Expected:
// f383a539fca175a1
// 46e6b75d6f98e069
// 283b9019921e1cbd
// 00267d42584b628e
// 691151cfe4bc4b00
// 3d67950b133dad1e
// 10de508804a18b4c
// f3 8e90 4fef647ef47ddfd6
// 53250365538771b3
// 3a7451a90e0ed600
// 16cb047360c011e7
// b945e54a6172791a
