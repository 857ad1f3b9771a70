#include <stdio.h>
static char *label(int n) {
    char text[16], *result = text;
    snprintf(text, sizeof text, "item %d", n);
    return result;
}
int main(void) { puts(label(1)); }

// Expected:
// use_after_scope.c:7:18: error: 'puts' reads 1 byte from 'char text[16]' after its lifetime ended [use-after-scope]
//   7 | int main(void) { puts(label(1)); }
//     |                  ^
// use_after_scope.c:3:10: note: 'text' is declared here
//   3 |     char text[16], *result = text;
//     |          ^
// call stack:
//   main() at use_after_scope.c:7
// exit status: 70
