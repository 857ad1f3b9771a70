#include <stdlib.h>
int main(void) {
    char *text = malloc(8), *alias = text;
    free(text);
    free(alias);
}

// Expected:
// double_free.c:5:5: error: 'free' is given a heap block of 8 bytes that is already freed [double-free]
//   5 |     free(alias);
//     |     ^
// double_free.c:4:5: note: it was freed here
//   4 |     free(text);
//     |     ^
// double_free.c:3:18: note: it was allocated here
//   3 |     char *text = malloc(8), *alias = text;
//     |                  ^
// call stack:
//   main() at double_free.c:5
// exit status: 70
