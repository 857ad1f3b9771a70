/* The SSE4.1 and SSE4.2 intrinsics. */
#ifndef _SMMINTRIN_H_INCLUDED
#define _SMMINTRIN_H_INCLUDED

#include <tmmintrin.h>

#define _MM_FROUND_TO_NEAREST_INT 0
#define _MM_FROUND_TO_NEG_INF 1
#define _MM_FROUND_TO_POS_INF 2
#define _MM_FROUND_TO_ZERO 3
#define _MM_FROUND_CUR_DIRECTION 4
#define _MM_FROUND_RAISE_EXC 0
#define _MM_FROUND_NO_EXC 8
#define _MM_FROUND_NINT 0
#define _MM_FROUND_FLOOR 1
#define _MM_FROUND_CEIL 2
#define _MM_FROUND_TRUNC 3
#define _MM_FROUND_RINT 4
#define _MM_FROUND_NEARBYINT 12

#define _mm_test_all_zeros(mask, a) _mm_testz_si128(mask, a)
#define _mm_test_all_ones(a) _mm_testc_si128(a, _mm_set1_epi32(-1))
#define _mm_test_mix_ones_zeros(mask, a) _mm_testnzc_si128(mask, a)
#define _MM_MK_INSERTPS_NDX(from, to, cleared) ((from) << 6 | (to) << 4 | (cleared))
#define _MM_EXTRACT_FLOAT(result, a, lane) ((result) = ((__v4sf)(a))[lane])
#define _MM_PICK_OUT_PS(a, lane) _mm_insert_ps(_mm_setzero_ps(), a, _MM_MK_INSERTPS_NDX(lane, 0, 14))

#define _SIDD_UBYTE_OPS 0x0
#define _SIDD_UWORD_OPS 0x1
#define _SIDD_SBYTE_OPS 0x2
#define _SIDD_SWORD_OPS 0x3
#define _SIDD_CMP_EQUAL_ANY 0x0
#define _SIDD_CMP_RANGES 0x4
#define _SIDD_CMP_EQUAL_EACH 0x8
#define _SIDD_CMP_EQUAL_ORDERED 0xc
#define _SIDD_POSITIVE_POLARITY 0x0
#define _SIDD_NEGATIVE_POLARITY 0x10
#define _SIDD_MASKED_POSITIVE_POLARITY 0x20
#define _SIDD_MASKED_NEGATIVE_POLARITY 0x30
#define _SIDD_LEAST_SIGNIFICANT 0x0
#define _SIDD_MOST_SIGNIFICANT 0x40
#define _SIDD_BIT_MASK 0x0
#define _SIDD_UNIT_MASK 0x40

/* The comparisons of strings have more operands and results than a row of the table can. */
#define __QUAD_STRINGS(Result, name, form, output, clobber, a, b, mode, ...) __extension__({ \
        Result __quad_result; \
        (void)_mm_cmpgt_epi64((__m128i){0}, (__m128i){0}); /* Reports a target without SSE4.2. */ \
        __asm__("pcmp" name form " %3, %2, %1" : output(__quad_result) : "x"(a), "x"(b), "i"(mode) __VA_ARGS__ : clobber); \
        __quad_result; \
    })
#define _mm_cmpistri(a, b, mode) __QUAD_STRINGS(int, "istr", "i", "=c", "cc", a, b, mode, )
#define _mm_cmpistrm(a, b, mode) __QUAD_STRINGS(__m128i, "istr", "m", "=Yz", "cc", a, b, mode, )
#define _mm_cmpistra(a, b, mode) __QUAD_STRINGS(int, "istr", "i", "=@cca", "rcx", a, b, mode, )
#define _mm_cmpistrc(a, b, mode) __QUAD_STRINGS(int, "istr", "i", "=@ccc", "rcx", a, b, mode, )
#define _mm_cmpistro(a, b, mode) __QUAD_STRINGS(int, "istr", "i", "=@cco", "rcx", a, b, mode, )
#define _mm_cmpistrs(a, b, mode) __QUAD_STRINGS(int, "istr", "i", "=@ccs", "rcx", a, b, mode, )
#define _mm_cmpistrz(a, b, mode) __QUAD_STRINGS(int, "istr", "i", "=@ccz", "rcx", a, b, mode, )
#define __QUAD_LENGTHS(a, b) , "a"((int)(a)), "d"((int)(b))
#define _mm_cmpestri(a, m, b, n, mode) __QUAD_STRINGS(int, "estr", "i", "=c", "cc", a, b, mode, __QUAD_LENGTHS(m, n))
#define _mm_cmpestrm(a, m, b, n, mode) __QUAD_STRINGS(__m128i, "estr", "m", "=Yz", "cc", a, b, mode, __QUAD_LENGTHS(m, n))
#define _mm_cmpestra(a, m, b, n, mode) __QUAD_STRINGS(int, "estr", "i", "=@cca", "rcx", a, b, mode, __QUAD_LENGTHS(m, n))
#define _mm_cmpestrc(a, m, b, n, mode) __QUAD_STRINGS(int, "estr", "i", "=@ccc", "rcx", a, b, mode, __QUAD_LENGTHS(m, n))
#define _mm_cmpestro(a, m, b, n, mode) __QUAD_STRINGS(int, "estr", "i", "=@cco", "rcx", a, b, mode, __QUAD_LENGTHS(m, n))
#define _mm_cmpestrs(a, m, b, n, mode) __QUAD_STRINGS(int, "estr", "i", "=@ccs", "rcx", a, b, mode, __QUAD_LENGTHS(m, n))
#define _mm_cmpestrz(a, m, b, n, mode) __QUAD_STRINGS(int, "estr", "i", "=@ccz", "rcx", a, b, mode, __QUAD_LENGTHS(m, n))

#endif
