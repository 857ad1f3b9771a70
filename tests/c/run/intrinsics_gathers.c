// flags: -march=x86-64-v4
// Every gather and scatter, with negative indices, and with wild ones in the lanes that a mask leaves out.
// Native only: the VM has none of the processor's vector instructions.
// Needs: avx512f avx512bw avx512cd avx512dq avx512vl
// x86-64 only: its intrinsics are that processor's.
#include <immintrin.h>
#include <stdio.h>

static unsigned long long table[80], hash;
static void *middle = table + 40;
static __mmask16 bits = 0xb6d9;

typedef union {
    int i32[16];
    long long i64[8];
    __m128i i128; __m256i i256; __m512i i512;
    __m128 s128; __m256 s256; __m512 s512;
    __m128d d128; __m256d d256; __m512d d512;
} Lanes;

static Lanes old, safe32, safe64, wild32, wild64, signs32, signs64;

static __attribute__((noinline)) void mix(const void *start, int size) {
    for (int i = 0; i < size; i++) hash = hash * 1099511628211u + ((const unsigned char *)start)[i];
}

#define MIX(call) { __auto_type got = call; mix(&got, sizeof got); }
#define STORE(call) call; mix(table, sizeof table);

// Each row has the prefix, the lanes, the indices' bits, the lanes' bits, and the members for the data and the indices.
#define SHORT(f) \
    f(_mm, ps, 32, 32, s128, i128) f(_mm, epi32, 32, 32, i128, i128) f(_mm, pd, 32, 64, d128, i128) f(_mm, epi64, 32, 64, i128, i128) \
    f(_mm, ps, 64, 32, s128, i128) f(_mm, epi32, 64, 32, i128, i128) f(_mm, pd, 64, 64, d128, i128) f(_mm, epi64, 64, 64, i128, i128) \
    f(_mm256, ps, 32, 32, s256, i256) f(_mm256, epi32, 32, 32, i256, i256) f(_mm256, pd, 32, 64, d256, i128) \
    f(_mm256, epi64, 32, 64, i256, i128) f(_mm256, ps, 64, 32, s128, i256) f(_mm256, epi32, 64, 32, i128, i256) \
    f(_mm256, pd, 64, 64, d256, i256) f(_mm256, epi64, 64, 64, i256, i256)
#define LONG(f) \
    f(_mm512, ps, 32, 32, s512, i512) f(_mm512, epi32, 32, 32, i512, i512) f(_mm512, pd, 32, 64, d512, i256) \
    f(_mm512, epi64, 32, 64, i512, i256) f(_mm512, ps, 64, 32, s256, i512) f(_mm512, epi32, 64, 32, i256, i512) \
    f(_mm512, pd, 64, 64, d512, i512) f(_mm512, epi64, 64, 64, i512, i512)

#define BY_SIGNS(mm, lane, size, width, data, index) \
    MIX(mm##_i##size##gather_##lane(middle, safe##size.index, 4)) \
    MIX(mm##_mask_i##size##gather_##lane(old.data, middle, wild##size.index, signs##width.data, 8))
#define BY_FEW_BITS(mm, lane, size, width, data, index) \
    MIX(mm##_mmask_i##size##gather_##lane(old.data, bits, wild##size.index, middle, 2))
#define BY_BITS(mm, lane, size, width, data, index) \
    MIX(mm##_i##size##gather_##lane(safe##size.index, middle, 1)) \
    MIX(mm##_mask_i##size##gather_##lane(old.data, bits, wild##size.index, middle, 8))
#define SCATTER(mm, lane, size, width, data, index) \
    STORE(mm##_i##size##scatter_##lane(middle, safe##size.index, old.data, 8)) \
    STORE(mm##_mask_i##size##scatter_##lane(middle, bits, wild##size.index, signs##width.data, 4))

static void finish(const char *name) {
    printf("%s %016llx\n", name, hash);
    hash = 0;
}

// One vector is the old value, the indices and the mask.
static __attribute__((noinline)) void all_the_same(__m256i v, __m512i w) {
    MIX(_mm256_mask_i32gather_epi32(v, middle, v, v, 4))
    MIX(_mm512_mask_i32gather_epi32(w, bits, w, middle, 4))
    MIX(_mm512_mask_i32gather_epi32(w, bits, w, middle, 8))
    STORE(_mm512_i32scatter_epi32(middle, w, w, 4))
}

int main(void) {
    for (int i = 0; i < 80; i++) table[i] = 0x9e3779b97f4a7c15 * (i + 1);
    for (int i = 0; i < 16; i++) {
        int is_chosen = bits >> i & 1;
        old.i32[i] = 1000 + i;
        safe32.i32[i] = i * 23 % 61 - 30;
        wild32.i32[i] = is_chosen ? safe32.i32[i] : 1 << 30;
        signs32.i32[i] = is_chosen ? -7 : 7;
    }
    for (int i = 0; i < 8; i++) {
        safe64.i64[i] = safe32.i32[i];
        wild64.i64[i] = wild32.i32[i];
        signs64.i64[i] = signs32.i32[i];
    }
    SHORT(BY_SIGNS) finish("signs");
    SHORT(BY_FEW_BITS) finish("few bits");
    LONG(BY_BITS) finish("bits");
    SHORT(SCATTER) LONG(SCATTER) finish("scatters");
    all_the_same(safe32.i256, safe32.i512), finish("same");
}

// Expected:
// signs e1dd329d0c61c276
// few bits b0ab9b0458181794
// bits a844438f22d903b2
// scatters f647a0552628ac69
// same 2f6453e398b0322a
