// One of each family of SSE intrinsics, with constant and variable counts.
// Native only: the VM has none of the processor's vector instructions.
// x86-64 only: its intrinsics are that processor's.
#include <immintrin.h>
#include <stdio.h>

static void show(__m128i v) { printf("%016llx%016llx\n", v[1], v[0]); }

int main(void) {
    static const char text[] = "find the spaces in this text";
    __m128i bytes = _mm_loadu_si128((const __m128i *)(text + 1));
    printf("%04x\n", _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(' '))));

    volatile int count = 4;
    __m128i words = _mm_setr_epi16(1, -2, 300, -400, 5, 6, 7, 32767);
    show(_mm_adds_epi16(words, _mm_slli_epi16(words, 1)));
    show(_mm_packus_epi16(words, _mm_srai_epi16(words, count)));
    show(_mm_shuffle_epi32(_mm_srli_si128(words, 2), _MM_SHUFFLE(0, 1, 2, 3)));
    show(_mm_insert_epi16(_mm_madd_epi16(words, words), _mm_extract_epi16(words, 3), 0));

    float lanes[4];
    __m128 floats = _mm_sqrt_ps(_mm_set_ps(16, 9, 4, 1));
    _mm_storeu_ps(lanes, _mm_and_ps(floats, _mm_cmpgt_ps(floats, _mm_set1_ps(1.5f))));
    __m128d doubles = _mm_add_sd(_mm_cvtps_pd(floats), _mm_set_sd(1.5));
    printf("%g %g %g %d %d\n", lanes[0], lanes[3], doubles[1], _mm_cvtsd_si32(doubles), _mm_comilt_ss(floats, _mm_set_ss(2)));
    printf("%llx\n", _mm_cvtm64_si64(_mm_unpackhi_pi8(_mm_set_pi32(0x01020304, 0), _mm_set1_pi8(-1))));
}

// Expected:
// 4088
// 7ffd00150012000ffb500384fffa0003
// ff00000000120000ff07060500ff0001
// 012cfffe0005fe700007000600007fff
// 3fff00320000003d0003d0900000fe70
// 0 4 2 2 1
// ff01ff02ff03ff04
