#include <stdlib.h>
static void mark(int *row, int column) { row[column] = 1; }
int main(void) {
    int *first = calloc(4, sizeof *first), *second = calloc(4, sizeof *second);
    mark(first, 5);
    return second[1];
}

// Expected:
// out_of_bounds_other_block.c:2:54: error: write of 4 bytes at index 5 of a heap block of 16 bytes, which has room for 4 elements [out-of-bounds]
//   2 | static void mark(int *row, int column) { row[column] = 1; }
//     |                                                      ^
// out_of_bounds_other_block.c:4:18: note: it was allocated here
//   4 |     int *first = calloc(4, sizeof *first), *second = calloc(4, sizeof *second);
//     |                  ^
// call stack:
//   mark(row=0x..., column=5) at out_of_bounds_other_block.c:2
//   main() at out_of_bounds_other_block.c:5
// exit status: 70
