/* The SSE2 intrinsics. */
#ifndef _EMMINTRIN_H_INCLUDED
#define _EMMINTRIN_H_INCLUDED

#include <xmmintrin.h>

typedef double __m128d __attribute__((__vector_size__(16), __may_alias__));
typedef double __m128d_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef long long __m128i __attribute__((__vector_size__(16), __may_alias__));
typedef long long __m128i_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef double __v2df __attribute__((__vector_size__(16)));
typedef long long __v2di __attribute__((__vector_size__(16)));
typedef unsigned long long __v2du __attribute__((__vector_size__(16)));
typedef int __v4si __attribute__((__vector_size__(16)));
typedef unsigned __v4su __attribute__((__vector_size__(16)));
typedef short __v8hi __attribute__((__vector_size__(16)));
typedef unsigned short __v8hu __attribute__((__vector_size__(16)));
typedef char __v16qi __attribute__((__vector_size__(16)));
typedef signed char __v16qs __attribute__((__vector_size__(16)));
typedef unsigned char __v16qu __attribute__((__vector_size__(16)));

/* Doubles. */
__QUAD_FLOATS(__m128d, double, pd, sd)
__QUAD_COMBINE(__m128d, __m128d, _mm_sqrt_sd, "sqrtsd")
#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))
__QUAD_INTRINSIC double _mm_cvtsd_f64(__m128d __a) { return __a[0]; }
__QUAD_INTRINSIC __m128d _mm_setr_pd(double __a, double __b) { return (__m128d){__a, __b}; }
__QUAD_INTRINSIC __m128d _mm_set_pd(double __b, double __a) { return (__m128d){__a, __b}; }
__QUAD_INTRINSIC __m128d _mm_loadr_pd(const double *__p) { return _mm_shuffle_pd(_mm_load_pd(__p), _mm_load_pd(__p), 1); }
__QUAD_INTRINSIC __m128d _mm_loadl_pd(__m128d __a, const double *__p) { return (__m128d)_mm_loadl_pi((__m128)__a, (const __m64 *)__p); }
__QUAD_INTRINSIC __m128d _mm_loadh_pd(__m128d __a, const double *__p) { return (__m128d)_mm_loadh_pi((__m128)__a, (const __m64 *)__p); }
__QUAD_INTRINSIC void _mm_storer_pd(double *__p, __m128d __a) { _mm_store_pd(__p, _mm_shuffle_pd(__a, __a, 1)); }
__QUAD_INTRINSIC void _mm_storel_pd(double *__p, __m128d __a) { _mm_store_sd(__p, __a); }
__QUAD_INTRINSIC void _mm_storeh_pd(double *__p, __m128d __a) { _mm_store_sd(__p, _mm_unpackhi_pd(__a, __a)); }

/* Conversions. */
__QUAD_MAP(__m128d, "x", _mm_cvtepi32_pd, __m128i, "x", "cvtdq2pd")
__QUAD_MAP(__m128d, "x", _mm_cvtpi32_pd, __m64, "x", "cvtdq2pd")
__QUAD_MAP(__m128d, "x", _mm_cvtps_pd, __m128, "x", "cvtps2pd")
__QUAD_MAP(__m128, "x", _mm_cvtepi32_ps, __m128i, "x", "cvtdq2ps")
__QUAD_MAP(__m128, "x", _mm_cvtpd_ps, __m128d, "x", "cvtpd2ps")
__QUAD_MAP(__m128i, "x", _mm_cvtpd_epi32, __m128d, "x", "cvtpd2dq")
__QUAD_MAP(__m128i, "x", _mm_cvttpd_epi32, __m128d, "x", "cvttpd2dq")
__QUAD_MAP(__m128i, "x", _mm_cvtps_epi32, __m128, "x", "cvtps2dq")
__QUAD_MAP(__m128i, "x", _mm_cvttps_epi32, __m128, "x", "cvttps2dq")
__QUAD_MAP(__m64, "x", _mm_cvtpd_pi32, __m128d, "x", "cvtpd2dq")
__QUAD_MAP(__m64, "x", _mm_cvttpd_pi32, __m128d, "x", "cvttpd2dq")
__QUAD_MAP(__m128i, "x", _mm_cvtsi32_si128, int, "r", "movd")
__QUAD_MAP(__m128i, "x", _mm_cvtsi64_si128, long long, "r", "movq")
__QUAD_MAP(__m128i, "x", _mm_movpi64_epi64, __m64, "r", "movq")
__QUAD_MAP(__m128i, "x", _mm_move_epi64, __m128i, "x", "movq")
__QUAD_MAP(int, "r", _mm_cvtsi128_si32, __m128i, "x", "movd")
__QUAD_MAP(long long, "r", _mm_cvtsi128_si64, __m128i, "x", "movq")
__QUAD_MAP(__m64, "r", _mm_movepi64_pi64, __m128i, "x", "movq")
__QUAD_MAP(int, "r", _mm_movemask_epi8, __m128i, "x", "pmovmskb")
__QUAD_COMBINE(__m128, __m128d, _mm_cvtsd_ss, "cvtsd2ss")
__QUAD_COMBINE(__m128d, __m128, _mm_cvtss_sd, "cvtss2sd")
#define _mm_cvtsi64x_si128 _mm_cvtsi64_si128
#define _mm_cvtsi128_si64x _mm_cvtsi128_si64
#define __QUAD_CASTS(One, one, Other, other) \
    __QUAD_INTRINSIC Other _mm_cast##one##_##other(One __a) { return (Other)__a; } \
    __QUAD_INTRINSIC One _mm_cast##other##_##one(Other __a) { return (One)__a; }
