// flags: -march=icelake-server
// Bytes that are packed and spread under a mask, counts of bits, double shifts, and products of 52 bits.
// Native only: the VM has none of the processor's vector instructions.
// Needs: avx512vl avx512_vbmi2 avx512_bitalg avx512_vpopcntdq avx512ifma
// x86-64 only: its intrinsics are that processor's.
#include <immintrin.h>
#include <stdio.h>

static __attribute__((noinline)) void show(__m512i v) {
    unsigned long long hash = 0;
    for (int i = 0; i < 8; i++) hash = hash * 1099511628211u + v[i];
    printf("%016llx\n", hash);
}

int main(int one, char **words) {
    unsigned char bytes[64], packed[64] = {0};
    for (int i = 0; i < 64; i++) bytes[i] = i * i * 37 + one;
    __m512i a = _mm512_loadu_si512(bytes), b = _mm512_mullo_epi32(a, a);

    __mmask64 masks[] = {0, 0x8000000100f00005, -one};
    for (int i = 0; i < 3; i++) {
        _mm512_mask_compressstoreu_epi8(packed, masks[i], a);
        show(_mm512_loadu_si512(packed));
        show(_mm512_mask_expandloadu_epi8(b, masks[i], bytes));
    }
    show(_mm512_maskz_compress_epi16(0xf0f1, a));
    show(_mm512_add_epi8(_mm512_popcnt_epi8(a), _mm512_mask_popcnt_epi64(a, 0x33, b)));
    show(_mm512_shldi_epi16(a, b, 5));
    show(_mm512_mask_shrdv_epi64(a, 0x7e, b, a));
    show(_mm512_madd52hi_epu64(_mm512_maskz_madd52lo_epu64(0xfd, a, a, b), b, a));
    printf("%llx\n", (unsigned long long)_mm512_bitshuffle_epi64_mask(a, b));
}

// Expected:
// 0000000000000000
// ac8d6df496911d90
// 13a6bf2f4a5849db
// 6e57f24f35f8d84c
// bd1dd4cfc9c5c090
// bd1dd4cfc9c5c090
// a4c9fe45a955a7e7
// 8d8c0888331f6f1a
// 6176003197c97d08
// fdafee9f2c186d7c
// 47c93eb01dab1abf
// c4e0e44c8cacacc8
