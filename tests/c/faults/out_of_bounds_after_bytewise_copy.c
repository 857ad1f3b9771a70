#include <stdlib.h>
int main(void) {
    char *from = malloc(3), *to;
    for (size_t i = 0; i < sizeof to; i++) ((char *)&to)[i] = ((char *)&from)[i];
    char *neighbour = malloc(3);
    to[16] = *neighbour;
}

// Native only: in the VM, such a copy of a pointer has no identity, so the report names no block.

// Expected:
// out_of_bounds_after_bytewise_copy.c:6:12: error: write of 1 byte at offset 16 of a heap block of 3 bytes [out-of-bounds]
//   6 |     to[16] = *neighbour;
//     |            ^
// out_of_bounds_after_bytewise_copy.c:3:18: note: it was allocated here
//   3 |     char *from = malloc(3), *to;
//     |                  ^
// call stack:
//   main() at out_of_bounds_after_bytewise_copy.c:6
// exit status: 70
