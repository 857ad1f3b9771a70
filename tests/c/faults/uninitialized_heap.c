#include <stdio.h>
#include <stdlib.h>
int main(void) {
    int *counts = malloc(4 * sizeof *counts);
    counts[0] = 0;
    printf("%d\n", counts[2]);
}

// Expected:
// uninitialized_heap.c:6:5: error: the value for '%d' in 'printf' depends on an uninitialized value from offset 8 of a heap block of 16 bytes [uninitialized]
//   6 |     printf("%d\n", counts[2]);
//     |     ^
// uninitialized_heap.c:4:19: note: it was allocated here
//   4 |     int *counts = malloc(4 * sizeof *counts);
//     |                   ^
// call stack:
//   main() at uninitialized_heap.c:6
// exit status: 70
