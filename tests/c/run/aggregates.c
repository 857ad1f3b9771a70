// Structs and unions by value, in registers and in memory.
#include <stdarg.h>
#include <stdio.h>

typedef struct { char a, b, c; } Three;
typedef struct { double x; int n; } Mixed;
typedef struct { float x, y, z; } Floats;
typedef struct { long a[5]; } Big;
typedef struct { long double x; } Extended;
typedef union { float f; int i; } Either;

static Three three(Three t) { t.b++; return t; }
static Mixed mixed(int pad, Mixed m) { return (Mixed){m.x * 2, m.n + pad}; }
static Floats floats(Floats f) { return (Floats){f.z, f.y, f.x}; }
static Extended extended(Extended e) { e.x /= 4; return e; }
static Big big(Big b, int which) {
    Big other = {{9, 8, 7, 6, 5}};
    b.a[0] = -1;
    return which ? b : other;
}
static long crowded(long a, long b, long c, long d, long e, Mixed m, Mixed spilled, Either u) {
    return a + b + c + d + e + m.n + spilled.n + u.i;
}
static double variadic(int count, ...) {
    va_list list, again;
    va_start(list, count);
    va_copy(again, list);
    double sum = va_arg(again, Mixed).x;
    while (count--) {
        Mixed m = va_arg(list, Mixed);
        sum += m.x + m.n + va_arg(list, Big).a[4];
    }
    va_end(again);
    va_end(list);
    return sum;
}

int main(void) {
    Three t = three((Three){1, 2, 3});
    Mixed m = mixed(1, (Mixed){1.5, 2});
    Big b = {{1, 2, 3, 4, 5}};
    printf("%d %d %d, %g %d, %g, %Lg\n", t.a, t.b, t.c, m.x, m.n, floats((Floats){1, 2, 3}).x, extended((Extended){1}).x);
    printf("%ld %ld %ld\n", big(b, 1).a[0], big(b, 0).a[0], b.a[0]);
    b = big(b, 1);
    printf("%ld %ld\n", b.a[0], crowded(1, 2, 3, 4, 5, m, m, (Either){.i = 100}));
    printf("%g\n", variadic(2, m, b, m, b));
    m = (Mixed){m.n, m.x + 1};
    printf("%g %d\n", m.x, m.n);
}

// Expected:
// 1 3 3, 3 3, 3, 0.25
// -1 9 1
// -1 121
// 25
// 3 4
