#include <stdio.h>

struct pair { short low; double high; };

static long descend(char depth, struct pair pair, long *total) {
    printf("depth=%d pair={%d,%.1f} total=->%ld\n", depth, pair.low, pair.high, *total); // shown
    if (depth == 0)
        return *total;
    long own = *total + depth;
    pair.low--;
    long result = descend(depth - 1, pair, &own);
    own *= 2;
    printf("depth=%d pair={%d,%.1f} total=->%ld own=%ld result=%ld\n", depth, pair.low, pair.high, *total, own, result); // shown
    return result + own;
}

int main(void) {
    long total = 1000;
    total = descend(3, (struct pair){-1, 2.5}, &total);
    printf("total=%ld\n", total); // shown
}