__QUAD_CASTS(__m128, ps, __m128d, pd) __QUAD_CASTS(__m128, ps, __m128i, si128) __QUAD_CASTS(__m128d, pd, __m128i, si128)

/* Integers. */
#define __QUAD_LANES(name, Lanes, operator) \
    __QUAD_INTRINSIC __m128i _mm_##name(__m128i __a, __m128i __b) { return (__m128i)((Lanes)__a operator (Lanes)__b); }
__QUAD_LANES(add_epi8, __v16qu, +) __QUAD_LANES(add_epi16, __v8hu, +) __QUAD_LANES(add_epi32, __v4su, +) __QUAD_LANES(add_epi64, __v2du, +)
__QUAD_LANES(sub_epi8, __v16qu, -) __QUAD_LANES(sub_epi16, __v8hu, -) __QUAD_LANES(sub_epi32, __v4su, -) __QUAD_LANES(sub_epi64, __v2du, -)
__QUAD_LANES(and_si128, __v2du, &) __QUAD_LANES(or_si128, __v2du, |) __QUAD_LANES(xor_si128, __v2du, ^) __QUAD_LANES(mullo_epi16, __v8hu, *)

#define __QUAD_SSE2(name, instruction) __QUAD_COMBINE(__m128i, __m128i, _mm_##name, instruction)
__QUAD_SSE2(adds_epi8, "paddsb") __QUAD_SSE2(adds_epi16, "paddsw") __QUAD_SSE2(adds_epu8, "paddusb") __QUAD_SSE2(adds_epu16, "paddusw")
__QUAD_SSE2(subs_epi8, "psubsb") __QUAD_SSE2(subs_epi16, "psubsw") __QUAD_SSE2(subs_epu8, "psubusb") __QUAD_SSE2(subs_epu16, "psubusw")
__QUAD_SSE2(madd_epi16, "pmaddwd") __QUAD_SSE2(mulhi_epi16, "pmulhw") __QUAD_SSE2(mulhi_epu16, "pmulhuw") __QUAD_SSE2(mul_epu32, "pmuludq")
__QUAD_SSE2(max_epi16, "pmaxsw") __QUAD_SSE2(max_epu8, "pmaxub") __QUAD_SSE2(min_epi16, "pminsw") __QUAD_SSE2(min_epu8, "pminub")
__QUAD_SSE2(avg_epu8, "pavgb") __QUAD_SSE2(avg_epu16, "pavgw") __QUAD_SSE2(sad_epu8, "psadbw") __QUAD_SSE2(andnot_si128, "pandn")
__QUAD_SSE2(cmpeq_epi8, "pcmpeqb") __QUAD_SSE2(cmpeq_epi16, "pcmpeqw") __QUAD_SSE2(cmpeq_epi32, "pcmpeqd")
__QUAD_SSE2(cmpgt_epi8, "pcmpgtb") __QUAD_SSE2(cmpgt_epi16, "pcmpgtw") __QUAD_SSE2(cmpgt_epi32, "pcmpgtd")
__QUAD_SSE2(packs_epi16, "packsswb") __QUAD_SSE2(packs_epi32, "packssdw") __QUAD_SSE2(packus_epi16, "packuswb")
__QUAD_SSE2(unpacklo_epi8, "punpcklbw") __QUAD_SSE2(unpacklo_epi16, "punpcklwd")
__QUAD_SSE2(unpacklo_epi32, "punpckldq") __QUAD_SSE2(unpacklo_epi64, "punpcklqdq")
__QUAD_SSE2(unpackhi_epi8, "punpckhbw") __QUAD_SSE2(unpackhi_epi16, "punpckhwd")
__QUAD_SSE2(unpackhi_epi32, "punpckhdq") __QUAD_SSE2(unpackhi_epi64, "punpckhqdq")
__QUAD_MMX(mul_su32, "pmuludq")
__QUAD_INTRINSIC __m128i _mm_cmplt_epi8(__m128i __a, __m128i __b) { return _mm_cmpgt_epi8(__b, __a); }
__QUAD_INTRINSIC __m128i _mm_cmplt_epi16(__m128i __a, __m128i __b) { return _mm_cmpgt_epi16(__b, __a); }
__QUAD_INTRINSIC __m128i _mm_cmplt_epi32(__m128i __a, __m128i __b) { return _mm_cmpgt_epi32(__b, __a); }

