// flags: -mavx2
// Needs: avx2
#include <immintrin.h>
#include <stdlib.h>

int main(void) {
    int *three = calloc(3, sizeof *three);
    __m256i inside = _mm256_maskload_epi32(three, _mm256_setr_epi32(-1, -1, -1, 0, 0, 0, 0, 0));
    __m256i beyond = _mm256_maskload_epi32(three, _mm256_setr_epi32(-1, -1, -1, -1, 0, 0, 0, 0));
    return _mm256_testz_si256(inside, beyond);
}

// Native only: it has the processor's vector instructions.

// Expected:
// out_of_bounds_masked_load.c:9:22: error: read of 4 bytes at offset 12 of a heap block of 12 bytes [out-of-bounds]
//   9 |     __m256i beyond = _mm256_maskload_epi32(three, _mm256_setr_epi32(-1, -1, -1, -1, 0, 0, 0, 0));
//     |                      ^
// out_of_bounds_masked_load.c:7:18: note: it was allocated here
//   7 |     int *three = calloc(3, sizeof *three);
//     |                  ^
// call stack:
//   main() at out_of_bounds_masked_load.c:9
// exit status: 70
