// A call of a `const` function stays behind the test that guards it, even in a loop.
#include <stdio.h>

extern int absent(void) __attribute__((weak, const));

static int *volatile nowhere;

__attribute__((const, noinline)) static int *too_early(void) { return nowhere + *nowhere; }

__attribute__((noinline)) int count(const int *failures, int n) {
    int total = 0;
    for (int i = 0; i < n; i++) {
        if (failures[i]) total += *too_early();
        if (absent) total += absent();
        total++;
    }
    return total;
}

int main(void) {
    int failures[5] = {0};
    printf("%d\n", count(failures, 5));
}

// Expected:
// 5
