// flags: -Wall -Wextra -Wformat=2
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct account { long number; char owner[20]; };
int corner(int **cells), numbers[8];

void sizes(struct account *account, char *copy) {
    static char name[8];
    memset(account, 0, sizeof account);
    strncpy(copy, name, sizeof name);
    memset(numbers, sizeof numbers, 0);
    memset(numbers, 0, 8);
    sprintf(copy, "%s!", copy);
}
double absolute(double x, long big, unsigned size, int n) { return abs(x) + abs(big) + abs(size) + fabs(n); }
void *caller(void) { return __builtin_return_address(1); }
void formats(char *text, int count, int *answer, const int *limit, struct account *account, struct tm *time) {
    printf(text);
    printf(text, count);
    printf("%d letters, %5d\n", strlen(text), 1.5);
    printf("%zu %d\n", count, &count);
    printf("100%");
    printf("%#d %s\n", count);
    printf("");
    printf("a\0b", count);
    scanf("%d %d %d", count, &answer, limit);
    scanf("%ld", account->number);
    strftime(text, 9, "%y", time);
}
int grid(void) { int cells[2][3] = {{0}}; return corner(cells); }

// Fine.
void fine(char *text, int count, char **list, struct account *account) {
    static const char format[] = "%d";
    printf(count ? "%d" : "none %d", count);
    printf(format, count);
    printf("%2$*1$d%% %m\n", count, count);
    scanf("%*d %9[^]%] %ms", text, list);
    memcpy(list, list + 1, sizeof *list);
    memset(account, 0, sizeof *account);
}

