// flags: -ffp-contract=off
// What a comparison of one intrinsic at a time does not reach: calls, spills, gathers, and immediates that come late.
// Native only: the VM has none of the processor's vector instructions.
// Needs: avx2 fma
// x86-64 only: its intrinsics are that processor's.
#include <immintrin.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef int Eight __attribute__((vector_size(32)));

// Without AVX this takes its vectors in memory, whoever calls it.
static __attribute__((noinline)) Eight plain_sum(Eight a, Eight b) { return a + b; }

#pragma GCC push_options
#pragma GCC target("avx2,fma")

static void show(__m256i v) { printf("%016llx %016llx %016llx %016llx\n", v[3], v[2], v[1], v[0]); }

struct Wrapped { __m256i inner; };

static __attribute__((noinline)) struct Wrapped ninth(__m256i a, __m256i b, __m256i c, __m256i d, __m256i e, __m256i f,
                                                      struct Wrapped g, double h, __m256i i) {
    return (struct Wrapped){a + b + c + d + e + f + g.inner + (long long)h - i};
}

static __attribute__((noinline)) __m256i total(int count, ...) {
    va_list list;
    va_start(list, count);
    __m256i sum = _mm256_setzero_si256();
    while (count--) sum = _mm256_add_epi32(sum, va_arg(list, __m256i));
    va_end(list);
    return sum;
}

static inline __m256i rotated(__m256i v, int order) {
    switch (order) {
    case 0: return _mm256_shuffle_epi32(v, 0x39);
    default: return _mm256_slli_epi32(v, order);
    }
}

static inline __attribute__((always_inline)) __m256i aligned(__m256i a, __m256i b, const int count) {
#ifdef __OPTIMIZE__
    return _mm256_alignr_epi8(a, b, count);
#else
    return _mm256_alignr_epi8(a, b, 5);
#endif
}

// A wide move must not overrun the place of a narrower value, also where `alloca` moves the stack.
static void mixed(__m256i v, int count) {
    long double sum = 1, product = 2;
    volatile char *bytes = __builtin_alloca(count);
    for (int i = 0; i < count; i++) {
        sum = i & 1 ? sum + product : sum - 1;
        product = i & 2 ? product * sum : product + 3;
        bytes[i] = snprintf(0, 0, "%d", i);
        v += v >> 3;
    }
    printf("%.0Lf %.0Lf %llx\n", sum, product, v[3]);
}

static void strings(void) {
    __m128i text = _mm_loadu_si128((const __m128i *)"find the spaces here");
    __m128i set = _mm_setr_epi8('s', 'h', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    printf("%d %d ", _mm_cmpistri(set, text, _SIDD_CMP_EQUAL_ANY), _mm_cmpestri(set, 1, text, 16, _SIDD_MOST_SIGNIFICANT));
    printf("%x %d ", _mm_cvtsi128_si32(_mm_cmpistrm(set, text, _SIDD_BIT_MASK)), _mm_cmpistrc(set, text, 0));
    printf("%d %d\n", _mm_cmpestrz(set, 2, text, 3, 0), _mm_cmpistrs(set, text, 0));
}

static void run(int one) {
    int *table = malloc(10 * sizeof *table);
    for (int i = 0; i < 10; i++) table[i] = 100 * i + one;
    __m256i order = _mm256_setr_epi32(9, one, 4, 0, 7, 7, 2, 3);
    __m256i some = _mm256_cmpgt_epi32(_mm256_set1_epi32(3), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    show(_mm256_i32gather_epi32(table, order, 4));
    show(_mm256_mask_i32gather_epi32(order, table + 5, _mm256_setr_epi32(-5, 0, 4, 99, 99, 99, 99, 99), some, 4));
    show(_mm256_zextsi128_si256(_mm_i64gather_epi32(table, _mm_set_epi64x(1, 4), 8)));
    // Only the chosen lanes are inside the block.
    _mm256_maskstore_epi32(table + 7, some, order);
    show(_mm256_maskload_epi32(table + 7, some));

    __m256i live = _mm256_mullo_epi32(order, order);
    show(ninth(order, live, some, order, live, some, (struct Wrapped){live}, 2.5, order).inner);
    show(total(3, order, live, some));
    show(one ? live : order);
    show(aligned(rotated(live, 0), rotated(order, 3 + one), 5));
    show(_mm256_castps_si256(_mm256_fmadd_ps(_mm256_cvtepi32_ps(order), _mm256_set1_ps(0.1f), _mm256_set1_ps(one))));
    __asm__("vpsubd %1, %0, %0" : "+x"(live) : "x"(order));
    show((__m256i)(((Eight)live >> 1) * (Eight)order < 100));
#ifdef __QUAD__
    live = (__m256i)plain_sum((Eight)live, (Eight)order);
#else
    live = _mm256_add_epi32(live, order);
#endif
    show(live);
    mixed(live, 5 + one);
    strings();
    free(table);
}

#pragma GCC pop_options

int main(int count, char **words) {
    printf("%d\n", __builtin_cpu_supports("avx2") && __builtin_cpu_supports("xsave"));
    run(count);
}

// Expected:
// 1
// 0000012d000000c9 000002bd000002bd 0000000100000191 0000006500000385
// 0000000300000002 0000000700000007 0000000000000385 000001f500000001
// 0000000000000000 0000000000000000 0000000000000000 000000c900000321
// 0000000000000000 0000000000000000 0000000000000004 0000000100000009
// 0000001e00000010 0000009a0000009c 0000000200000034 00000004000000fc
// 0000000c00000006 0000003800000038 0000000000000013 0000000100000059
// 0000000900000004 0000003100000031 0000000000000010 0000000100000051
// 0400000031000000 3000000020000000 1000000001000000 0000000040000000
// 3fa666663f99999a 3fd9999a3fd9999a 3f8000003fb33333 3f8ccccd3ff33333
// ffffffffffffffff 0000000000000000 ffffffffffffffff ffffffff00000000
// 0000000900000004 0000003100000031 0000000000000010 0000000100000051
// 1190 1158 123ede4004
// 6 14 4240 1 1 1