__QUAD_SHIFT(__m128i, _mm_sll_epi16, _mm_slli_epi16, "psllw") __QUAD_SHIFT(__m128i, _mm_srl_epi16, _mm_srli_epi16, "psrlw")
__QUAD_SHIFT(__m128i, _mm_sll_epi32, _mm_slli_epi32, "pslld") __QUAD_SHIFT(__m128i, _mm_srl_epi32, _mm_srli_epi32, "psrld")
__QUAD_SHIFT(__m128i, _mm_sll_epi64, _mm_slli_epi64, "psllq") __QUAD_SHIFT(__m128i, _mm_srl_epi64, _mm_srli_epi64, "psrlq")
__QUAD_SHIFT(__m128i, _mm_sra_epi16, _mm_srai_epi16, "psraw") __QUAD_SHIFT(__m128i, _mm_sra_epi32, _mm_srai_epi32, "psrad")
#define __QUAD_SHIFT_BYTES(name, instruction) \
    __QUAD_INTRINSIC __m128i name(__m128i __a, const int __count) { __asm__(instruction " %1, %0" : "+x"(__a) : "i"(__count & 255)); return __a; }
__QUAD_SHIFT_BYTES(_mm_slli_si128, "pslldq") __QUAD_SHIFT_BYTES(_mm_bslli_si128, "pslldq")
__QUAD_SHIFT_BYTES(_mm_srli_si128, "psrldq") __QUAD_SHIFT_BYTES(_mm_bsrli_si128, "psrldq")

#define __QUAD_PICK(Result, to, name, instruction, mask) \
    __QUAD_INTRINSIC Result name(__m128i __a, const int __choice) { \
        Result __r; \
        __asm__(instruction " %2, %1, %0" : "=" to(__r) : "x"(__a), "i"(__choice & mask)); \
        return __r; \
    }
__QUAD_PICK(__m128i, "x", _mm_shuffle_epi32, "pshufd", 255)
__QUAD_PICK(__m128i, "x", _mm_shufflelo_epi16, "pshuflw", 255)
__QUAD_PICK(__m128i, "x", _mm_shufflehi_epi16, "pshufhw", 255)
__QUAD_PICK(int, "r", _mm_extract_epi16, "pextrw", 7)
__QUAD_SELECT(__m128i, int, "r", _mm_insert_epi16, "pinsrw", 7)

