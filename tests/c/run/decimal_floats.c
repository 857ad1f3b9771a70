// Native only: the arithmetic is libgcc's.
// x86-64 only: no other target has decimal floats.
#define __STDC_WANT_DEC_FP__
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void show(const void *object, size_t size) {
    while (size--)
        printf("%02x", ((const unsigned char *)object)[size]);
    putchar(' ');
}

#define SHOW(value) show(&(__typeof__(value)){value}, sizeof(value))

static const _Decimal32 small[] = {
    1.50df, -0.0df, 9999999.df, 8388608.df, 1.2345675df, 1.2345665df, 1.23456651df, 99999995e3df, 1e96df, 5e-102df, 6e-102df,
    0e500df, 12, 1.5dl, DEC32_MAX, -DEC32_SUBNORMAL_MIN, __builtin_infd32(), __builtin_nand32(""),
};
static const _Decimal64 medium[] = {0.1dd, DEC64_MAX, DEC64_MIN, 9007199254740992.dd, 18446744073709551615u, 0.1};
static const _Decimal128 large[] = {-0.1dl, DEC128_MAX, DEC128_SUBNORMAL_MIN, 1.50df};
static const double binary = 0.1dd;
static const int whole = -27.9dd, truth = 0.00dd ? 1 : 2;

struct Mixed { _Decimal32 a; float b; _Decimal64 c; };

static _Decimal128 sum(struct Mixed mixed, ...) {
    va_list list;
    va_start(list, mixed);
    _Decimal128 total = mixed.a + mixed.c + va_arg(list, _Decimal32);
    total += va_arg(list, _Decimal128);
    va_end(list);
    return total;
}

int main(void) {
    for (size_t i = 0; i < sizeof small / sizeof *small; i++)
        SHOW(small[i]);
    puts("|");
    for (size_t i = 0; i < sizeof medium / sizeof *medium; i++)
        SHOW(medium[i]);
    puts("|");
    for (size_t i = 0; i < sizeof large / sizeof *large; i++)
        SHOW(large[i]);
    printf("%a %d %d\n", binary, whole, truth);

    volatile _Decimal64 tenth = 0.1dd, zero = 0e5dd;
    volatile unsigned char byte = 200;
    _Decimal64 x = tenth + tenth + tenth, nan = zero / zero;
    printf("%d %d %d %d %d %d %d\n", x == 0.3dd, x < 1, x >= 0.3df, !zero, zero ? 1 : 2, nan != nan, nan <= nan || nan > nan);
    x *= byte, x++, x /= -8;
    SHOW(x), SHOW(-x), SHOW(-(_Decimal32)x), SHOW(-(_Decimal128)x), SHOW(byte ? x : 1), SHOW(sum((struct Mixed){1.df, 0, x}, 2.5df, 1e-20dl));
    printf("%d %lu %d %g %g %Lg %d\n", (int)x, (unsigned long)(x * -1e18dd), (_Bool)x, (float)x, (double)x, (long double)x,
           (int)((_Decimal32)(byte / 8.0) + (_Decimal64)(byte * 1.0L) + (_Decimal128)(float)byte));
}

// Expected:
// 31800096 b2000000 6cb8967f 6ca00000 2f92d688 2f92d686 2f92d687 350f4240 5f8f4240 00000000 00000001 5f800000 3280000c 3200000f 77f8967f 80000001 78000000 7c000000 |
// 31a0000000000001 77fb86f26fc0ffff 01e0000000000001 6c70000000000000 32468db8bac710cb 2fc38d7ea4c68000 |
// b03e0000000000000000000000000001 5fffed09bead87c0378d8e63ffffffff 00000000000000000000000000000001 303c0000000000000000000000000096 0x1.999999999999ap-4 -27 2
// 1 1 1 1 2 1 0
// b160000000001dc9 3160000000001dc9 31001dc9 303a0000000000000000000000001dc9 b160000000001dc9 b0180000000000165c96647b38a1ffff -7 7625000000000000000 1 -7.625 -7.625 -7.625 425
