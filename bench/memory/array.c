/* Fills 256 MB as one array. */
#include <stdlib.h>

int main(void) {
    size_t count = (256 << 20) / sizeof(long);
    long *numbers = malloc(count * sizeof(long));
    for (size_t i = 0; i < count; i++) numbers[i] = i;
    free(numbers);
}
