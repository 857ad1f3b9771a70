#include <stdio.h>

static long factorial(int n) {
    return n <= 1 ? 1 : n * factorial(n - 1);
}

int main(void) {
    printf("Hello from Quad!\n");
    for (int n = 5; n <= 20; n += 5)
        printf("%2d! = %ld\n", n, factorial(n));
    return 0;
}
