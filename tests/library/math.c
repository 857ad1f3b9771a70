/* Prints what the approximated functions of <math.h> give, in each type: at the edges of their domains, and then at random.
   A line has the function, its arguments, the result, and what became of errno. The arguments are a seed and a count. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof array / sizeof *array)

static unsigned long long state;

/* From 0 up to 1. */
static long double fraction(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state ^ state >> 29) * 0x1p-64L;
}

/* Most are of an everyday size. One in eight is anywhere in the range of double. */
static long double between(int low, int high) {
    long double number = low + (high - low) * fraction();
    if (fraction() < 0.125) return ldexpl(number, (int)(2000 * fraction()) - 1000);
    return number;
}

static const double edges[] = {0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 8, 10, 1000, 1e30, -1e30, INFINITY, -INFINITY, NAN};

#define SHOW(name, T, ...) \
    do { \
        errno = 0; \
        T result = name(__VA_ARGS__); \
        int error = errno; \
        printf(#name " %La %La %La %d\n", (long double)(T)x, (long double)(T)y, (long double)result, error); \
    } while (0)
#define OF_ONE(name) \
    static void show_##name(long double x, long double y) { \
        SHOW(name, double, x); \
        SHOW(name##f, float, x); \
        SHOW(name##l, long double, x); \
    }
#define OF_TWO(name) \
    static void show_##name(long double x, long double y) { \
        SHOW(name, double, x, y); \
        SHOW(name##f, float, x, y); \
        SHOW(name##l, long double, x, y); \
    }

OF_ONE(acos) OF_ONE(acosh) OF_ONE(asin) OF_ONE(asinh) OF_ONE(atan) OF_ONE(atanh) OF_ONE(cbrt) OF_ONE(cos) OF_ONE(cosh)
OF_ONE(erf) OF_ONE(erfc) OF_ONE(exp) OF_ONE(exp2) OF_ONE(expm1) OF_ONE(lgamma) OF_ONE(log) OF_ONE(log10) OF_ONE(log1p)
OF_ONE(log2) OF_ONE(sin) OF_ONE(sinh) OF_ONE(tan) OF_ONE(tanh) OF_ONE(tgamma) OF_TWO(atan2) OF_TWO(hypot) OF_TWO(pow)

static const struct {
    void (*show)(long double, long double);
    int low, high, takes_two;
} functions[] = {
    {show_acos, -1, 1},     {show_acosh, 1, 5},   {show_asin, -1, 1},     {show_asinh, -5, 5},     {show_atan, -5, 5},
    {show_atanh, -1, 1},    {show_cbrt, -99, 99}, {show_cos, -20, 20},    {show_cosh, -5, 5},      {show_erf, -5, 5},
    {show_erfc, -2, 9},     {show_exp, -30, 30},  {show_exp2, -30, 30},   {show_expm1, -3, 3},     {show_lgamma, 0, 99},
    {show_log, 0, 9},       {show_log10, 0, 9},   {show_log1p, -1, 3},    {show_log2, 0, 9},       {show_sin, -20, 20},
    {show_sinh, -5, 5},     {show_tan, -20, 20},  {show_tanh, -3, 3},     {show_tgamma, -9, 30},   {show_atan2, -9, 9, 1},
    {show_hypot, -9, 9, 1}, {show_pow, 0, 20, 1},
};

int main(int argc, char **argv) {
    state = atoi(argv[1]);
    for (size_t f = 0; f < COUNT(functions); f++) {
        int takes_two = functions[f].takes_two;
        for (size_t i = 0; i < COUNT(edges); i++)
            for (size_t j = 0; j < (takes_two ? COUNT(edges) : 1); j++) functions[f].show(edges[i], edges[j]);
        for (int round = atoi(argv[2]); round > 0; round--) {
            long double x = between(functions[f].low, functions[f].high);
            functions[f].show(x, takes_two ? between(-9, 9) : 0);
        }
    }
}
