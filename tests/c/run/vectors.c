// GNU vectors of each size, as operands and as arguments.
#include <stdio.h>

typedef int Ints __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));
typedef short Shorts __attribute__((vector_size(8)));
typedef long Longs __attribute__((vector_size(32)));

static Shorts halve(Shorts v) { return v >> 1; }
static Floats scale(Floats v, float by) { return v * by; }

int main(void) {
    Ints a = {1, 2, 3, 4}, b = a * a - 1, mask = a > 2;
    Ints mixed = __builtin_shuffle(a, b, (Ints){7, 0, 13, 2});
    Floats f = scale(__builtin_convertvector(-a, Floats), 1.5f);
    Shorts s = halve((Shorts){-8, 6});
    Longs l = {1, 2, 3, 4};
    l <<= l;
    for (int lane = 0; lane < 4; lane++) printf("%d %d %d %g %d %ld\n", b[lane], mask[lane], mixed[lane], f[lane], s[lane], l[lane]);
    printf("%lx %x\n", (long)s, ((Ints)f)[1]);
}

// Expected:
// 0 0 15 -1.5 -4 2
// 3 0 1 -3 3 8
// 8 -1 3 -4.5 0 24
// 15 -1 3 -6 0 64
// 3fffc c0400000
