// flags: --allow signed-overflow --allow leak,bad-shift
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    int big = 2147483647, one = 1;
    printf("%d %d %d\n", big + 1, one << 31, malloc(1) != NULL);
}

// Expected:
// -2147483648 -2147483648 1
// exit status: 0
