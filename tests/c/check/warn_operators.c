// flags: -Wall -Wextra -fstrict-aliasing
#include <stddef.h>

enum colour { RED, GREEN };
enum shape { ROUND, SQUARE };
int is_ready(void), take(int), table[4], other[4], seen[256];

int grouping(int a, int b, int c) { return (a & b == c) + (a < b < c) + (!a == b) + (!a & 4) + (a && b || c); }
int truths(int a, int b, _Bool done) {
    done++;
    if (a * b || a << b || (a ? 2 : 3)) return ~done;
    return (a < b) == 2;
}
int addresses(char *answer) {
    if (is_ready) return answer == "yes";
    return table == other || answer > 0;
}
int foregone(unsigned size, unsigned char byte, int flags) { return size >= 0 || byte == -1 || flags == flags || (flags & 4) == 3; }
enum colour mixed(enum colour colour) { return colour == SQUARE ? colour : RED; }
enum colour converted(void) { return SQUARE; }
unsigned long branches(int c, int offset, unsigned long size) { return c ? offset : size; }
int order(int i, int *p, char letter) {
    table[i] = i++;
    *p = (*p)++;
    return seen[letter] + table[i, 1] + (-1 << 2);
}
int bits(float ratio) { return *(int *)&ratio; }
void *cast(void) { return (long (*)(char *))take; }
int lengths(int *values) { return sizeof values / sizeof values[0] + sizeof table / sizeof(short); }

// Fine.
#define SAME(a, b) ((a) == (b))
#define IS_SET(p) ((p) != NULL)
int fine(int a, int b, int i) {
    i = take(i++);
    i = (i++, i) + (a && b++ && b);
    return ((a & b) == i) + ((!a) == b) + (!a == !b) + SAME(a, a) + IS_SET(table) + sizeof table / (sizeof(short));
}
void (*any_function)(void) = (void (*)(void))take;

