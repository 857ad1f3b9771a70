#include <stdio.h>
int main(void) {
    int values[4];
    return fread(values, sizeof(int), sizeof values, stdin);
}

// Expected:
// out_of_bounds_fread.c:4:12: error: 'fread' writes 64 bytes to 'int values[4]' [out-of-bounds]
//   4 |     return fread(values, sizeof(int), sizeof values, stdin);
//     |            ^
// out_of_bounds_fread.c:3:9: note: 'values' is declared here
//   3 |     int values[4];
//     |         ^
// call stack:
//   main() at out_of_bounds_fread.c:4
// exit status: 70
