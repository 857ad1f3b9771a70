/* The MMX intrinsics. They work in the low halves of the SSE registers, so the x87's state is never disturbed. */
#ifndef _MMINTRIN_H_INCLUDED
#define _MMINTRIN_H_INCLUDED

/* The compiler has the intrinsics in a table, which it consults once this name is declared. The headers add only types,
   constants, and the instructions that act on the processor's state. */
typedef int __quad_intrinsics;

#define __QUAD_INTRINSIC extern __inline __attribute__((__gnu_inline__, __always_inline__))

typedef int __m64 __attribute__((__vector_size__(8), __may_alias__));
typedef int __v2si __attribute__((__vector_size__(8)));
typedef short __v4hi __attribute__((__vector_size__(8)));
typedef char __v8qi __attribute__((__vector_size__(8)));
typedef long long __v1di __attribute__((__vector_size__(8)));
typedef float __v2sf __attribute__((__vector_size__(8)));

__QUAD_INTRINSIC void _mm_empty(void) { __asm__ __volatile__("emms"); }
#define _m_empty _mm_empty

#endif