// Expected:
// warn_calls.c:13:24: warning: this is the size of the pointer 'struct account *', not of what it points to [-Wsizeof-pointer-memaccess]
//   13 |     memset(account, 0, sizeof account);
//      |                        ^^^^^^
// help: write '*' to measure what it points to
//   13 +     memset(account, 0, sizeof *account);
// warn_calls.c:14:25: warning: this is the size of the source, not of the destination [-Wsizeof-pointer-memaccess]
//   14 |     strncpy(copy, name, sizeof name);
//      |                         ^^^^^^
// warn_calls.c:15:5: warning: this 'memset' sets no bytes [-Wmemset-transposed-args]
//   15 |     memset(numbers, sizeof numbers, 0);
//      |     ^
// help: the value comes second, and the size last
// warn_calls.c:16:24: warning: 8 is the number of elements, but 'memset' counts bytes, and each element has 4 [-Wmemset-elt-size]
//   16 |     memset(numbers, 0, 8);
//      |                        ^
// warn_calls.c:17:26: warning: this argument is also the destination, and the two must not overlap [-Wrestrict]
//   17 |     sprintf(copy, "%s!", copy);
//      |                          ^
// warn_calls.c:19:68: warning: 'abs' is given 'double', and drops its fraction [-Wabsolute-value]
//   19 | double absolute(double x, long big, unsigned size, int n) { return abs(x) + abs(big) + abs(size) + fabs(n); }
//      |                                                                    ^^^
// help: use 'fabs'
//   19 + double absolute(double x, long big, unsigned size, int n) { return fabs(x) + abs(big) + abs(size) + fabs(n); }
// warn_calls.c:19:77: warning: 'abs' is given 'long', and may cut it short [-Wabsolute-value]
//   19 | double absolute(double x, long big, unsigned size, int n) { return abs(x) + abs(big) + abs(size) + fabs(n); }
//      |                                                                             ^^^
// help: use 'llabs'
//   19 + double absolute(double x, long big, unsigned size, int n) { return abs(x) + llabs(big) + abs(size) + fabs(n); }
// warn_calls.c:19:88: warning: an unsigned value is never negative, so it is its own absolute value [-Wabsolute-value]
//   19 | double absolute(double x, long big, unsigned size, int n) { return abs(x) + abs(big) + abs(size) + fabs(n); }
//      |                                                                                        ^
// warn_calls.c:19:100: warning: 'fabs' is given 'int', and makes it a floating-point number [-Wabsolute-value]
//   19 | double absolute(double x, long big, unsigned size, int n) { return abs(x) + abs(big) + abs(size) + fabs(n); }
//      |                                                                                                    ^^^^
// help: use 'abs'
//   19 + double absolute(double x, long big, unsigned size, int n) { return abs(x) + abs(big) + abs(size) + abs(n); }
// warn_calls.c:20:29: warning: a caller's frame cannot be found reliably [-Wframe-address]
//   20 | void *caller(void) { return __builtin_return_address(1); }
//      |                             ^
// warn_calls.c:22:12: warning: this format is not a literal, so a '%' in it would take an argument that is not there [-Wformat-security]
//   22 |     printf(text);
//      |            ^
// help: give it as the argument of "%s"
//   22 +     printf("%s", text);
// warn_calls.c:23:12: warning: this format is not a literal, so its arguments cannot be checked [-Wformat-nonliteral]
//   23 |     printf(text, count);
//      |            ^
// warn_calls.c:24:33: warning: '%d' expects 'int', but this argument is 'unsigned long' [-Wformat]
//   24 |     printf("%d letters, %5d\n", strlen(text), 1.5);
//      |                                 ^
// help: the conversion that fits is '%zu'
//   24 +     printf("%zu letters, %5d\n", strlen(text), 1.5);
// warn_calls.c:24:47: warning: '%5d' expects 'int', but this argument is 'double' [-Wformat]
//   24 |     printf("%d letters, %5d\n", strlen(text), 1.5);
//      |                                               ^
// help: the conversion that fits is '%5f'
//   24 +     printf("%d letters, %5f\n", strlen(text), 1.5);
// warn_calls.c:25:24: warning: '%zu' expects 'size_t', but this argument is 'int' [-Wformat]
//   25 |     printf("%zu %d\n", count, &count);
//      |                        ^
// help: the conversion that fits is '%d'
//   25 +     printf("%d %d\n", count, &count);
// warn_calls.c:25:31: warning: '%d' expects 'int', but this argument is 'int *' [-Wformat]
//   25 |     printf("%zu %d\n", count, &count);
//      |                               ^
// help: remove the '&' to give the value
//   25 +     printf("%zu %d\n", count, count);
// warn_calls.c:26:16: warning: '%' is not a conversion [-Wformat]
//   26 |     printf("100%");
//      |                ^
// help: a percent sign is written '%%'
// warn_calls.c:27:13: warning: the flag '#' has no effect in '%#d' [-Wformat]
//   27 |     printf("%#d %s\n", count);
//      |             ^^^
// warn_calls.c:27:17: warning: there is no argument for '%s' [-Wformat]
//   27 |     printf("%#d %s\n", count);
//      |                 ^^
// warn_calls.c:28:12: warning: this format is empty [-Wformat-zero-length]
//   28 |     printf("");
//      |            ^
// warn_calls.c:29:12: warning: this format has a '\0' before its end [-Wformat-contains-nul]
//   29 |     printf("a\0b", count);
//      |            ^
// warn_calls.c:29:20: warning: the format has no conversion for this argument [-Wformat-extra-args]
//   29 |     printf("a\0b", count);
//      |                    ^
// warn_calls.c:30:23: warning: '%d' expects 'int *', but this argument is 'int' [-Wformat]
//   30 |     scanf("%d %d %d", count, &answer, limit);
//      |                       ^
// help: write '&' before it to give its address
//   30 +     scanf("%d %d %d", &count, &answer, limit);
// warn_calls.c:30:30: warning: '%d' expects 'int *', but this argument is 'int **' [-Wformat]
//   30 |     scanf("%d %d %d", count, &answer, limit);
//      |                              ^
// help: remove the '&', since what follows it is an address already
//   30 +     scanf("%d %d %d", count, answer, limit);
// warn_calls.c:30:39: warning: '%d' would write to a constant [-Wformat]
//   30 |     scanf("%d %d %d", count, &answer, limit);
//      |                                       ^
// warn_calls.c:31:25: warning: '%ld' expects 'long *', but this argument is 'long' [-Wformat]
//   31 |     scanf("%ld", account->number);
//      |                         ^
// help: write '&' before it to give its address
//   31 +     scanf("%ld", &account->number);
// warn_calls.c:32:23: warning: '%y' may give only two digits of the year [-Wformat-y2k]
//   32 |     strftime(text, 9, "%y", time);
//      |                       ^
// warn_calls.c:34:57: warning: passing 'int (*)[3]' for 'int **' in argument 1 of 'corner' mixes incompatible pointer types [-Wincompatible-pointer-types]
//   34 | int grid(void) { int cells[2][3] = {{0}}; return corner(cells); }
//      |                                                         ^
// help: a 2-D array holds rows, not pointers; declare what takes it as 'int (*rows)[3]'
