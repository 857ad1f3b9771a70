// Later parts of an initialiser replace earlier ones. `tests/abi` compares many more with gcc.
#include <stdio.h>

struct limits { int low, high; };
struct config { struct limits limits; char name[8]; };
struct op { union { long raw; struct limits info; }; };

static struct config kept = {.limits = (struct limits){3, 40}, .limits.low = 1};
static struct op table[3] = {[0 ... 2].info.high = 2, [1].info.low = 7, [2].raw = 5};
static int scalar = (int){77};

int main(void) {
    printf("%d %d\n", kept.limits.low, kept.limits.high);
    printf("%d %d %ld %d\n", table[1].info.low, table[1].info.high, table[2].raw, scalar);

    struct config shorter = {.name = "longest", .name = "ab"};
    printf("%s %d\n", shorter.name, shorter.name[4]);

    int calls = 0;
    struct limits dropped = {.low = ++calls, .low = 9};
    printf("%d %d\n", dropped.low, calls);
}

// Expected:
// 1 40
// 7 2 5 77
// ab 0
// 9 0
