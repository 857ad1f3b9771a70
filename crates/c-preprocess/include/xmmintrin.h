/* The SSE intrinsics. Loads and stores are plain C, so that the optimiser and the checking VM see through them. */
#ifndef _XMMINTRIN_H_INCLUDED
#define _XMMINTRIN_H_INCLUDED

#include <mmintrin.h>
#if __STDC_HOSTED__
#include <mm_malloc.h>
#endif

typedef float __m128 __attribute__((__vector_size__(16), __may_alias__));
typedef float __m128_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef float __v4sf __attribute__((__vector_size__(16)));
typedef double __quad_unaligned_double __attribute__((__may_alias__, __aligned__(1)));
typedef float __quad_unaligned_float __attribute__((__may_alias__, __aligned__(1)));

/* An instruction that also takes an immediate byte. */
#define __QUAD_SELECT(Type, Other, from, name, instruction, mask) \
    __QUAD_INTRINSIC Type name(Type __a, Other __b, const int __choice) { \
        __asm__(instruction " %2, %1, %0" : "+x"(__a) : from(__b), "i"(__choice & mask)); \
        return __a; \
    }

/* A comparison that exists only with its operands the other way round. The scalar form keeps the other lanes of `a`. */
#define __QUAD_MIRROR(Type, p, s, name, mirror) \
    __QUAD_INTRINSIC Type _mm_##name##_##p(Type __a, Type __b) { return _mm_##mirror##_##p(__b, __a); } \
    __QUAD_INTRINSIC Type _mm_##name##_##s(Type __a, Type __b) { return _mm_move_##s(__a, _mm_##mirror##_##s(__b, __a)); }
