#include <stdio.h>
#include <string.h>
int main(void) {
    char code[4];
    strncpy(code, "ABCDEF", sizeof code);
    printf("%.4s\n", code);
    puts(code);
}

// Expected:
// ABCD
// out_of_bounds_unterminated.c:7:5: error: 'puts' reads past the end of 'char code[4]', which has no '\0' to end the string [out-of-bounds]
//   7 |     puts(code);
//     |     ^
// out_of_bounds_unterminated.c:4:10: note: 'code' is declared here
//   4 |     char code[4];
//     |          ^
// call stack:
//   main() at out_of_bounds_unterminated.c:7
// exit status: 70
