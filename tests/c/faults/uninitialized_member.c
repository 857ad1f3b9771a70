#include <stdio.h>
struct point { int x, y; };
int main(void) {
    struct point points[2], copy;
    points[1].x = 1;
    copy = points[1];
    printf("%d\n", copy.x);
    printf("%d\n", copy.y + 1);
}

// Expected:
// 1
// uninitialized_member.c:8:5: error: the value for '%d' in 'printf' depends on an uninitialized value from 'copy.y' [uninitialized]
//   8 |     printf("%d\n", copy.y + 1);
//     |     ^
// uninitialized_member.c:4:29: note: 'copy' is declared here
//   4 |     struct point points[2], copy;
//     |                             ^
// call stack:
//   main() at uninitialized_member.c:8
// exit status: 70
