// What bit-fields and unprototyped calls promote to.
#include <stdbool.h>
#include <stdio.h>

#define KIND(e) _Generic(e, int: 'i', unsigned: 'u', long: 'l', unsigned long: 'L', default: '?')
enum Level { LOW, HIGH = 3 };
enum Signed { BELOW = -1, ABOVE };
struct { unsigned a : 31, b : 32; int c : 32; long d : 20; unsigned long e : 32, f : 64; enum Level g : 2; enum Signed h : 1; bool i : 1; char j : 3; } s;

static double old();
static int (*loose)();
static int narrow(letter, small) unsigned char letter; short small; { return letter + small; }

int main(void) {
    printf("%c%c%c%c%c%c%c%c%c%c\n", KIND(+s.a), KIND(+s.b), KIND(+s.c), KIND(+s.d), KIND(+s.e), KIND(+s.f), KIND(+s.g), KIND(+s.h),
           KIND(+s.i), KIND(+s.j));
    s.g = HIGH, s.h = BELOW, s.i = 256, s.j = 4;
    printf("%d %d %d %d\n", s.g, s.h, s.i--, s.j);
    printf("%d %d %d %d\n", (s.a = 0) - 1 < 0, s.a-- - 1 < 0, (0, s.g) - 4 < 0, (1 ? s.g : s.g) - 4 < 0);
    s.g = 3, s.g /= -1;
    loose = narrow;
    printf("%d %g %d\n", s.g, old(1.5f, (char)2), loose(0x1ff, 0x1ffff));
}

static double old(ratio, count) float ratio; int count; { return ratio * count; }

// Expected:
// iuiiuLiiii
// 3 -1 1 -4
// 1 1 1 1
// 1 3 254
