// flags: -Wall -Wextra
#include <stdio.h>

enum colour { RED, GREEN };
__attribute__((warn_unused_result)) int careful(void);

int describe(enum colour colour, unsigned size, int unused) {
    int spare, unset, count = 0;
    if (count = careful()) careful();
    if (count < size) printf("%s %d\n", count);
    char *text = size;
    switch (colour) {
    case RED: return unset + *text;
    }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat"
    printf("%s", count);
#pragma GCC diagnostic pop
}

int halved(int x) { return x / 0; }
int is_largest(long x) { return x == 0x7ffffffffffffffful; }

// Expected:
// warnings.c:9:15: warning: this assignment is used as a condition [-Wparentheses]
//   9 |     if (count = careful()) careful();
//     |               ^
// help: write '==' to compare, or put the assignment in parentheses if it is meant
// warnings.c:9:28: warning: the result of 'careful' is ignored [-Wunused-result]
//   9 |     if (count = careful()) careful();
//     |                            ^^^^^^^
// warnings.c:10:15: warning: comparison of 'int' with 'unsigned int', which treats a negative value as a huge one [-Wsign-compare]
//   10 |     if (count < size) printf("%s %d\n", count);
//      |               ^
// warnings.c:10:41: warning: '%s' expects 'char *', but this argument is 'int' [-Wformat]
//   10 |     if (count < size) printf("%s %d\n", count);
//      |                                         ^
// help: the conversion that fits is '%d'
//   10 +     if (count < size) printf("%d %d\n", count);
// warnings.c:10:34: warning: there is no argument for '%d' [-Wformat]
//   10 |     if (count < size) printf("%s %d\n", count);
//      |                                  ^^
// warnings.c:11:18: warning: initializing 'char *' with 'unsigned int' makes a pointer from an integer [-Wint-conversion]
//   11 |     char *text = size;
//      |                  ^
// warnings.c:12:5: warning: this 'switch' does not handle 'GREEN' [-Wswitch]
//   12 |     switch (colour) {
//      |     ^^^^^^
// warnings.c:7:53: warning: the parameter 'unused' is not used [-Wunused-parameter]
//   7 | int describe(enum colour colour, unsigned size, int unused) {
//     |                                                     ^^^^^^
// warnings.c:8:9: warning: the variable 'spare' is not used [-Wunused-variable]
//   8 |     int spare, unset, count = 0;
//     |         ^^^^^
// warnings.c:13:22: warning: 'unset' is read before it is set [-Wuninitialized]
//   13 |     case RED: return unset + *text;
//      |                      ^^^^^
// warnings.c:8:16: note: it is declared here
//   8 |     int spare, unset, count = 0;
//     |                ^^^^^
// warnings.c:19:1: warning: 'describe' can reach its end without returning a value [-Wreturn-type]
//   19 | }
//      | ^
// warnings.c:21:30: warning: division by zero [-Wdiv-by-zero]
//   21 | int halved(int x) { return x / 0; }
//      |                              ^