#define __QUAD_BOTH(Type, p, s, name) \
    __QUAD_COMBINE(Type, Type, _mm_##name##_##p, #name #p) __QUAD_COMBINE(Type, Type, _mm_##name##_##s, #name #s)

/* The flags after comparing the lowest lanes. As with gcc, a NaN is equal and less, but not greater. */
#define __QUAD_TEST(Type, name, instruction, condition) \
    __QUAD_INTRINSIC int name(Type __a, Type __b) { \
        _Bool __holds; \
        __asm__(instruction " %2, %1" : "=@cc" condition(__holds) : "x"(__a), "x"(__b)); \
        return __holds; \
    }
#define __QUAD_TESTS(Type, s, stem) \
    __QUAD_TEST(Type, _mm_##stem##eq_##s, #stem #s, "e") __QUAD_TEST(Type, _mm_##stem##neq_##s, #stem #s, "ne") \
    __QUAD_TEST(Type, _mm_##stem##lt_##s, #stem #s, "b") __QUAD_TEST(Type, _mm_##stem##le_##s, #stem #s, "be") \
    __QUAD_TEST(Type, _mm_##stem##gt_##s, #stem #s, "a") __QUAD_TEST(Type, _mm_##stem##ge_##s, #stem #s, "ae")

/* All that vectors of floats and of doubles have in common. `p` and `s` are the packed and the scalar suffix. */
#define __QUAD_FLOATS(Type, Lane, p, s) \
    __QUAD_INTRINSIC Type _mm_add_##p(Type __a, Type __b) { return __a + __b; } \
    __QUAD_INTRINSIC Type _mm_sub_##p(Type __a, Type __b) { return __a - __b; } \
    __QUAD_INTRINSIC Type _mm_mul_##p(Type __a, Type __b) { return __a * __b; } \
    __QUAD_INTRINSIC Type _mm_div_##p(Type __a, Type __b) { return __a / __b; } \
    __QUAD_COMBINE(Type, Type, _mm_add_##s, "add" #s) __QUAD_COMBINE(Type, Type, _mm_sub_##s, "sub" #s) \
    __QUAD_COMBINE(Type, Type, _mm_mul_##s, "mul" #s) __QUAD_COMBINE(Type, Type, _mm_div_##s, "div" #s) \
    __QUAD_COMBINE(Type, Type, _mm_and_##p, "and" #p) __QUAD_COMBINE(Type, Type, _mm_andnot_##p, "andn" #p) \
    __QUAD_COMBINE(Type, Type, _mm_or_##p, "or" #p) __QUAD_COMBINE(Type, Type, _mm_xor_##p, "xor" #p) \
    __QUAD_COMBINE(Type, Type, _mm_unpacklo_##p, "unpckl" #p) __QUAD_COMBINE(Type, Type, _mm_unpackhi_##p, "unpckh" #p) \
    __QUAD_COMBINE(Type, Type, _mm_move_##s, "mov" #s) \
    __QUAD_BOTH(Type, p, s, min) __QUAD_BOTH(Type, p, s, max) \
    __QUAD_BOTH(Type, p, s, cmpeq) __QUAD_BOTH(Type, p, s, cmplt) __QUAD_BOTH(Type, p, s, cmple) \
    __QUAD_BOTH(Type, p, s, cmpneq) __QUAD_BOTH(Type, p, s, cmpnlt) __QUAD_BOTH(Type, p, s, cmpnle) \
    __QUAD_BOTH(Type, p, s, cmpord) __QUAD_BOTH(Type, p, s, cmpunord) \
    __QUAD_MIRROR(Type, p, s, cmpgt, cmplt) __QUAD_MIRROR(Type, p, s, cmpge, cmple) \
    __QUAD_MIRROR(Type, p, s, cmpngt, cmpnlt) __QUAD_MIRROR(Type, p, s, cmpnge, cmpnle) \
    __QUAD_TESTS(Type, s, comi) __QUAD_TESTS(Type, s, ucomi) \
    __QUAD_SELECT(Type, Type, "x", _mm_shuffle_##p, "shuf" #p, 255) \
    __QUAD_MAP(Type, "x", _mm_sqrt_##p, Type, "x", "sqrt" #p) \
    __QUAD_MAP(int, "r", _mm_movemask_##p, Type, "x", "movmsk" #p) \
    __QUAD_MAP(int, "r", _mm_cvt##s##_si32, Type, "x", "cvt" #s "2si") \
    __QUAD_MAP(int, "r", _mm_cvtt##s##_si32, Type, "x", "cvtt" #s "2si") \
    __QUAD_MAP(long long, "r", _mm_cvt##s##_si64, Type, "x", "cvt" #s "2si") \
    __QUAD_MAP(long long, "r", _mm_cvtt##s##_si64, Type, "x", "cvtt" #s "2si") \
    __QUAD_INTRINSIC Type _mm_cvtsi32_##s(Type __a, int __b) { __asm__("cvtsi2" #s " %1, %0" : "+x"(__a) : "r"(__b)); return __a; } \
    __QUAD_INTRINSIC Type _mm_cvtsi64_##s(Type __a, long long __b) { __asm__("cvtsi2" #s " %1, %0" : "+x"(__a) : "r"(__b)); return __a; } \
    __QUAD_INTRINSIC Type _mm_setzero_##p(void) { return (Type){0}; } \
    __QUAD_INTRINSIC Type _mm_undefined_##p(void) { return (Type){0}; } \
    __QUAD_INTRINSIC Type _mm_set_##s(Lane __a) { Type __r; __asm__("xorps %0, %0; mov" #s " %1, %0" : "=&x"(__r) : "x"(__a)); return __r; } \
    __QUAD_INTRINSIC Type _mm_set1_##p(Lane __a) { Type __r; __asm__("" : "=x"(__r) : "0"(__a)); return _mm_shuffle_##p(__r, __r, 0); } \
    __QUAD_INTRINSIC Type _mm_set_##p##1(Lane __a) { return _mm_set1_##p(__a); } \
    __QUAD_INTRINSIC Type _mm_load_##p(const Lane *__p) { return *(const Type *)__p; } \
    __QUAD_INTRINSIC Type _mm_loadu_##p(const Lane *__p) { return *(const Type##_u *)__p; } \
    __QUAD_INTRINSIC Type _mm_load_##s(const Lane *__p) { return _mm_set_##s(*(const __quad_unaligned_##Lane *)__p); } \
    __QUAD_INTRINSIC Type _mm_load1_##p(const Lane *__p) { return _mm_set1_##p(*(const __quad_unaligned_##Lane *)__p); } \
    __QUAD_INTRINSIC Type _mm_load_##p##1(const Lane *__p) { return _mm_load1_##p(__p); } \
    __QUAD_INTRINSIC void _mm_store_##p(Lane *__p, Type __a) { *(Type *)__p = __a; } \
    __QUAD_INTRINSIC void _mm_storeu_##p(Lane *__p, Type __a) { *(Type##_u *)__p = __a; } \
    __QUAD_INTRINSIC void _mm_store_##s(Lane *__p, Type __a) { *(__quad_unaligned_##Lane *)__p = __a[0]; } \
    __QUAD_INTRINSIC void _mm_store1_##p(Lane *__p, Type __a) { _mm_storeu_##p(__p, _mm_shuffle_##p(__a, __a, 0)); } \
    __QUAD_INTRINSIC void _mm_store_##p##1(Lane *__p, Type __a) { _mm_store1_##p(__p, __a); } \
    __QUAD_INTRINSIC void _mm_stream_##p(Lane *__p, Type __a) { __asm__("movnt" #p " %1, %0" : "=m"(*(Type *)__p) : "x"(__a)); }

__QUAD_FLOATS(__m128, float, ps, ss)

#define __QUAD_LOWEST(name) \
    __QUAD_INTRINSIC __m128 _mm_##name##_ss(__m128 __a) { __asm__(#name "ss %0, %0" : "+x"(__a)); return __a; }
__QUAD_LOWEST(sqrt) __QUAD_LOWEST(rcp) __QUAD_LOWEST(rsqrt)
__QUAD_MAP(__m128, "x", _mm_rcp_ps, __m128, "x", "rcpps")
__QUAD_MAP(__m128, "x", _mm_rsqrt_ps, __m128, "x", "rsqrtps")
__QUAD_COMBINE(__m128, __m128, _mm_movehl_ps, "movhlps")
__QUAD_COMBINE(__m128, __m128, _mm_movelh_ps, "movlhps")
__QUAD_COMBINE(__m128, double, __quad_replace_low, "movsd")
__QUAD_COMBINE(__m128, double, __quad_replace_high, "movlhps")

#define _MM_SHUFFLE(d, c, b, a) ((d) << 6 | (c) << 4 | (b) << 2 | (a))
#define _MM_TRANSPOSE4_PS(a, b, c, d) do { \
        __m128 __low_ab = _mm_unpacklo_ps(a, b), __low_cd = _mm_unpacklo_ps(c, d); \
        __m128 __high_ab = _mm_unpackhi_ps(a, b), __high_cd = _mm_unpackhi_ps(c, d); \
        (a) = _mm_movelh_ps(__low_ab, __low_cd), (b) = _mm_movehl_ps(__low_cd, __low_ab); \
        (c) = _mm_movelh_ps(__high_ab, __high_cd), (d) = _mm_movehl_ps(__high_cd, __high_ab); \
    } while (0)

__QUAD_INTRINSIC float _mm_cvtss_f32(__m128 __a) { return __a[0]; }
__QUAD_INTRINSIC __m128 _mm_setr_ps(float __a, float __b, float __c, float __d) { return (__m128){__a, __b, __c, __d}; }
__QUAD_INTRINSIC __m128 _mm_set_ps(float __d, float __c, float __b, float __a) { return (__m128){__a, __b, __c, __d}; }
__QUAD_INTRINSIC __m128 _mm_loadr_ps(const float *__p) { return _mm_shuffle_ps(_mm_load_ps(__p), _mm_load_ps(__p), 0x1b); }
__QUAD_INTRINSIC void _mm_storer_ps(float *__p, __m128 __a) { _mm_store_ps(__p, _mm_shuffle_ps(__a, __a, 0x1b)); }
__QUAD_INTRINSIC __m128 _mm_loadl_pi(__m128 __a, const __m64 *__p) { return __quad_replace_low(__a, *(const __quad_unaligned_double *)__p); }
__QUAD_INTRINSIC __m128 _mm_loadh_pi(__m128 __a, const __m64 *__p) { return __quad_replace_high(__a, *(const __quad_unaligned_double *)__p); }
__QUAD_INTRINSIC void _mm_storel_pi(__m64 *__p, __m128 __a) { __builtin_memcpy(__p, &__a, 8); }
__QUAD_INTRINSIC void _mm_storeh_pi(__m64 *__p, __m128 __a) { _mm_storel_pi(__p, _mm_movehl_ps(__a, __a)); }
#define _mm_cvt_ss2si _mm_cvtss_si32
#define _mm_cvtt_ss2si _mm_cvttss_si32
#define _mm_cvt_si2ss _mm_cvtsi32_ss

/* What SSE added to MMX. */
__QUAD_MMX(max_pi16, "pmaxsw") __QUAD_MMX(max_pu8, "pmaxub") __QUAD_MMX(min_pi16, "pminsw") __QUAD_MMX(min_pu8, "pminub")
__QUAD_MMX(avg_pu8, "pavgb") __QUAD_MMX(avg_pu16, "pavgw") __QUAD_MMX(mulhi_pu16, "pmulhuw") __QUAD_MMX(sad_pu8, "psadbw")
__QUAD_SELECT(__m64, int, "r", _mm_insert_pi16, "pinsrw", 3)
__QUAD_SELECT(__m64, __m64, "x", __quad_shuffle_pi16, "pshuflw", 255)
__QUAD_MAP(__m64, "x", _mm_cvtps_pi32, __m128, "x", "cvtps2dq")
__QUAD_MAP(__m64, "x", _mm_cvttps_pi32, __m128, "x", "cvttps2dq")
__QUAD_MAP(int, "r", __quad_movemask_pi8, __m64, "x", "pmovmskb")
__QUAD_INTRINSIC __m64 _mm_shuffle_pi16(__m64 __a, const int __choice) { return __quad_shuffle_pi16(__a, __a, __choice); }
__QUAD_INTRINSIC int _mm_movemask_pi8(__m64 __a) { return __quad_movemask_pi8(__a) & 255; }
__QUAD_INTRINSIC int _mm_extract_pi16(__m64 __a, const int __lane) { return (unsigned short)((__v4hi)__a)[__lane & 3]; }
__QUAD_INTRINSIC __m128 _mm_cvtpi32_ps(__m128 __a, __m64 __b) { return _mm_setr_ps(__b[0], __b[1], __a[2], __a[3]); }
__QUAD_INTRINSIC __m128 _mm_cvtpi32x2_ps(__m64 __a, __m64 __b) { return _mm_setr_ps(__a[0], __a[1], __b[0], __b[1]); }
__QUAD_INTRINSIC __m64 _mm_cvtps_pi16(__m128 __a) { return _mm_packs_pi32(_mm_cvtps_pi32(__a), _mm_cvtps_pi32(_mm_movehl_ps(__a, __a))); }
__QUAD_INTRINSIC __m64 _mm_cvtps_pi8(__m128 __a) { return _mm_packs_pi16(_mm_cvtps_pi16(__a), _mm_setzero_si64()); }
#define __QUAD_WIDEN(name, Lanes, Lane) \
    __QUAD_INTRINSIC __m128 name(__m64 __a) { Lanes __v = (Lanes)__a; return _mm_setr_ps((Lane)__v[0], (Lane)__v[1], (Lane)__v[2], (Lane)__v[3]); }
__QUAD_WIDEN(_mm_cvtpi16_ps, __v4hi, short) __QUAD_WIDEN(_mm_cvtpu16_ps, __v4hi, unsigned short)
__QUAD_WIDEN(_mm_cvtpi8_ps, __v8qi, signed char) __QUAD_WIDEN(_mm_cvtpu8_ps, __v8qi, unsigned char)
__QUAD_INTRINSIC void _mm_stream_pi(__m64 *__p, __m64 __a) { __asm__("movnti %1, %0" : "=m"(*__p) : "r"(__a)); }
__QUAD_INTRINSIC void _mm_maskmove_si64(__m64 __a, __m64 __mask, char *__p) {
    int __lane;
    for (__lane = 0; __lane < 8; __lane++) if (((__v8qi)__mask)[__lane] & 128) __p[__lane] = ((__v8qi)__a)[__lane];
}

enum _mm_hint { _MM_HINT_NTA, _MM_HINT_T2, _MM_HINT_T1, _MM_HINT_T0, _MM_HINT_ET1 = 6, _MM_HINT_ET0 };
#define _mm_prefetch(address, hint) __builtin_prefetch(address, (hint) >> 2, (hint) & 3)
__QUAD_INTRINSIC void _mm_sfence(void) { __asm__ __volatile__("sfence" : : : "memory"); }
__QUAD_INTRINSIC void _mm_pause(void) { __asm__ __volatile__("pause" : : : "memory"); }

/* The control and status register. */
__QUAD_INTRINSIC unsigned _mm_getcsr(void) { unsigned __r; __asm__ __volatile__("stmxcsr %0" : "=m"(__r) : : "memory"); return __r; }
__QUAD_INTRINSIC void _mm_setcsr(unsigned __a) { __asm__ __volatile__("ldmxcsr %0" : : "m"(__a) : "memory"); }
#define _MM_EXCEPT_INVALID 0x0001
#define _MM_EXCEPT_DENORM 0x0002
#define _MM_EXCEPT_DIV_ZERO 0x0004
#define _MM_EXCEPT_OVERFLOW 0x0008
#define _MM_EXCEPT_UNDERFLOW 0x0010
#define _MM_EXCEPT_INEXACT 0x0020
#define _MM_EXCEPT_MASK 0x003f
#define _MM_MASK_INVALID 0x0080
#define _MM_MASK_DENORM 0x0100
#define _MM_MASK_DIV_ZERO 0x0200
#define _MM_MASK_OVERFLOW 0x0400
#define _MM_MASK_UNDERFLOW 0x0800
#define _MM_MASK_INEXACT 0x1000
#define _MM_MASK_MASK 0x1f80
#define _MM_ROUND_NEAREST 0x0000
#define _MM_ROUND_DOWN 0x2000
#define _MM_ROUND_UP 0x4000
#define _MM_ROUND_TOWARD_ZERO 0x6000
#define _MM_ROUND_MASK 0x6000
#define _MM_FLUSH_ZERO_OFF 0x0000
#define _MM_FLUSH_ZERO_ON 0x8000
#define _MM_FLUSH_ZERO_MASK 0x8000
#define __QUAD_CONTROL(name, mask) \
    __QUAD_INTRINSIC unsigned _MM_GET_##name(void) { return _mm_getcsr() & mask; } \
    __QUAD_INTRINSIC void _MM_SET_##name(unsigned __bits) { _mm_setcsr((_mm_getcsr() & ~mask) | __bits); }
__QUAD_CONTROL(EXCEPTION_STATE, _MM_EXCEPT_MASK) __QUAD_CONTROL(EXCEPTION_MASK, _MM_MASK_MASK)
__QUAD_CONTROL(ROUNDING_MODE, _MM_ROUND_MASK) __QUAD_CONTROL(FLUSH_ZERO_MODE, _MM_FLUSH_ZERO_MASK)

/* Programs count on getting SSE2 from here as well. */
#include <emmintrin.h>

#endif
