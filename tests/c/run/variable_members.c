// A struct with a variable-length array in it, whose layout is fixed when its definition is reached.
#include <stddef.h>
#include <stdio.h>

static void with_length(int length) {
    struct record { char text[length]; int after; long last[length]; } one, other[2];
    length = 100;
    for (size_t i = 0; i < sizeof one.text; i++) one.text[i] = 'a' + i, one.last[i] = i;
    one.after = 7;
    other[1] = one;
    struct record *pointer = other;
    pointer++;
    printf("%zu %zu %c %d %ld\n", sizeof one, offsetof(struct record, after), pointer->text[2], pointer->after, pointer->last[2]);
}

int main(void) {
    with_length(3);
    with_length(9);
}

// Expected:
// 32 4 c 7 2
// 88 12 c 7 2
