// Bit-fields: signs, promotions, wide ones, and packed ones that span several units.
#include <stdio.h>

struct Plain { int a : 3; unsigned b : 5; _Bool c : 1; long d : 40; unsigned long e : 64; };
struct __attribute__((packed)) Packed { unsigned a : 3; long b : 63; unsigned c : 22; char after; };

int main(void) {
    struct Plain p = {-4, 31, 1, -5, -1};
    printf("%zu: %d %d %d %ld %lx\n", sizeof p, p.a, p.b, p.c, (long)p.d, p.e);
    int stored = (p.a = 5), old = p.b++;
    printf("%d %d %d %d\n", stored, old, p.b, p.b - 1 < 0);
    p.c += 2;
    p.d <<= 20;
    printf("%d %ld\n", p.c, (long)p.d);

    struct Packed q = {.after = 'x'};
    q.a = 7;
    q.b = -0x123456789abcdef;
    q.c = 0x3abcde;
    q.b -= 1;
    printf("%zu: %d %lx %x %c\n", sizeof q, q.a, -(long)q.b, q.c, q.after);

    struct { unsigned long x : 33; } wide = {0x1ffffffff};
    printf("%lx\n", (unsigned long)(wide.x + 1));
}

// Expected:
// 16: -4 31 1 -5 ffffffffffffffff
// -3 31 0 1
// 1 -5242880
// 12: 7 123456789abcdf0 3abcde x
// 0
