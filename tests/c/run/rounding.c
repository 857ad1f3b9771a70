// Builtins that become instructions give what the library's functions give.
#include <math.h>
#include <stdio.h>
#include <string.h>

#define AGREES(type, name) do {                                                     \
        type (*volatile library)(type) = name;                                      \
        type own = __builtin_##name(x), expected = library(x);                      \
        if (memcmp(&own, &expected, sizeof own)) printf(#name "(%a) is %a\n", x, own); \
    } while (0)

struct { int level : 3; unsigned flags : 5; long wide : 40; } fields;

int main(void) {
    double numbers[] = {0, 0.3, 0.5, 1, 1.5, 2.5, 2.7, 0x1p23 - 0.5, 0x1p31, 0x1p52 - 0.5, 0x1p52, 1e300, 1e-310, INFINITY, NAN};
    for (int i = 0; i < 2 * sizeof numbers / sizeof *numbers; i++) {
        double x = i % 2 ? -numbers[i / 2] : numbers[i / 2];
        AGREES(double, floor); AGREES(double, ceil); AGREES(double, trunc); AGREES(double, rint);
        AGREES(float, floorf); AGREES(float, ceilf); AGREES(float, truncf); AGREES(float, rintf);
    }
    for (volatile int c = '0' - 1; c <= '9' + 1; c += 5) printf("%d", __builtin_isdigit(c));
    volatile int three = 3;
    printf(" %d %d %d\n", __builtin_isascii(-three), __builtin_isascii(three), __builtin_toascii(three + 128));

    // A bit-field's own width counts.
    printf("%d", __builtin_add_overflow_p(three, 0, fields.level));
    printf("%d", __builtin_add_overflow_p(three, 1, fields.level));
    printf("%d", __builtin_mul_overflow_p(three, 10, fields.flags));
    printf("%d", __builtin_sub_overflow_p(three, 4, fields.flags));
    printf("%d\n", __builtin_mul_overflow_p(three, 1L << 38, fields.wide));
}

// Expected:
// 011 0 1 3
// 01011
