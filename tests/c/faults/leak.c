#include <stdlib.h>
static void *kept;
static void *allocate(size_t size) { return malloc(size); }
int main(void) {
    kept = calloc(1, 8);
    *(void **)kept = malloc(5);
    for (int i = 0; i < 3; i++) allocate(10);
    return 3;
}

// Expected:
// leak.c:3:45: warning: 30 bytes in 3 blocks never freed, allocated here, in 'allocate' called at leak.c:7 [leak]
//   3 | static void *allocate(size_t size) { return malloc(size); }
//     |                                             ^
// exit status: 3
