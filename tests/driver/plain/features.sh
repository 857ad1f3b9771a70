# Flags, attributes and pragmas that say what the processor has.
echo >empty.c
says '__SSE4_1__' $CC -mavx2 -E -dM empty.c
says '__AVX512VL__' $CC -march=x86-64-v4 -E -dM empty.c
omits '__AVX2__|__FMA__' $CC -mno-avx -march=haswell -E -dM empty.c
says '__BMI2__' $CC -mno-avx -march=haswell -E -dM empty.c
omits '__SSE3__' $CC -mtune=haswell -E -dM empty.c
omits '__SSE2__' $CC -mno-sse2 -dM -E empty.c

# A wide vector travels in a register if there is one for it.
echo 'typedef char V __attribute__((vector_size(SIZE))); void f(V); void g(V *v) { f(*v); }' >vector.c
says 'ymm0' $CC -O2 -S -o - vector.c -DSIZE=32 -march=x86-64-v3
says 'zmm0' $CC -O2 -S -o - vector.c -DSIZE=64 -march=skylake-avx512
omits '[yz]mm' $CC -O2 -S -o - vector.c -DSIZE=32 -mno-avx -march=haswell
omits 'vzeroupper' $CC -O2 -S -o - vector.c -DSIZE=32 -mavx

cat >code.c <<'END'
#include <immintrin.h>
int ones(unsigned x) { return __builtin_popcount(x); }
int zeros(long x) { return __builtin_clzl(x); }
long shifted(long x, int count) { return x >> count; }
double sum(double x, double y) { return x + y; }
__attribute__((target("avx2"))) void twice(int *p) {
    __m256i x = _mm256_loadu_si256((void *)p);
    _mm256_storeu_si256((void *)p, _mm256_add_epi32(x, x));
}
__attribute__((target("avx512f"))) __m512 some(__m512 x, __mmask16 k, __m512 y) { return _mm512_mask_div_ps(x, k, x, y); }
END
for instruction in popcnt lzcnt sarx vaddsd vzeroupper 'vdivps .*%k1'; do
    says "$instruction" $CC -O2 -march=x86-64-v3 -S -o - code.c
done
omits 'popcnt|lzcnt|sarx|vaddsd' $CC -O2 -S -o - code.c

# The IR's text keeps a function's features and its instructions.
$QUAD build --emit ir -O2 code.c
says 'target ".*avx2' cat code.ir
says 'vpaddd .*ymm' $CC -S -o - code.ir

# A function is not inlined where its instructions may not run.
cat >inline.c <<'END'
__attribute__((target("popcnt"))) static int fast(unsigned x) { return __builtin_popcount(x); }
int caller(unsigned x) { return fast(x) + 1; }
END
says 'call fast' $CC -O2 -S -o - inline.c
omits 'call fast' $CC -O2 -mpopcnt -S -o - inline.c

cat >vm.c <<'END'
#include <emmintrin.h>
int main(int count, char **words) { return _mm_movemask_epi8(_mm_set1_epi8(count)); }
END
status=0 && $QUAD run --vm vm.c 2>said || status=$?
[ $status != 0 ] && grep -q 'the VM cannot run' said

# The pragma changes the macros too.
cat >pragma.c <<'END'
#pragma GCC push_options
#pragma GCC target("avx2")
_Static_assert(__AVX2__ + __SSE4_2__ == 2, "");
#pragma GCC pop_options
#ifdef __AVX__
#error
#endif
END
$CC -c pragma.c

# Products and sums are fused where gcc's rules allow it.
echo 'double f(double a, double b, double c) { return c - a * b; }' >fuse.c
says 'vfnmadd' $CC -O2 -mfma -S -o - fuse.c
says 'vfnmadd' $CC -O2 -mfma -std=c11 -ffp-contract=fast -S -o - fuse.c
for flag in -O0 -std=c11 -ffp-contract=off -mno-fma -frounding-math; do
    omits 'vfnmadd' $CC -O2 -mfma $flag -S -o - fuse.c
done
echo '#pragma STDC FP_CONTRACT OFF' >off.h
omits 'vfnmadd' $CC -O2 -mfma -include off.h -S -o - fuse.c

cat >clones.c <<'END'
__attribute__((target_clones("popcnt", "avx2", "default"))) int ones(unsigned x) {
    static int calls;
    return __builtin_popcount(x) + calls++;
}
int main(void) { int first = ones(7); return first != 3 || ones(7) != 4; }
END
for flags in -O0 -O2 '-O2 -g' '-g -fPIC'; do
    $CC $flags clones.c && ./a.out
    says ' i ones$' nm a.out
    says 'ones.avx2' nm a.out
done

echo 'short f(short k) { __asm__("knotw %0, %0" : "+k"(k)); return k; }' >mask.c
refuses "constraint 'k' needs" $CC -c mask.c

