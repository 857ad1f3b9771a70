// Variably modified types: when their lengths are evaluated, and what they then mean.
#include <alloca.h>
#include <stdio.h>

static int calls;
static int three(void) { calls++; return 3; }
static size_t row_size(int columns, char rows[three()][columns++]) { return sizeof *rows * 10 + columns; }
static int sum(count, values) int count; int (*values)[count]; { return (*values)[0] + values[1][count - 1]; }

int main(void) {
    typedef int Row[three()];
    Row rows[2], *row = rows;
    for (int index = 0; index < 6; index++) rows[index / 3][index % 3] = index + 1;
    row++;
    printf("%d %zu %d %d\n", calls, sizeof rows, **row, sum(3, rows));

    void *untyped = rows;
    int element = ((int (*)[three() - 1])untyped)[2][1];
    size_t size = sizeof(char[three()][three()]) + sizeof(int (*)[calls]) + _Alignof(long[calls]);
    printf("%d %zu %zu\n", element, size, row_size(4, NULL));

    __typeof__(*row) copy;
    _Alignas(64) char aligned[calls];
    char *extra = alloca(calls);
    printf("%d %zu %lu %lu\n", calls, sizeof copy, (unsigned long)aligned % 64, (unsigned long)extra % 16);
}

// Expected:
// 1 24 4 7
// 6 25 45
// 5 12 0 0
