#include <stdio.h>
int main(void) {
    FILE *file = fopen("/dev/null", "w");
    fclose(file);
    fputs("late", file);
}

// Expected:
// use_after_free_stream.c:5:5: error: 'fputs' is given a stream that is already closed [use-after-free]
//   5 |     fputs("late", file);
//     |     ^
// use_after_free_stream.c:4:5: note: it was closed here
//   4 |     fclose(file);
//     |     ^
// call stack:
//   main() at use_after_free_stream.c:5
// exit status: 70
