#include <stdlib.h>
static int *grow(int *items, int count) { return realloc(items, count * sizeof *items); }
int main(void) {
    int *items = grow(NULL, 2), *first = items;
    items = grow(items, 4);
    *first = 1;
}

// Expected:
// use_after_free.c:6:12: error: write of 4 bytes to a heap block of 8 bytes after it was freed [use-after-free]
//   6 |     *first = 1;
//     |            ^
// use_after_free.c:2:50: note: it was freed here, in 'grow' called at use_after_free.c:5
//   2 | static int *grow(int *items, int count) { return realloc(items, count * sizeof *items); }
//     |                                                  ^
// use_after_free.c:2:50: note: it was allocated here, in 'grow' called at use_after_free.c:4
//   2 | static int *grow(int *items, int count) { return realloc(items, count * sizeof *items); }
//     |                                                  ^
// call stack:
//   main() at use_after_free.c:6
// exit status: 70
