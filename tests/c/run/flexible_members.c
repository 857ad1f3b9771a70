// An initialised flexible array member has room for all of each element, though the last ones are mostly zero.
#include <stdio.h>

struct option { const char *name; int kind; const char *fallback; };
struct list { long id; struct option options[]; };
struct rows { int id; int cells[][4]; };

struct list empty_end = {.id = 1, .options = {{.name = "a", .kind = 1}, {}}};
long after_empty_end[8] = {-1, -1, -1, -1, -1, -1, -1, -1};
struct list without_braces = {2, "b", 2, "c", "d"};
long after_without_braces[8] = {-1, -1, -1, -1, -1, -1, -1, -1};
struct rows designated = {3, .cells[2][0] = 5};
long after_designated[8] = {-1, -1, -1, -1, -1, -1, -1, -1};

int main(void) {
    printf("%d %d\n", !empty_end.options[0].fallback, !empty_end.options[1].name && !empty_end.options[1].fallback);
    printf("%s %d\n", without_braces.options[1].name, !without_braces.options[1].fallback);
    printf("%d %d\n", designated.cells[2][0], designated.cells[2][3]);
}

// Expected:
// 1 1
// d 1
// 5 0
