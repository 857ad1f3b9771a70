#include <stdio.h>

static int sum(const int *values, int count) {
    int total = 0;
    for (int i = 0; i < count; i++)
        if (values[i] > 0)
            total += values[i];
    return total;
}

int main(void) {
    int scores[] = {3, -1, 4};
    printf("%d\n", sum(scores, 3));
}
