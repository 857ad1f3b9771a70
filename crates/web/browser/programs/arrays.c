#include <stdio.h>
#include <string.h>

struct point { int x, y; };

static void print_rows(const char *before, int rows, int columns, int m[rows][columns], const char *after) {
    printf("%s[", before);
    for (int row = 0; row < rows; row++) {
        printf(row ? ",[" : "[");
        for (int column = 0; column < columns; column++) printf(column ? ",%d" : "%d", m[row][column]);
        printf("]");
    }
    printf("]%s\n", after);
}

static void square(int n) {
    printf("n=%d\n", n); // shown
    int m[n][n];
    for (int i = 0; i < n * n; i++) m[i / n][i % n] = i;
    n = 9;
    print_rows("n=9 m=", sizeof m / sizeof m[0], sizeof m[0] / sizeof(int), m, ""); // shown
}

static void chess(void) {
    int board[8][8] = {[0][0] = 1, [7][7] = 64};
    int *corner = &board[0][0], (*row)[8] = &board[7];
    print_rows("board=", 8, 8, board, " corner=->1 row=->[0,0,0,0,0,0,0,64]"); // shown
}

static void shapes(void) {
    struct point p[4] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}};
    struct point *first = p;
    int *x = &p[0].x, *y = &p[3].y;
    char line[40];
    strcpy(line, "a line");
    const char *word = "word", *inside = line + 2;
    printf("p=[{1,2},{3,4},{5,6},{7,8}] first=->{%d,%d} x=->%d y=->%d line=\"%s\" word=\"%s\" inside=->\"%s\"\n", first->x, first->y, *x, *y, line, word, inside - 2); // shown
}

int main(void) {
    square(2);
    square(3);
    chess();
    shapes();
}
