// flags: -mavx2
#include <immintrin.h>

__m128i scaled(const int *table, __m128i indices) { return _mm_i32gather_epi32(table, indices, 3); }

// Expected:
// intrinsic_scale.c:4:60: error: the scale of '_mm_i32gather_epi32' must be 1, 2, 4 or 8
//   4 | __m128i scaled(const int *table, __m128i indices) { return _mm_i32gather_epi32(table, indices, 3); }
//     |                                                            ^
