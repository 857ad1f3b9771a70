#include <stdio.h>
int main(void) {
    char word[4];
    int count;
    sscanf("7 cat", "%d %s", &count, word);
    printf("%d %s\n", count, word);
    sscanf("8 horse", "%d %s", &count, word);
}

// Expected:
// 7 cat
// out_of_bounds_scanf.c:7:5: error: 'sscanf' writes 6 bytes to 'char word[4]' [out-of-bounds]
//   7 |     sscanf("8 horse", "%d %s", &count, word);
//     |     ^
// out_of_bounds_scanf.c:3:10: note: 'word' is declared here
//   3 |     char word[4];
//     |          ^
// call stack:
//   main() at out_of_bounds_scanf.c:7
// exit status: 70
