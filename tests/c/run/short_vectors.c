// Vectors of eight bytes: as arguments, among variable arguments, in aggregates, cast, shuffled and atomic.
#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>

#define APART static __attribute__((noinline))

typedef short Shorts __attribute__((vector_size(8)));
typedef unsigned char Bytes __attribute__((vector_size(8)));
typedef int Ints __attribute__((vector_size(8)));
typedef float Floats __attribute__((vector_size(8)));
typedef long long Long __attribute__((vector_size(8)));
typedef struct { Shorts shorts; Floats floats; } Both;

static Shorts global = {1, -2, 3, -4};

APART void show(Shorts v) { printf("%d %d %d %d\n", v[0], v[1], v[2], v[3]); }

APART Shorts tenth(Shorts a, Shorts b, double c, Shorts d, Shorts e, int f, Shorts g, Shorts h, Shorts i, Shorts j, Shorts k) {
    return f ? a + b * d - e + (g ^ h) + (i & j) + k + (short)c : k;
}

APART Shorts total(int count, ...) {
    va_list list;
    va_start(list, count);
    Shorts sum = {0};
    while (count--) sum += va_arg(list, Shorts);
    va_end(list);
    return sum;
}

APART Both halved(Both both) { return (Both){both.shorts >> 1, both.floats / 2}; }
APART Floats quotient(Floats a, Floats b) { return a / b; }
APART Long doubled(Long v) { return v + v; }

int main(void) {
    volatile short five = 5;
    Shorts a = {five, 600, -7, 8}, b = global;
    show(tenth(a, b, 2.5, a, b, five, a, b, a, b, a));
    show(total(10, a, b, a, a, b, a, a, b, a, a));
    Both both = halved((Both){a, {3, five}});
    show(both.shorts);
    printf("%g %g\n", both.floats[0], both.floats[1]);

    show(__builtin_shuffle(a, b, (Shorts){7, 0, five, 10}));
    show(__builtin_shufflevector(a, b, 4, 3, 6, 1));
    show(__builtin_shuffle((Shorts){1, 2, 3, 4}, (Shorts){5, 6, 7, 8}, (Shorts){4, 3, 15, 8}));
    show((Shorts)((Bytes)a + 255));
    show((Shorts)(0x0001000200030004 * five));
    printf("%llx %llx\n", (long long)(a > b), doubled((Long)a)[0]);
    Ints ints = __builtin_convertvector(both.floats * 3, Ints);
    printf("%d %d\n", ints[0], ints[1]);

    a[five - 3] = 99;
    __atomic_exchange(&global, &a, &b, __ATOMIC_SEQ_CST);
    show(global - b);

    // The other half of the register takes no part.
    feclearexcept(FE_ALL_EXCEPT);
    volatile Floats exact = quotient(both.floats, both.floats);
    printf("%d %g\n", fetestexcept(FE_ALL_EXCEPT), exact[1]);
}

// Expected:
// 21 2 -41 -14
// 38 4194 -40 44
// 2 300 -4 4
// 1.5 2.5
// -4 5 -2 -7
// 1 8 3 600
// 5 4 8 1
// -252 343 -264 -249
// 20 15 10 5
// ffff0000ffffffff 11fff204b0000a
// 4 7
// 4 602 96 12
// 0 1
