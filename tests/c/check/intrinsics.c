#include <immintrin.h>

__attribute__((target("bmi"), always_inline, gnu_inline)) extern inline int helper(void) { return 1; }

void without(__m128i *a, __m256i *b) {
    *a = _mm_shuffle_epi8(*a, *a);
    *b = _mm256_add_epi8(*b, *b);
    helper();
}

// Expected:
// intrinsics.c:6:10: error: '_mm_shuffle_epi8' needs '-mssse3', or the attribute 'target("ssse3")'
//   6 |     *a = _mm_shuffle_epi8(*a, *a);
//     |          ^
// intrinsics.c:7:10: error: '_mm256_add_epi8' needs '-mavx2', or the attribute 'target("avx2")'
//   7 |     *b = _mm256_add_epi8(*b, *b);
//     |          ^
// intrinsics.c:8:5: error: 'helper' needs '-mbmi', or the attribute 'target("bmi")'
//   8 |     helper();
//     |     ^
