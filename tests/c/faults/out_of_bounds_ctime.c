#include <time.h>
int main(void) {
    char date[25];
    ctime_r(&(time_t){0}, date);
}

// Native only: the VM has no 'ctime_r'.

// Expected:
// out_of_bounds_ctime.c:4:5: error: 'ctime_r' writes 26 bytes to 'char date[25]' [out-of-bounds]
//   4 |     ctime_r(&(time_t){0}, date);
//     |     ^
// out_of_bounds_ctime.c:3:10: note: 'date' is declared here
//   3 |     char date[25];
//     |          ^
// call stack:
//   main() at out_of_bounds_ctime.c:4
// exit status: 70
