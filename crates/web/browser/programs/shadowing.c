#include <stdio.h>

enum colour { RED, GREEN = 5 };
static int twice(int x) { return 2 * x; }

int main(void) {
    int i = 100;
    printf("i=%d\n", i); // shown
    int *outer = &i;
    for (int i = 0; i < 2; i++) {
        printf("outer=->%d i=%d\n", *outer, i); // shown
        int square = (printf("outer=->%d i=%d\n", *outer, i), i * i + 7); // shown
        {
            char i = 'a' + square;
            printf("outer=->%d square=%d i='%c'\n", *outer, square, i); // shown
        }
        ++*outer;
    }
    printf("i=%d outer=->%d\n", i, *outer); // shown
    switch (i) {
        int passed;
    case 102:
        passed = 3;
        printf("i=%d outer=->%d passed=%d\n", i, *outer, passed); // shown
    }
    int unset;
    enum colour colour = GREEN;
    int (*function)(int) = twice;
    printf("i=%d outer=->%d unset=? colour=GREEN function=twice\n", i, *outer); // shown
    unset = function(colour);
    return unset - 10;
}
