// What an optimiser must leave alone.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf back;
static volatile sig_atomic_t signals;
static int counter;
int original = 1;
extern int other_name __attribute__((alias("original")));

static void leave(int how) { longjmp(back, how); }
static void count_signal(int number) { signals++; }
static int compare(const void *left, const void *right) { return counter++, *(const int *)left - *(const int *)right; }

static int survives_longjmp(int kept) {
    volatile int changed = 0;
    if (setjmp(back) < 3) leave(++changed);
    return kept * 10 + changed;
}

static unsigned bits_through_any_pointer(float *number, unsigned *bits) {
    *bits = 0;
    *number = 1.0f;
    return *bits;
}

static void smear(char *to, const char *from, int count) {
    for (int i = 0; i < count; i++) to[i] = from[i] + 1;
}

static int guarded(const int *pointer, int divisor, int turns) {
    int sum = 0;
    for (int i = 0; i < turns; i++) {
        if (pointer) sum += *pointer;
        if (divisor) sum += 100 / divisor;
    }
    return sum;
}

static long deep(long depth, const long *outer) {
    long own = depth;
    return depth == 0 ? *outer : deep(depth - 1, &own);
}

int main(int argc, char **argv) {
    printf("%d\n", survives_longjmp(argc + 3));

    signal(SIGUSR1, count_signal);
    while (signals < 2) raise(SIGUSR1);

    int numbers[] = {2, 1};
    counter = 0;
    qsort(numbers, 2, sizeof(int), compare);
    printf("%d %d\n", counter > 0, numbers[0]);

    original = 5;
    other_name = 6;
    union { float number; unsigned bits; } both;
    printf("%d %x\n", original, bits_through_any_pointer(&both.number, &both.bits));

    char text[41] = "0";
    smear(text + 1, text, 38 + argc);
    printf("%s\n", text);

    double zero = argc - 1, nan = zero / zero;
    printf("%g %d %d\n", -zero + 0.0, nan == nan, !(nan < 1) && !(nan >= 1));
    printf("%d %ld\n", guarded((int *)argv[argc], argc - 1, argc + 20), deep(argc + 2, NULL));
}

// Expected:
// 43
// 1 1
// 6 3f800000
// 0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVW
// 0 0 1
// 0 1
