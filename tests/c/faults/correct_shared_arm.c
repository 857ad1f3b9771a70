#include <stdio.h>

/* The first arm is reached both with the test of `b` and without it. */
static int pick(int a, int b) { return a || b ? 3 : 4; }

static void litter(void) {
    int unset[32];
    (void)unset;
}

int main(void) {
    litter();
    if (pick(1, 0) == 3) puts("three");
}

// Expected:
// three
// exit status: 0
