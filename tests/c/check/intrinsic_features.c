#include <immintrin.h>

#pragma GCC push_options
#pragma GCC target("avx512f")
void with(__m128i *a, __m512i *c) {
    *a = _mm_shuffle_epi8(*a, *a);
    *a = _mm_maskz_add_epi32(1, *a, *a);
    *c = _mm512_add_epi8(*c, *c);
    *c = _mm512_hadd_epi16(*c, *c);
}
#pragma GCC pop_options

// Expected:
// intrinsic_features.c:7:10: error: '_mm_maskz_add_epi32' needs '-mavx512vl', or the attribute 'target("avx512vl")'
//   7 |     *a = _mm_maskz_add_epi32(1, *a, *a);
//     |          ^
// intrinsic_features.c:8:10: error: '_mm512_add_epi8' needs '-mavx512bw', or the attribute 'target("avx512bw")'
//   8 |     *c = _mm512_add_epi8(*c, *c);
//     |          ^
// intrinsic_features.c:9:10: error: there is no intrinsic '_mm512_hadd_epi16'
//   9 |     *c = _mm512_hadd_epi16(*c, *c);
//     |          ^
