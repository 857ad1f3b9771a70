// flags: -w
#include <stdio.h>

static int apply(int (*function)(int), int value) { return function(value); }

static int search(int length) {
    __label__ found;
    int squares[length], calls = 0;
    void fill(int index) {
        int square(void) { calls++; return index * index; }
        if (index == length) goto found;
        squares[index] = square();
        fill(index + 1);
    }
    fill(0);
    return -1;
found:
    printf("%d calls\n", calls);
    return squares[length - 1];
}

int main(void) {
    int step = 10;
    int add(int value) { return value + step; }
    printf("%d\n", apply(add, 5));
    printf("%d\n", search(6));
}

// Expected:
// 15
// 6 calls
// 25
