// A function that calls setjmp is optimised, and what was computed before setjmp is still there after longjmp.
#include <setjmp.h>
#include <stdio.h>

static jmp_buf buffer;
static volatile int sink;

__attribute__((noinline)) static void work(int number) {
    sink += number;
    if (number % 7 == 6) longjmp(buffer, number);
}

// The loop needs many registers and slots, and none of the earlier values.
__attribute__((noinline)) static long survives(long a, long b, double scale) {
    long first = a * b, second = a ^ b << 3, third = a - 5 * b;
    double real = scale * 3;
    long start = first;
    if (setjmp(buffer)) return first + 3 * second + 5 * third + (long)real;
    for (long i = start, j = second, k = third, l = a, m = b, n = 1, o = 2, p = 3;; i++) {
        work((int)(i - start));
        j += i, k ^= j, l += k, m -= l, n += m, o ^= n, p += o;
        sink = (int)p;
    }
}

__attribute__((noinline)) static int retries(const int *numbers, int count) {
    volatile int done = 0, failures = 0;
    if (setjmp(buffer)) failures++;
    while (done < count) work(numbers[done++]);
    return failures;
}

int main(void) {
    printf("%ld\n", survives(sink + 11, sink + 4, 2.5));
    printf("%d\n", retries((int[]){1, 6, 2, 13, 20, 3}, 6));
}

// Expected:
// 135
// 3
