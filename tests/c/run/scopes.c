// Variable-length arrays and cleanups, however their scopes are left.
#include <stdio.h>

static void say(int *value) { printf("[%d]", *value); }
#define NOTED __attribute__((cleanup(say)))

static int leave(int how) {
    NOTED int outer = 1;
    for (int turn = 0; turn < 2; turn++) {
        NOTED int inner = 2;
        if (how == 0) continue;
        if (how == 1) break;
        if (how == 2) goto out;
        return outer + inner;
    }
out:
    return outer;
}

static int corner(int rows, int columns, int grid[rows][columns]) { return grid[rows - 1][columns - 1]; }

int main(void) {
    for (int how = 0; how < 4; how++) printf(" %d\n", leave(how));

    int size = 3, grid[size][size + 1];
    size = 0;
    grid[2][3] = 7;
    printf("%zu %zu %td %d\n", sizeof grid, sizeof *grid, &grid[2] - grid, corner(3, 4, grid));

    // These would take gigabytes of stack if they were not given back.
again:;
    volatile char block[100000 + size % 2];
    block[0] = 1;
    if (++size < 50000) goto again;
    printf("%d\n", size + block[0]);
}

// Expected:
// [2][2][1] 1
// [2][1] 1
// [2][1] 1
// [2][1] 3
// 48 16 2 7
// 50001