__QUAD_INTRINSIC __m128i _mm_setzero_si128(void) { return (__m128i){0}; }
__QUAD_INTRINSIC __m128i _mm_undefined_si128(void) { return (__m128i){0}; }
__QUAD_INTRINSIC __m128i _mm_set_epi64x(long long __b, long long __a) { return _mm_unpacklo_epi64(_mm_cvtsi64_si128(__a), _mm_cvtsi64_si128(__b)); }
__QUAD_INTRINSIC __m128i _mm_set_epi64(__m64 __b, __m64 __a) { return _mm_set_epi64x((long long)__b, (long long)__a); }
__QUAD_INTRINSIC __m128i _mm_setr_epi64(__m64 __a, __m64 __b) { return _mm_set_epi64(__b, __a); }
__QUAD_INTRINSIC __m128i _mm_setr_epi32(int __a, int __b, int __c, int __d) { return (__m128i)(__v4si){__a, __b, __c, __d}; }
__QUAD_INTRINSIC __m128i _mm_set_epi32(int __d, int __c, int __b, int __a) { return _mm_setr_epi32(__a, __b, __c, __d); }
__QUAD_INTRINSIC __m128i _mm_setr_epi16(short __a, short __b, short __c, short __d, short __e, short __f, short __g, short __h) {
    return (__m128i)(__v8hi){__a, __b, __c, __d, __e, __f, __g, __h};
}
__QUAD_INTRINSIC __m128i _mm_set_epi16(short __h, short __g, short __f, short __e, short __d, short __c, short __b, short __a) {
    return _mm_setr_epi16(__a, __b, __c, __d, __e, __f, __g, __h);
}
__QUAD_INTRINSIC __m128i _mm_setr_epi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h,
                                       char __i, char __j, char __k, char __l, char __m, char __n, char __o, char __p) {
    return (__m128i)(__v16qi){__a, __b, __c, __d, __e, __f, __g, __h, __i, __j, __k, __l, __m, __n, __o, __p};
}
__QUAD_INTRINSIC __m128i _mm_set_epi8(char __p, char __o, char __n, char __m, char __l, char __k, char __j, char __i,
                                      char __h, char __g, char __f, char __e, char __d, char __c, char __b, char __a) {
    return _mm_setr_epi8(__a, __b, __c, __d, __e, __f, __g, __h, __i, __j, __k, __l, __m, __n, __o, __p);
}
__QUAD_INTRINSIC __m128i _mm_set1_epi64x(long long __a) { return _mm_shuffle_epi32(_mm_cvtsi64_si128(__a), 0x44); }
__QUAD_INTRINSIC __m128i _mm_set1_epi64(__m64 __a) { return _mm_set1_epi64x((long long)__a); }
__QUAD_INTRINSIC __m128i _mm_set1_epi32(int __a) { return _mm_shuffle_epi32(_mm_cvtsi32_si128(__a), 0); }
__QUAD_INTRINSIC __m128i _mm_set1_epi16(short __a) { return _mm_set1_epi32(0x00010001U * (unsigned short)__a); }
__QUAD_INTRINSIC __m128i _mm_set1_epi8(char __a) { return _mm_set1_epi32(0x01010101U * (unsigned char)__a); }

#define __QUAD_LOW_BITS(bits, Word) \
    __QUAD_INTRINSIC __m128i _mm_loadu_si##bits(const void *__p) { Word __w; __builtin_memcpy(&__w, __p, sizeof __w); return _mm_cvtsi64_si128(__w); } \
    __QUAD_INTRINSIC void _mm_storeu_si##bits(void *__p, __m128i __a) { Word __w = _mm_cvtsi128_si64(__a); __builtin_memcpy(__p, &__w, sizeof __w); }
__QUAD_LOW_BITS(16, unsigned short) __QUAD_LOW_BITS(32, unsigned) __QUAD_LOW_BITS(64, unsigned long long)
__QUAD_INTRINSIC __m128i _mm_load_si128(const __m128i *__p) { return *__p; }
__QUAD_INTRINSIC __m128i _mm_loadu_si128(const __m128i_u *__p) { return *__p; }
__QUAD_INTRINSIC __m128i _mm_loadl_epi64(const __m128i_u *__p) { return _mm_loadu_si64(__p); }
__QUAD_INTRINSIC void _mm_store_si128(__m128i *__p, __m128i __a) { *__p = __a; }
__QUAD_INTRINSIC void _mm_storeu_si128(__m128i_u *__p, __m128i __a) { *__p = __a; }
__QUAD_INTRINSIC void _mm_storel_epi64(__m128i_u *__p, __m128i __a) { _mm_storeu_si64(__p, __a); }
__QUAD_INTRINSIC void _mm_stream_si128(__m128i *__p, __m128i __a) { __asm__("movntdq %1, %0" : "=m"(*__p) : "x"(__a)); }
__QUAD_INTRINSIC void _mm_stream_si32(int *__p, int __a) { __asm__("movnti %1, %0" : "=m"(*__p) : "r"(__a)); }
__QUAD_INTRINSIC void _mm_stream_si64(long long *__p, long long __a) { __asm__("movnti %1, %0" : "=m"(*__p) : "r"(__a)); }
__QUAD_INTRINSIC void _mm_maskmoveu_si128(__m128i __a, __m128i __mask, char *__p) {
#ifdef __SANITIZE_ADDRESS__
    /* The checks see stores, but not into assembly. */
    for (int __i = 0; __i < 16; __i++)
        if (((__v16qs)__mask)[__i] < 0)
            __p[__i] = ((__v16qs)__a)[__i];
#else
    __asm__ __volatile__("maskmovdqu %1, %0" : : "x"(__a), "x"(__mask), "D"(__p) : "memory");
#endif
}

__QUAD_INTRINSIC void _mm_clflush(const void *__p) { __asm__ __volatile__("clflush (%0)" : : "r"(__p) : "memory"); }
__QUAD_INTRINSIC void _mm_lfence(void) { __asm__ __volatile__("lfence" : : : "memory"); }
__QUAD_INTRINSIC void _mm_mfence(void) { __asm__ __volatile__("mfence" : : : "memory"); }

#endif