// Expected:
// warn_operators.c:8:51: warning: '==' is done before '&' here [-Wparentheses]
//   8 | int grouping(int a, int b, int c) { return (a & b == c) + (a < b < c) + (!a == b) + (!a & 4) + (a && b || c); }
//     |                                                   ^
// help: add parentheses to show what is meant
// warn_operators.c:8:62: warning: '<' is done before '<' here [-Wparentheses]
//   8 | int grouping(int a, int b, int c) { return (a & b == c) + (a < b < c) + (!a == b) + (!a & 4) + (a && b || c); }
//     |                                                              ^
// help: the first comparison gives 0 or 1; to test a range, join two comparisons with '&&'
// warn_operators.c:8:77: warning: the '!' applies only to the left side of this '==' [-Wlogical-not-parentheses]
//   8 | int grouping(int a, int b, int c) { return (a & b == c) + (a < b < c) + (!a == b) + (!a & 4) + (a && b || c); }
//     |                                                                             ^^
// help: add parentheses to show what is meant
// warn_operators.c:8:89: warning: the '!' applies only to the left side of this '&' [-Wparentheses]
//   8 | int grouping(int a, int b, int c) { return (a & b == c) + (a < b < c) + (!a == b) + (!a & 4) + (a && b || c); }
//     |                                                                                         ^
// help: add parentheses to show what is meant
// warn_operators.c:8:99: warning: '&&' is done before '||' here [-Wparentheses]
//   8 | int grouping(int a, int b, int c) { return (a & b == c) + (a < b < c) + (!a == b) + (!a & 4) + (a && b || c); }
//     |                                                                                                   ^
// help: add parentheses to show what is meant
// warn_operators.c:10:9: warning: a truth value cannot count up or down [-Wbool-operation]
//   10 |     done++;
//      |         ^^
// warn_operators.c:11:11: warning: a product is used as a truth value [-Wint-in-bool-context]
//   11 |     if (a * b || a << b || (a ? 2 : 3)) return ~done;
//      |           ^
// help: write '&&' to test both
// warn_operators.c:11:20: warning: a shift is used as a truth value [-Wint-in-bool-context]
//   11 |     if (a * b || a << b || (a ? 2 : 3)) return ~done;
//      |                    ^
// help: write '<' to compare
// warn_operators.c:11:31: warning: both results of this '?:' are true [-Wint-in-bool-context]
//   11 |     if (a * b || a << b || (a ? 2 : 3)) return ~done;
//      |                               ^
// help: add parentheses to show what is meant
// warn_operators.c:11:48: warning: '~' of a truth value is never zero [-Wbool-operation]
//   11 |     if (a * b || a << b || (a ? 2 : 3)) return ~done;
//      |                                                ^
// help: write '!' to negate it
//   11 +     if (a * b || a << b || (a ? 2 : 3)) return !done;
// warn_operators.c:12:20: warning: a truth value is 0 or 1, so its comparison with 2 is always false [-Wbool-compare]
//   12 |     return (a < b) == 2;
//      |                    ^^
// warn_operators.c:15:9: warning: the address of 'is_ready' is never null [-Waddress]
//   15 |     if (is_ready) return answer == "yes";
//      |         ^
// help: to call it, write 'is_ready()'
// warn_operators.c:15:33: warning: this compares the address of a string literal, not its characters [-Waddress]
//   15 |     if (is_ready) return answer == "yes";
//      |                                 ^^
// help: compare strings with 'strcmp'
// warn_operators.c:16:18: warning: this compares the addresses of two arrays, not their elements [-Warray-compare]
//   16 |     return table == other || answer > 0;
//      |                  ^^
// help: compare them with 'memcmp' or 'strcmp'
// warn_operators.c:16:37: warning: a pointer is ordered against zero [-Wextra]
//   16 |     return table == other || answer > 0;
//      |                                     ^
// warn_operators.c:18:74: warning: this is always true, since 'unsigned int' holds only 0 to 4294967295 [-Wtype-limits]
//   18 | int foregone(unsigned size, unsigned char byte, int flags) { return size >= 0 || byte == -1 || flags == flags || (flags & 4) == 3; }
//      |                                                                          ^^
// warn_operators.c:18:87: warning: this is always false, since 'unsigned char' holds only 0 to 255 [-Wtype-limits]
//   18 | int foregone(unsigned size, unsigned char byte, int flags) { return size >= 0 || byte == -1 || flags == flags || (flags & 4) == 3; }
//      |                                                                                       ^^
// warn_operators.c:18:102: warning: a value is compared with itself, which is always true [-Wtautological-compare]
//   18 | int foregone(unsigned size, unsigned char byte, int flags) { return size >= 0 || byte == -1 || flags == flags || (flags & 4) == 3; }
//      |                                                                                                      ^^
// warn_operators.c:18:126: warning: after '& 4', no value can equal 3 [-Wtautological-compare]
//   18 | int foregone(unsigned size, unsigned char byte, int flags) { return size >= 0 || byte == -1 || flags == flags || (flags & 4) == 3; }
//      |                                                                                                                              ^^
// warn_operators.c:19:55: warning: values of two different enumerations are compared [-Wenum-compare]
//   19 | enum colour mixed(enum colour colour) { return colour == SQUARE ? colour : RED; }
//      |                                                       ^^
// warn_operators.c:20:38: warning: a value of another enumeration is converted to 'enum colour' [-Wenum-conversion]
//   20 | enum colour converted(void) { return SQUARE; }
//      |                                      ^
// warn_operators.c:21:76: warning: this branch of '?:' becomes 'unsigned long', which treats a negative value as a huge one [-Wsign-compare]
//   21 | unsigned long branches(int c, int offset, unsigned long size) { return c ? offset : size; }
//      |                                                                            ^
// warn_operators.c:23:17: warning: 'i' is changed here and used again, and C gives the two no order [-Wsequence-point]
//   23 |     table[i] = i++;
//      |                 ^
// help: make the change a statement of its own
// warn_operators.c:24:8: warning: this object is changed here and used again, and C gives the two no order [-Wsequence-point]
//   24 |     *p = (*p)++;
//      |        ^
// help: make the change a statement of its own
// warn_operators.c:25:45: warning: a negative value is shifted left [-Wshift-negative-value]
//   25 |     return seen[letter] + table[i, 1] + (-1 << 2);
//      |                                             ^
// warn_operators.c:25:16: warning: this subscript is a 'char', which may be negative [-Wchar-subscripts]
//   25 |     return seen[letter] + table[i, 1] + (-1 << 2);
//      |                ^
// help: cast it to 'unsigned char'
// warn_operators.c:25:33: warning: the left side of this ',' has no effect [-Wunused-value]
//   25 |     return seen[letter] + table[i, 1] + (-1 << 2);
//      |                                 ^
// warn_operators.c:27:33: warning: an object of type 'float' is used as 'int' [-Wstrict-aliasing]
//   27 | int bits(float ratio) { return *(int *)&ratio; }
//      |                                 ^
// help: copy its bytes with 'memcpy', or use a union
// warn_operators.c:28:27: warning: 'int (*)(int)' is cast to 'long (*)(char *)', which is called in another way [-Wcast-function-type]
//   28 | void *cast(void) { return (long (*)(char *))take; }
//      |                           ^
// warn_operators.c:29:49: warning: this divides the size of the pointer 'int *', so it is not the length of an array [-Wsizeof-pointer-div]
//   29 | int lengths(int *values) { return sizeof values / sizeof values[0] + sizeof table / sizeof(short); }
//      |                                                 ^
// warn_operators.c:29:83: warning: the elements are 'int', not 'short', so this is not their number [-Wsizeof-array-div]
//   29 | int lengths(int *values) { return sizeof values / sizeof values[0] + sizeof table / sizeof(short); }
//      |                                                                                   ^
