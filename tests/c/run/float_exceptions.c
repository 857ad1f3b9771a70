// Native only: the VM's comparisons and conversions to integers raise no exceptions.
// An operation raises its exceptions where the source has it, and a quiet one raises none.
#include <fenv.h>
#include <math.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))
#define RAISED (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)
#define SHOW(expression) (feclearexcept(FE_ALL_EXCEPT), answer = (expression), printf(" %d", !!fetestexcept(RAISED)))

volatile double answer, zero = 0, one = 1, three = 3, huge = 1e300;

#define COMPARISONS(name, type)                                                                       \
    void name(void) {                                                                                 \
        volatile type x = NAN, y = 1, z = 2;                                                          \
        printf(#type ": %d%d%d%d", isless(y, z), isgreater(y, z), islessequal(x, z), islessgreater(z, y)); \
        SHOW(isless(x, y) + islessequal(x, y) + isgreater(x, y) + isgreaterequal(x, y));              \
        SHOW(islessgreater(x, y) + isunordered(x, y) + (x == y) + (x != y));                          \
        SHOW(__builtin_isfinite(x) + __builtin_isnormal(x) + __builtin_fpclassify(0, 1, 2, 3, 4, x)); \
        SHOW(x < y);                                                                                  \
        SHOW(x >= y);                                                                                 \
        puts("");                                                                                     \
    }
COMPARISONS(half, _Float16)
COMPARISONS(single, float)
COMPARISONS(twice, double)
COMPARISONS(extended, long double)
COMPARISONS(quadruple, _Float128)

NOINLINE int clamp(double x) { return x < 1e9 ? (int)x : 0; }
NOINLINE int ordered_less(double x, double y, int is_ordered) { return is_ordered ? x < y : 0; }

NOINLINE double scale(double *values, int count, double total) {
    for (int i = 0; i < count; i++)
        if (values[i] > 0) values[i] *= 1 / total;
    return values[0];
}

NOINLINE int square(double x, double *out) {
    double result = x * x;
    if (fetestexcept(FE_OVERFLOW)) return -1;
    *out = result;
    return 0;
}

NOINLINE int compare_early(double x, double y) {
    int is_less = x < y;
    feclearexcept(FE_ALL_EXCEPT);
    if (is_less) puts("less");
    return 0;
}

NOINLINE int count_overflows(double x, int turns) {
    int count = 0;
    for (int i = 0; i < turns; i++) {
        feclearexcept(FE_ALL_EXCEPT);
        answer = x * x;
        count += !!fetestexcept(FE_OVERFLOW);
    }
    return count;
}

#pragma STDC FENV_ACCESS ON
NOINLINE int rounds_anew(double a, double b) {
    fesetround(FE_DOWNWARD);
    double low = a / b, constant_low = 1.0 / 3;
    fesetround(FE_UPWARD);
    double high = a / b, constant_high = 1.0 / 3;
    fesetround(FE_TONEAREST);
    return (low < high) + (constant_low < constant_high);
}

static inline int drops_result(double x) {
    (void)(1 / x);
    return 0;
}
#pragma STDC FENV_ACCESS OFF

int main(void) {
    half(), single(), twice(), extended(), quadruple();
    double values[4] = {0}, not_a_number = zero / zero;
    printf("guarded:");
    SHOW(clamp(huge));
    SHOW(ordered_less(not_a_number, one, zero));
    SHOW(scale(values, 4 * one, zero));
    SHOW(sqrt(not_a_number));
    SHOW(compare_early(not_a_number, one));
    printf("\nconstant:");
    SHOW(1.0 / 0.0);
    SHOW(1e300 * 1e300);
    SHOW((float)1e300);
    SHOW(drops_result(zero));
    feclearexcept(FE_ALL_EXCEPT);
    printf("\n%d", square(huge, values));
    printf(" %d %d\n", count_overflows(huge, 3 * one), rounds_anew(one, three));
}

// Expected:
// _Float16: 1001 0 0 0 1 1
// float: 1001 0 0 0 1 1
// double: 1001 0 0 0 1 1
// long double: 1001 0 0 0 1 1
// _Float128: 1001 0 0 0 1 1
// guarded: 0 0 0 0 0
// constant: 1 1 1 1
// -1 3 2
