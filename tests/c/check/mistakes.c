// One mistake gives one error, and the run goes on.
struct point { int x, y; };

int area(struct point corner) {
    int width = corner.x
    int height = corner.why;
    return widht * height;
}

int main(void) {
    struct point origin = {0, 0};
    int number = origin;
    printf("%d\n", area(origin, 1));
    break;
}

// Expected:
// mistakes.c:5:25: error: expected ';' before 'int'
//   5 |     int width = corner.x
//     |                         ^
// mistakes.c:6:25: error: 'struct point' has no member named 'why'
//   6 |     int height = corner.why;
//     |                         ^^^
// mistakes.c:7:12: error: 'widht' is not declared
//   7 |     return widht * height;
//     |            ^^^^^
// help: did you mean 'width'?
// mistakes.c:12:18: error: incompatible types when initializing 'int' with 'struct point'
//   12 |     int number = origin;
//      |                  ^
// mistakes.c:13:20: error: 'area' takes 1 argument, but is given 2
//   13 |     printf("%d\n", area(origin, 1));
//      |                    ^^^^
// mistakes.c:4:5: note: it is declared here
//   4 | int area(struct point corner) {
//     |     ^^^^
// mistakes.c:13:5: warning: implicit declaration of the function 'printf' [-Wimplicit-function-declaration]
//   13 |     printf("%d\n", area(origin, 1));
//      |     ^^^^^^
// help: 'printf' is declared in <stdio.h>; add '#include <stdio.h>'
// mistakes.c:14:5: error: 'break' is outside any loop or 'switch'
//   14 |     break;
//      |     ^^^^^
