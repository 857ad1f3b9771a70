#include <stdio.h>
#include <stdlib.h>
struct flags { unsigned ready : 1, busy : 1, level : 4; };
int main(void) {
    struct flags *flags = malloc(sizeof *flags);
    flags->ready = 1;
    flags->level = 9;
    if (flags->ready) printf("level %d\n", flags->level);
    if (flags->busy) puts("busy");
}

// Expected:
// level 9
// uninitialized_bit_field.c:9:14: error: this condition depends on an uninitialized value from offset 0 of a heap block of 4 bytes [uninitialized]
//   9 |     if (flags->busy) puts("busy");
//     |              ^
// uninitialized_bit_field.c:5:27: note: it was allocated here
//   5 |     struct flags *flags = malloc(sizeof *flags);
//     |                           ^
// call stack:
//   main() at uninitialized_bit_field.c:9
// exit status: 70
