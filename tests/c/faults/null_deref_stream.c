#include <stdio.h>
int main(void) {
    char line[80];
    fgets(line, sizeof line, fopen("no such file", "r"));
}

// Expected:
// null_deref_stream.c:4:5: error: 'fgets' is given a null pointer as its stream [null-deref]
//   4 |     fgets(line, sizeof line, fopen("no such file", "r"));
//     |     ^
// help: a function that opens something returns NULL when it fails
// call stack:
//   main() at null_deref_stream.c:4
// exit status: 70