# Masks stay in their own registers, and a comparison takes one itself.
cat >masks.c <<'END'
#include <immintrin.h>
__m512i f(__m512i a, __m512i b, __m512i c, const int *table) {
    __mmask16 between = _mm512_mask_cmplt_epi32_mask(_mm512_cmplt_epi32_mask(a, b), b, c);
    return _mm512_mask_i32gather_epi32(a, between | _mm512_test_epi32_mask(a, c), b, table, 4);
}
END
for flag in -mavx512f -march=x86-64-v4; do
    omits 'kmov.*%[er]' $CC -O2 $flag -S -o - masks.c
    says 'vpcmpd.*\{%k' $CC -O2 $flag -S -o - masks.c
    says 'vpgatherdd' $CC $flag -S -o - masks.c
done

# With or without AVX-512 VL, twenty long vectors fit in registers, also beside scalars and asm statements.
cat >twenty.c <<'END'
typedef int V __attribute__((vector_size(64)));
#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16) f(17) f(18) f(19)
#define START(n) V v##n = p[n];
#define STEP(n) v##n += p[count];
#define END(n) p[n] = v##n;
double f(V *p, long count, double x) {
    EACH(START)
    while (--count) {
        EACH(STEP)
        __asm__("" : "+v"(v1), "+x"(v2));
        x *= x;
    }
    EACH(END)
    return x;
}
END
omits 'mm.*\(%rsp\)' $CC -O2 -mavx512f -S -o - twenty.c
omits 'mm.*\(%rsp\)' $CC -O2 -march=x86-64-v4 -S -o - twenty.c

# A GNU vector of any length is computed in vector registers.
for size in 8 16 32 128; do
    echo "typedef short V __attribute__((vector_size($size))); void f(V *p) { p[0] = p[1] * p[2] > p[3]; }" >any.c
    says 'pmullw' $CC -S -o - any.c
    omits 'imul' $CC -O2 -S -o - any.c
done

# Ordinary code uses BMI.
while read -r instruction idiom; do
    echo "unsigned f(unsigned x, unsigned y) { return $idiom; }" >bits.c
    says "$instruction" $CC -O2 -march=x86-64-v3 -S -o - bits.c
    omits "$instruction" $CC -O2 -S -o - bits.c
done <<'END'
andn x & ~y
blsr x & (x - 1)
blsi x & -x
blsmsk x ^ (x - 1)
bzhi x & ((1u << y) - 1)
rorx x << 7 | x >> 25
END

# A helper that passes on an immediate is inlined, though it has an arm for each value.
cat >immediate.c <<'END'
#include <immintrin.h>
static inline __m256i turn(__m256i v, int order) { return _mm256_shuffle_epi32(v, order); }
static __m256i fetch(const int *p, __m256i v, int scale) { return _mm256_i32gather_epi32(p, v, scale); }
__m256i f(const int *p, __m256i v) { return fetch(p, turn(fetch(p, turn(v, 27), 4), 78), 8); }
END
omits 'call|jmp' $CC -O2 -mavx2 -S -o - immediate.c

# Without vector registers, one that does not fill a register is computed a lane at a time.
for size in 8 32; do
    echo "typedef short V __attribute__((vector_size($size))); void f(V *p) { p[0] = p[1] + p[2]; }" >any.c
    omits 'xmm' $CC -mgeneral-regs-only -S -o - any.c
    omits 'xmm' $CC -O2 -mno-sse -S -o - any.c
done

# The intrinsics that manage the processor's state.
cat >state.c <<'END'
#include <immintrin.h>
unsigned transact(int *p) {
    unsigned status = _xbegin();
    if (status != _XBEGIN_STARTED) return _XABORT_CODE(status);
    if (*p && _xtest()) _xabort(7);
    _xend();
    return 0;
}
void unwind(void) { if (_get_ssp()) _inc_ssp(1); }
int main(void) {
    static _Alignas(64) char area[1024];
    unsigned control = _mm_getcsr();
    _xsave(area, 2);
    _mm_setcsr(control ^ _MM_ROUND_UP);
    _xrstor(area, 2);
    return _mm_getcsr() != control;
}
END
$CC -O2 -mrtm -mshstk -mxsave state.c && ./a.out
for instruction in xbegin xtest 'xabort +\$0x7' xend rdsspq incsspq; do
    says "$instruction" objdump -d a.out
done

# Ciphers keep their state in vector registers from one asm statement to the next.
cat >bare.c <<'END'
struct Block { long words[8]; };
#pragma GCC push_options
#pragma GCC target("no-sse")
void copy(struct Block *to, struct Block *from) { *to = *from; __builtin_memcpy(to + 1, from + 1, 16); }
void clear(struct Block *block) { *block = (struct Block){0}; }
void add(int *restrict a, int *restrict b) { for (int i = 0; i < 64; i++) a[i] += b[i]; }
#ifdef FLOATS
double half(double x) { return x / 2; }
#endif
#ifdef AGAIN
__attribute__((target("sse2"))) double third(double x) { return x / 3; }
#endif
#pragma GCC pop_options
#ifdef AFTER
double fourth(double x) { return x / 4; }
#endif
END
for flags in -O0 -O3 '-O3 -mavx2'; do
    omits '[xy]mm' $CC $flags -S -o - bare.c
done
says xmm $CC -O2 -S -o - bare.c -DAGAIN
says xmm $CC -O2 -S -o - bare.c -DAFTER
refuses 'need the SSE' $CC -c bare.c -DFLOATS
