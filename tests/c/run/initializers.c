// Designators, missing braces, overriding, strings, and addresses as constants.
#include <stdio.h>

struct Point { int x, y; };
struct Shape { char name[6]; struct Point corners[2]; union { int id; char tag; }; };

static int numbers[] = {[4] = 4, 5, [1 ... 2] = 7};
static struct Shape shape = {"box", 1, 2, 3, .tag = 'b'};
static const char *text = &"hello"[1];
static int *inside = &shape.corners[1].x;
static struct Point *literal = &(struct Point){8, 9};

static int next(void) { static int count; return ++count; }

int main(void) {
    printf("%zu: %d %d %d\n", sizeof numbers / sizeof *numbers, numbers[0], numbers[2], numbers[5]);
    printf("%s %d %d %c %s %d\n", shape.name, *inside, shape.corners[1].y, shape.tag, text, literal->y);

    int once[4] = {[0 ... 2] = next()};
    struct Point p = {1, 2}, copies[] = {p, p, [0].y = 3};
    char exact[3] = "abc", padded[8] = "abc";
    printf("%d %d %d, %d %d %d, %c %d\n", once[0], once[2], once[3], copies[0].x, copies[0].y, copies[1].x, exact[2], padded[7]);

    int table[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, [20] = 21};
    table[0] = 0;
    printf("%d %d %d\n", table[17], table[19], table[20]);
}

// Expected:
// 6: 0 7 5
// box 3 0 b ello 9
// 1 1 0, 0 3 1, c 0
// 18 0 21
