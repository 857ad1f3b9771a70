/* The SSE intrinsics. */
#ifndef _XMMINTRIN_H_INCLUDED
#define _XMMINTRIN_H_INCLUDED

#include <mmintrin.h>
#if __STDC_HOSTED__
#include <mm_malloc.h>
#endif

typedef float __m128 __attribute__((__vector_size__(16), __may_alias__));
typedef float __m128_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef double __m128d __attribute__((__vector_size__(16), __may_alias__));
typedef double __m128d_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef long long __m128i __attribute__((__vector_size__(16), __may_alias__));
typedef long long __m128i_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef float __v4sf __attribute__((__vector_size__(16)));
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

#define _MM_SHUFFLE(d, c, b, a) ((d) << 6 | (c) << 4 | (b) << 2 | (a))
#define _MM_TRANSPOSE4_PS(a, b, c, d) do { \
        __m128 __low_ab = _mm_unpacklo_ps(a, b), __low_cd = _mm_unpacklo_ps(c, d); \
        __m128 __high_ab = _mm_unpackhi_ps(a, b), __high_cd = _mm_unpackhi_ps(c, d); \
        (a) = _mm_movelh_ps(__low_ab, __low_cd), (b) = _mm_movehl_ps(__low_cd, __low_ab); \
        (c) = _mm_movelh_ps(__high_ab, __high_cd), (d) = _mm_movehl_ps(__high_cd, __high_ab); \
    } while (0)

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
