/* The SSE2 intrinsics. */
#ifndef _EMMINTRIN_H_INCLUDED
#define _EMMINTRIN_H_INCLUDED

#include <xmmintrin.h>

#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))

__QUAD_INTRINSIC void _mm_lfence(void) { __asm__ __volatile__("lfence" : : : "memory"); }
__QUAD_INTRINSIC void _mm_mfence(void) { __asm__ __volatile__("mfence" : : : "memory"); }
__QUAD_INTRINSIC void _mm_clflush(const void *__p) { __asm__ __volatile__("clflush (%0)" : : "r"(__p) : "memory"); }

#endif
