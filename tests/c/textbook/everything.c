#include <assert.h>
#include <stdio.h>

enum colour { RED = -1, GREEN };
struct point { char tag; long x; short ys[3]; };
static struct point origin = {'o', 7, {1, 2}};
const char *names[] = {"zero", "one"};
int counts[4];

static long weigh(char a, short b, int c, long d, unsigned e, int f, signed char g, int h, int i) {
    return a + 2 * b + 3 * c + 4 * d + e + f + 7 * g + 8 * h - i;
}

int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int next(void) {
    static int last = 4;
    return last++;
}

int main(void) {
    struct point p = origin, *q = &p;
    char text[8] = "abc", exact[2] = "xy";
    int grid[2][3] = {{1}, [1][2] = 9}, *cell = &grid[1][2], (*f)(int) = fib;
    unsigned char byte = 250;
    unsigned big = -1;
    _Bool flag = 256;

    q->ys[2] -= 3;
    byte += 10;
    p.x <<= 33;
    printf("%c %ld %d %s %c %d %d\n", p.tag, p.x, p.ys[2], text, exact[1], byte, flag);
    printf("%d %td %d %d\n", *cell, cell - grid[1], grid[0][1], 1 + f(10));
    printf("%d %d %u %u %d %d\n", -7 / 2, -7 % 2, big / 2, big >> 4, -8 >> 1, big > 1 && RED < GREEN);
    printf("%ld %d %s\n", 1 + weigh(-1, -2, 3, 4, 5, 6, -7, 8, 9), next() + next(), names[!0 || next()]);
    for (int i = 0; i < 9; i++) {
        if (i == 7) break;
        switch (i % 4) {
        case 0: continue;
        case 1: counts[1]++;
        default: ++counts[2];
        }
    }
    do counts[3]--; while (counts[3] > -3);
    while (1) goto out;
out:
    assert(~counts[0] == -1);
    printf("%d %d %d\n", counts[1], counts[2], (cell--, counts[3]));
}

// Expected:
// o 60129542144 -3 abc y 4 1
// 9 2 0 56
// -3 -1 2147483647 268435455 -4 1
// 38 9 one
// 2 5 -3
