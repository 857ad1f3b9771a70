// The value of an assignment is a copy, and a constant is what the same operation gives at run time.
#include <complex.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct state { long step, x, y; } saved, live = {1, 2, 3};
double complex source = 1, target;

static int disturb(void) {
    live.step = saved.step = 100;
    source = target = 100;
    return 0;
}

static long step_of(int ignored, struct state state) { return state.step + ignored; }

static double complex quotient = (1e300 + 1e300 * I) / (1e300 + 2e300 * I);
static double complex infinite = CMPLX(INFINITY, NAN) * CMPLX(1, 1);
static double complex nothing = CMPLX(1, 1) / CMPLX(INFINITY, INFINITY);

typedef int ints __attribute__((vector_size(16)));
typedef unsigned naturals __attribute__((vector_size(16)));

static long sum(int count, ...) {
    va_list list;
    va_start(list, count);
    long total = 0;
    while (count--) total += va_arg(list, _BitInt(100)) >> 64;
    va_end(list);
    return total;
}

int main(void) {
    printf("%ld\n", step_of(disturb(), saved = live));
    source = 1;
    printf("%g\n", creal((target = source) + disturb()));
    printf("%g %g %d %g\n", creal(quotient), cimag(quotient), !!isinf(creal(infinite)), creal(nothing));

    ints index = {-8};
    naturals length = {10};
    printf("%d %d\n", (index < length)[0], (length > index)[0]);

    unsigned _BitInt(37) padded;
    memcpy(&padded, &(unsigned long){0xffffffe000000005}, sizeof padded);
    _BitInt(100) wide = (_BitInt(100))3 << 64;
    printf("%lu %ld\n", (unsigned long)padded, sum(4, wide, wide, wide, -wide));
}

// Expected:
// 1
// 1
// 0.6 -0.2 1 0
// 0 0
// 5 6
