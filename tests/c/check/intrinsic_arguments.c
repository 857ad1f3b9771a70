#include <immintrin.h>

void wrong(__m128i *a) {
    *a = _mm_shuffle_epi32(*a, 256);
    __builtin_cpu_is("z80");
}

// Expected:
// intrinsic_arguments.c:4:32: error: argument 2 of '_mm_shuffle_epi32' must fit in a byte
//   4 |     *a = _mm_shuffle_epi32(*a, 256);
//     |                                ^
// intrinsic_arguments.c:5:22: error: asking about 'z80' is not supported
//   5 |     __builtin_cpu_is("z80");
//     |                      ^
