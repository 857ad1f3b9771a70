#include <string.h>
int main(void) {
    char ended[5000] = {0}, endless[3000];
    memset(ended, 'a', sizeof ended - 1);
    memset(endless, 'a', sizeof endless);
    return strcmp(ended, endless);
}

// Expected:
// out_of_bounds_strcmp.c:6:12: error: 'strcmp' reads past the end of 'char endless[3000]', which has no '\0' to end the string [out-of-bounds]
//   6 |     return strcmp(ended, endless);
//     |            ^
// out_of_bounds_strcmp.c:3:29: note: 'endless' is declared here
//   3 |     char ended[5000] = {0}, endless[3000];
//     |                             ^
// call stack:
//   main() at out_of_bounds_strcmp.c:6
// exit status: 70
