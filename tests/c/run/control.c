// Switches, computed goto, statement expressions, and branches that constants decide.
#include <stdio.h>

void defined_nowhere(void);
static inline void never_needed(void) { defined_nowhere(); }

static int classify(unsigned value) {
    switch (value) {
    case 0: return 0;
    case 1 ... 9: return 1;
    case 0x7ffffff0 ... 0x8000000f: return 2;
    case -1u: return 3;
    default: return 4;
    }
}

static int wide(__int128 value) {
    switch (value) {
    case (__int128)1 << 100: return 1;
    case -3 ... 3: return 2;
    }
    return 0;
}

static int interleaved(int count) {
    int sum = 0, turns = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { sum++;
    case 2:      sum++;
    case 1:      sum++;
            } while (--turns > 0);
    }
    return sum;
}

static int interpret(const char *code) {
    static const int offsets[] = {&&end - &&end, &&add - &&end, &&twice - &&end};
    int value = 0;
#define NEXT goto *(&&end + offsets[*code++ - '0'])
    NEXT;
add: value++; NEXT;
twice: value *= 2; NEXT;
end: return value;
}

int main(void) {
    printf("%d %d %d %d %d\n", classify(0), classify(5), classify(0x80000000), classify(-1), classify(10));
    printf("%d %d %d\n", wide((__int128)1 << 100), wide(-2), wide(4));
    printf("%d %d\n", interleaved(7), interpret("1121220"));
    printf("%d %d\n", ({ int a = 2; a * a; }), 0 ?: 5);
    if (sizeof(int) == 2 || (0 && classify(1)) || (sizeof(long) == 8 ? 0 : 1) == 1) never_needed();
    while (0) defined_nowhere();
    switch (1) { case 2: defined_nowhere(); }
}

// Expected:
// 0 1 2 3 4
// 1 2 0
// 7 20
// 4 5
