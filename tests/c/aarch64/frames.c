// flags: -fstack-protector-strong -fstack-clash-protection -mbranch-protection=pac-ret+leaf+bti
// Frames of every size, unwound through their tables, and jumps that are too far for one instruction.
#include <stdio.h>
#include <string.h>
#include <unwind.h>

typedef int Ints __attribute__((vector_size(16)));
#define APART __attribute__((noinline))

static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *depth) {
    ++*(int *)depth;
    return _URC_NO_REASON;
}

APART static int depth(const void *kept) {
    int found = 0;
    asm volatile("" : : "r"(kept) : "memory");
    _Unwind_Backtrace(count, &found);
    return found;
}

#define FRAME(name, size) \
    APART static int name(int a, int b, int c, int d, int e, int f, int g, int h, int last) { \
        char bytes[size]; \
        long words[3] = {a, h, last}; \
        bytes[0] = b, bytes[size - 1] = c; \
        int found = depth(bytes) + depth(words); \
        return found / 2 + bytes[0] + bytes[size - 1] + words[2]; \
    }
FRAME(tiny, 8) FRAME(small, 480) FRAME(page, 4099) FRAME(large, 70001) FRAME(huge, 3 << 20)

APART static int growing(int size) {
    _Alignas(64) char aligned[3];
    char bytes[size];
    memset(bytes, 1, size);
    return depth(bytes) + (int)((unsigned long)aligned % 64) + bytes[size - 1];
}

// A callee restores only half of v8 to v15.
APART static void spoil(void) { asm volatile("movi v8.16b, #7; movi v9.16b, #7" : : : "v8", "v9"); }

APART static int across_calls(Ints ints, long double wide, double narrow) {
    spoil();
    return ints[3] + (int)wide + (int)narrow;
}

#define TEN(step) step step step step step step step step step step
APART static int far(int flags) {
    volatile int total = 0;
    if (flags & 4) { TEN(TEN(TEN(total += 1; total += 2; total += 3; total += 4;))) }
    return total;
}

int main(void) {
    int base = depth(0);
    int (*const frames[])(int, int, int, int, int, int, int, int, int) = {tiny, small, page, large, huge};
    for (int which = 0; which < 5; which++) printf("%d ", frames[which](1, 10, 100, 4, 5, 6, 7, 8, 1000) - base);
    volatile int four = 4;
    printf("%d %d\n", growing(100000) - base, across_calls((Ints){1, 2, 3, four}, four * 10, four * 100));
    printf("%d %d\n", far(four), far(four - 1));
}

// Expected:
// 1111 1111 1111 1111 1111 2 444
// 10000 0
