// Minima and maxima that go round a loop are regrouped, and the operand that loses may be at the end of its range.
#include <limits.h>
#include <stdio.h>

static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a >= b ? a : b; }

#define ROW(name, cell) \
    __attribute__((noipa)) static void name(int last, const int *a, const int *b, int count) { \
        int out[6]; \
        for (int i = 0; i < count; i++) \
            out[i] = last = cell; \
        for (int i = 0; i < count; i++) \
            printf("%d%c", out[i], i + 1 < count ? ' ' : '\n'); \
    }

ROW(plain, min(min(last, b[i]), a[i]))
ROW(rising, min(a[i], 1 + min(b[i], last)))
ROW(falling, max(max(last, b[i]) - 1, a[i]))
ROW(longer, min(a[i], 2 + min(b[i], last)))
ROW(mixed, max(a[i], 1 + min(b[i], last)))

int main(void) {
    const int a[] = {INT_MAX, 9, 7, 8, INT_MIN, 5}, b[] = {5, INT_MAX, 9, 1, 0, INT_MAX};
    plain(INT_MAX, a, b, 6);
    rising(INT_MAX, a, b, 6);
    longer(INT_MAX, a, b, 6);
    mixed(0, b, a, 6);
    falling(INT_MIN, (int[]){INT_MIN, 0, 3, INT_MAX}, (int[]){5, INT_MIN, 0, 7}, 4);
}

// Expected:
// 5 5 5 1 -2147483648 -2147483648
// 6 7 7 2 -2147483648 -2147483647
// 7 9 7 3 -2147483648 -2147483646
// 5 2147483647 9 9 0 2147483647
// 4 3 3 2147483647
