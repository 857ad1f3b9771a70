# The flags and pragmas of the vectoriser, and what it says.
cat >add.c <<'END'
void add(int *a, const int *b, int n) {
    PRAGMA
    for (int i = 0; i < n; i++) a[i] += b[i];
}
END
cat >sum.c <<'END'
float sum(const float *a, int n) {
    float total = 0;
    PRAGMA
    for (int i = 0; i < n; i++) total += a[i];
    return total;
}
END
asm() { file=$1 pragma=$2 && shift 2 && $CC -S -o - "-DPRAGMA=$pragma" "$@" "$file"; }

says paddd asm add.c '' -O2
says 'vpaddd.*ymm' asm add.c '' -O2 -march=x86-64-v3
says zmm asm add.c '' -O3 -march=x86-64-v4
omits zmm asm add.c '' -O3 -march=x86-64-v4 -mprefer-vector-width=256
omits xmm asm add.c '' -O2 -mno-sse
omits paddd asm add.c '' -O1
omits paddd asm add.c '' -Os
says paddd asm add.c '' -O1 -ftree-vectorize
omits paddd asm add.c '' -O2 -fno-tree-vectorize
omits paddd asm add.c '_Pragma("GCC novector")' -O2

says '^add.c:3:[0-9]+: optimized: loop vectorised, .* do not overlap' asm add.c '' -O2 -fopt-info-vec
omits 'overlap' asm add.c '_Pragma("GCC ivdep")' -O2 -fopt-info-vec
says 'overlap' asm add.c '_Pragma("omp simd")' -O2 -fopt-info-vec
omits 'overlap' asm add.c '_Pragma("omp simd")' -O2 -fopt-info-vec -fopenmp-simd
says '2 turns at a time' asm add.c '_Pragma("omp simd safelen(2)")' -O2 -fopt-info-vec -fopenmp-simd
says paddd asm add.c '_Pragma("omp simd")' -O1 -fopenmp-simd
omits 'optimized' asm add.c '' -O2 -fopt-info-vec-missed
omits 'optimized' asm add.c '' -O2 -fopt-info-vec=remarks.txt
grep -q 'optimized: loop vectorised' remarks.txt
refuses "cannot write 'nowhere/remarks.txt'" asm add.c '' -O2 -fopt-info-vec=nowhere/remarks.txt
refuses 'fopt-info-sideways' asm add.c '' -O2 -fopt-info-sideways

says "^sum.c:4:[0-9]+: missed: .*'-ffast-math'" asm sum.c '' -O2 -fopt-info-vec-missed
omits addps asm sum.c '' -O2
says addps asm sum.c '' -O2 -ffast-math
omits addps asm sum.c '_Pragma("omp simd")' -O2 -fopenmp-simd
says addps asm sum.c '_Pragma("omp simd reduction(+:total)")' -O2 -fopenmp-simd

additions() { asm sum.c "$@" | grep -c addss; }
[ "$(additions '' -O2)" = 1 ]
[ "$(additions '_Pragma("GCC unroll 6")' -O2)" = 6 ]
[ "$(additions '' -O2 -funroll-loops)" = 4 ]
[ "$(additions '_Pragma("GCC unroll 1")' -O2 -funroll-loops)" = 1 ]

cat >more.c <<'END'
struct point { float x, y, z; };
enum { TWO = 2 };
void step(int);
void steps(int n) {
#pragma GCC unroll (TWO * 3)
    for (int i = 0; i < n; i++) step(i);
}
void copy(struct point *restrict a, struct point *restrict b, int n) { for (int i = 0; i < n; i++) a[i] = b[i]; }
float least(float *a, int n) { float s = 9; for (int i = 0; i < n; i++) s = __builtin_fminf(s, a[i]); return s; }
float most(float *a, int n) { float s = 0; for (int i = 0; i < n; i++) s = s >= a[i] ? s : a[i]; return s; }
END
[ "$(asm more.c '' -O2 | grep -c 'call step')" = 6 ]
says memcpy asm more.c '' -O2
omits 'minps|maxps' asm more.c '' -O2
says minps asm more.c '' -O2 -ffast-math
says maxps asm more.c '' -O2 -ffast-math

echo 'char *length(char *out, unsigned long n) { for (; n >= 255; n -= 255) *out++ = -1; return out; }' >length.c
says 'taken to be short' asm length.c '' -O2 -fopt-info-vec-missed

cat >once.c <<'END'
int apart(unsigned char *a, unsigned char *b) {
    int sum = 0;
    for (int i = 0; i < 16; i++) sum += __builtin_abs(a[i] - b[i]);
    return sum;
}
END
[ "$(asm once.c '' -O2 | grep -c padd)" = 1 ]

missed() {
    echo "int f(int); void loop(int *a, int *b, int *c, float *x, int n, int k) { for (int i = 0; i < n; i++) { $2 } }" >loop.c
    pattern=$1 && shift 2
    says "missed: loop not vectorised: .*$pattern" $CC -O2 -c -fopt-info-vec-missed "$@" loop.c
}
missed 'can end early' 'if (!a[i]) break; b[i] = 1;'
missed 'not known when it starts' 'a[i] = 1; n -= b[i];'
missed "'switch'" 'switch (a[i]) { case 1: b[i]++; case 5: c[i]++; case 9: x[i]++; case 12: a[i]++; }'
missed 'not inlined' 'a[i] = f(i);'
missed 'math library' 'x[i] = __builtin_sinf(x[i]);'
missed 'volatile' '*(volatile int *)&a[i] = 1;'
missed 'rounding-math' 'x[i] *= 3;' -frounding-math
missed 'divides integers' 'a[i] /= k;'
missed 'cannot do one of its operations' 'a[i] <<= b[i];'
missed 'value from the turn before' 'a[i] = k = k * 3 + 1;'
missed 'does not move by a constant' 'a[i] = b[c[i]];'
missed 'same place' '*a = b[i] + *c;'
missed 'too far apart' 'a[i] = b[100 * i];'
missed 'only some of the members' 'a[2 * i] = b[i];'
missed 'a turn just before it' 'a[i + 1] = a[i] + 1;'
missed 'loads under a condition' 'a[i] = a[i] ? b[i] : 0;'
missed 'stores under a condition' 'if (b[i]) a[i] = 1;'

# A loop that fills memory is a call, except where the library may not be there.
echo 'void clear(long *a, int n) { for (int i = 0; i < n; i++) a[i] = 0; }' >clear.c
says memset asm clear.c '' -O2
omits memset asm clear.c '' -O2 -ffreestanding
omits memset asm clear.c '' -O2 -fno-tree-loop-distribute-patterns
