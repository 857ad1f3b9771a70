/* All the intrinsics: Intel's, and AMD's multiply-add of four operands. */
#ifndef _X86INTRIN_H_INCLUDED
#define _X86INTRIN_H_INCLUDED

#include <immintrin.h>

#define __QUAD_FMA4(Vector, instruction, a, b, c) __extension__({ \
        Vector __quad_fused; \
        __asm__(instruction " %3, %2, %1, %0" : "=x"(__quad_fused) : "x"((Vector)(a)), "x"((Vector)(b)), "x"((Vector)(c))); \
        __quad_fused; \
    })
#define _mm_macc_ps(a, b, c) __QUAD_FMA4(__m128, "vfmaddps", a, b, c)
#define _mm_macc_pd(a, b, c) __QUAD_FMA4(__m128d, "vfmaddpd", a, b, c)
#define _mm_macc_ss(a, b, c) __QUAD_FMA4(__m128, "vfmaddss", a, b, c)
#define _mm_macc_sd(a, b, c) __QUAD_FMA4(__m128d, "vfmaddsd", a, b, c)
#define _mm256_macc_ps(a, b, c) __QUAD_FMA4(__m256, "vfmaddps", a, b, c)
#define _mm256_macc_pd(a, b, c) __QUAD_FMA4(__m256d, "vfmaddpd", a, b, c)
#define _mm_msub_ps(a, b, c) __QUAD_FMA4(__m128, "vfmsubps", a, b, c)
#define _mm_msub_pd(a, b, c) __QUAD_FMA4(__m128d, "vfmsubpd", a, b, c)
#define _mm_msub_ss(a, b, c) __QUAD_FMA4(__m128, "vfmsubss", a, b, c)
#define _mm_msub_sd(a, b, c) __QUAD_FMA4(__m128d, "vfmsubsd", a, b, c)
#define _mm256_msub_ps(a, b, c) __QUAD_FMA4(__m256, "vfmsubps", a, b, c)
#define _mm256_msub_pd(a, b, c) __QUAD_FMA4(__m256d, "vfmsubpd", a, b, c)
#define _mm_nmacc_ps(a, b, c) __QUAD_FMA4(__m128, "vfnmaddps", a, b, c)
#define _mm_nmacc_pd(a, b, c) __QUAD_FMA4(__m128d, "vfnmaddpd", a, b, c)
#define _mm_nmacc_ss(a, b, c) __QUAD_FMA4(__m128, "vfnmaddss", a, b, c)
#define _mm_nmacc_sd(a, b, c) __QUAD_FMA4(__m128d, "vfnmaddsd", a, b, c)
#define _mm256_nmacc_ps(a, b, c) __QUAD_FMA4(__m256, "vfnmaddps", a, b, c)
#define _mm256_nmacc_pd(a, b, c) __QUAD_FMA4(__m256d, "vfnmaddpd", a, b, c)
#define _mm_nmsub_ps(a, b, c) __QUAD_FMA4(__m128, "vfnmsubps", a, b, c)
#define _mm_nmsub_pd(a, b, c) __QUAD_FMA4(__m128d, "vfnmsubpd", a, b, c)
#define _mm_nmsub_ss(a, b, c) __QUAD_FMA4(__m128, "vfnmsubss", a, b, c)
#define _mm_nmsub_sd(a, b, c) __QUAD_FMA4(__m128d, "vfnmsubsd", a, b, c)
#define _mm256_nmsub_ps(a, b, c) __QUAD_FMA4(__m256, "vfnmsubps", a, b, c)
#define _mm256_nmsub_pd(a, b, c) __QUAD_FMA4(__m256d, "vfnmsubpd", a, b, c)
#define _mm_maddsub_ps(a, b, c) __QUAD_FMA4(__m128, "vfmaddsubps", a, b, c)
#define _mm_maddsub_pd(a, b, c) __QUAD_FMA4(__m128d, "vfmaddsubpd", a, b, c)
#define _mm256_maddsub_ps(a, b, c) __QUAD_FMA4(__m256, "vfmaddsubps", a, b, c)
#define _mm256_maddsub_pd(a, b, c) __QUAD_FMA4(__m256d, "vfmaddsubpd", a, b, c)
#define _mm_msubadd_ps(a, b, c) __QUAD_FMA4(__m128, "vfmsubaddps", a, b, c)
#define _mm_msubadd_pd(a, b, c) __QUAD_FMA4(__m128d, "vfmsubaddpd", a, b, c)
#define _mm256_msubadd_ps(a, b, c) __QUAD_FMA4(__m256, "vfmsubaddps", a, b, c)
#define _mm256_msubadd_pd(a, b, c) __QUAD_FMA4(__m256d, "vfmsubaddpd", a, b, c)

#endif
