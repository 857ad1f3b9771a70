// flags: -fopenmp-simd
// A load or a store that the optimiser delays must still meet the same memory.
#include <stdio.h>

#define APART __attribute__((noinline))

APART void bump(float *a) { a[4] = 1000; }

APART void average(float *out, float *a) {
    float old = a[4];
    bump(a);
    float first = a[0], second = a[1], third = a[2], fourth = a[3];
    out[0] = (first + second) * 0.5f;
    out[1] = (second + third) * 0.5f;
    out[2] = (third + fourth) * 0.5f;
    out[3] = (fourth + old) * 0.5f;
}

APART void fill(int *a) { for (int i = 0; i < 4; i++) a[i] = i + 1; }
APART void show(int *a) { printf("%d\n", a[0]); }
int out[4], *exposed, odd;

APART void loads_from_an_ended_block(int k) {
    int x, y, z, w;
    { int a[64]; fill(a); x = a[0]; y = a[1]; z = a[2]; w = a[3]; }
    { int b[64]; b[0] = 500; out[0] = x + k; out[1] = y + k; out[2] = z + k; out[3] = w + k; show(b); }
}

APART int stores_to_an_ended_block(int n) {
    int sum = 0;
    for (int i = 0;; i++) {
        { int x[64]; exposed = x; x[0] = i; if (i & 1) { x[0] = 77; odd = i; } sum += x[0]; }
        { int y[64]; y[0] = 1000 + i; if (i == n) { show(y); return sum; } }
    }
}

APART void in_order(int *to, int *from, int n) {
#pragma omp simd
    for (int i = 0; i < n; i++) {
#pragma omp ordered simd
        to[i] = from[i] + 1;
    }
}

#pragma omp declare simd
APART void not_promised(int *to, int *from, int n) {
    for (int i = 0; i < n; i++) to[i] = from[i] + 2;
}

struct point { int x, y, z; };
APART void copy_down(struct point *restrict to, struct point *restrict from, int n) {
    for (int i = n - 1; i >= 0; i--) to[i] = from[i];
}

APART void count_out(int n) {
#pragma GCC unroll 3
    for (int i = 0; i < n; i++) printf(i + 1 < n ? "%d " : "%d\n", i * i);
}

int main(void) {
    float a[5] = {1, 2, 3, 4, 5}, means[4];
    average(means, a);
    printf("%g %g\n", means[0], means[3]);
    loads_from_an_ended_block(10);
    printf("%d %d\n", out[0], out[3]);
    printf("%d\n", stores_to_an_ended_block(9));
    static int chain[65];
    in_order(chain + 1, chain, 64);
    printf("%d\n", chain[64]);
    not_promised(chain + 1, chain, 64);
    printf("%d\n", chain[64]);
    struct point from[21] = {[0] = {1, 2, 3}, [19] = {4, 5, 6}, [20] = {7, 8, 9}}, to[21] = {0};
    copy_down(to, from, 20);
    printf("%d %d %d\n", to[0].x, to[19].z, to[20].x);
    count_out(5);
}

// Expected:
// 1.5 4.5
// 500
// 11 14
// 1009
// 405
// 64
// 128
// 1 6 0
// 0 1 4 9 16
