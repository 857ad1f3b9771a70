#include <stdio.h>
int main(void) {
    char text[32] = "one";
    sprintf(text, "%s two", text);
}

// Expected:
// overlap.c:4:5: error: the source and destination of 'sprintf' overlap by 4 bytes [overlap]
//   4 |     sprintf(text, "%s two", text);
//     |     ^
// overlap.c:3:10: note: 'text' is declared here
//   3 |     char text[32] = "one";
//     |          ^
// help: 'memmove' allows them to overlap
// call stack:
//   main() at overlap.c:4
// exit status: 70
