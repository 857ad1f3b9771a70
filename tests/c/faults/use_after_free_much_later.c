#include <stdlib.h>
int main(void) {
    int *stale = malloc(4);
    free(stale);
    for (int i = 0; i < 20000; i++) free(malloc(4));
    return *stale;
}

// Expected:
// use_after_free_much_later.c:6:12: error: read of 4 bytes from a heap block after it was freed [use-after-free]
//   6 |     return *stale;
//     |            ^
// call stack:
//   main() at use_after_free_much_later.c:6
// exit status: 70
