#include <stdlib.h>
static void release(void *block) { free(block); }
int main(void) {
    int numbers[4];
    release(numbers);
}

// Expected:
// invalid_free.c:2:36: error: 'free' is given a pointer to 'int numbers[4]', which did not come from 'malloc' [invalid-free]
//   2 | static void release(void *block) { free(block); }
//     |                                    ^
// invalid_free.c:4:9: note: 'numbers' is declared here
//   4 |     int numbers[4];
//     |         ^
// call stack:
//   release(block=&numbers) at invalid_free.c:2
//   main() at invalid_free.c:5
// exit status: 70
