// The warnings that need no flag. Each line after a "Fine" must get none.
#include <stdarg.h>
#include <stdatomic.h>

#pragma GCC diagnostic ignored "-Wpurple-elephants"
#define __FILE__ "other.c"

struct __attribute__((packed)) header { char kind; int size; };
struct point { int x, y; };
int next(void);
__attribute__((constructor(5))) void early(void) {}

long constants(int x) {
    char small = -200;
    return (x << 40) + (x >> -1) + (7 << 30) + 100000 * 100000 + small;
}
int is_empty(char *text) { return text == '\0'; }
int *size_in(struct header *header) { return &header->size; }
unsigned long bytes(int values[10]) { return sizeof values; }
int load(int *shared) { return __atomic_load_n(shared, __ATOMIC_RELEASE); }
void twice(void) { struct point point = {.x = next(), .x = 2}; }
void list(int first, int second, ...) { va_list rest; va_start(rest, first); va_end(rest); }
void choose(int a, int b, unsigned char byte) {
    switch (a == b) { case 2: break; }
    switch (byte) { case 300: break; }
    switch (a) { next(); case 0: break; }
}
int round(int x), huge = 1e20;
void *row(const int (*rows)[2]) { return rows; }

// Fine.
struct { enum { ONE } tag : 4; } tagged = {ONE};
long fine(int x, char *text) { return (1 << 31) + (sizeof x > 4 ? x << 40 : 0) + (text == 0) + 100000L * 100000; }
char all_ones = 255, *kind_in(struct header *header);
void fine_switch(int a) { switch (a) { int later; case 0: later = 1; } switch (a > 0) { case 0: case 1: break; } }

// Expected:
// warn_default.c:5:1: warning: this pragma names a warning that does not exist [-Wpragmas]
//   5 | #pragma GCC diagnostic ignored "-Wpurple-elephants"
//     | ^
// warn_default.c:6:9: warning: '__FILE__' redefined [-Wbuiltin-macro-redefined]
//   6 | #define __FILE__ "other.c"
//     |         ^^^^^^^^
// warn_default.c:11:38: warning: priorities up to 100 are reserved for the C library [-Wprio-ctor-dtor]
//   11 | __attribute__((constructor(5))) void early(void) {}
//      |                                      ^
// warn_default.c:14:18: warning: -200 does not fit in 'char', and becomes 56 [-Woverflow]
//   14 |     char small = -200;
//      |                  ^
// warn_default.c:15:15: warning: a shift by 40 is too far for 'int', which has 32 bits [-Wshift-count-overflow]
//   15 |     return (x << 40) + (x >> -1) + (7 << 30) + 100000 * 100000 + small;
//      |               ^
// warn_default.c:15:27: warning: the count of this shift is -1, which is negative [-Wshift-count-negative]
//   15 |     return (x << 40) + (x >> -1) + (7 << 30) + 100000 * 100000 + small;
//      |                           ^
// warn_default.c:15:39: warning: 7 << 30 needs 33 bits, but 'int' has 32 [-Wshift-overflow]
//   15 |     return (x << 40) + (x >> -1) + (7 << 30) + 100000 * 100000 + small;
//      |                                       ^
// warn_default.c:15:55: warning: the result 10000000000 overflows 'int' [-Woverflow]
//   15 |     return (x << 40) + (x >> -1) + (7 << 30) + 100000 * 100000 + small;
//      |                                                       ^
// warn_default.c:17:43: warning: a pointer is compared with a character [-Wpointer-compare]
//   17 | int is_empty(char *text) { return text == '\0'; }
//      |                                           ^
// help: write '*' before the pointer to test the character, or compare with NULL
// warn_default.c:18:46: warning: this member is packed, so its address may not be a multiple of 4 [-Waddress-of-packed-member]
//   18 | int *size_in(struct header *header) { return &header->size; }
//      |                                              ^
// warn_default.c:19:53: warning: 'values' is a parameter, so this is the size of 'int *', not of an array [-Wsizeof-array-argument]
//   19 | unsigned long bytes(int values[10]) { return sizeof values; }
//      |                                                     ^
// warn_default.c:19:25: note: it is declared here
//   19 | unsigned long bytes(int values[10]) { return sizeof values; }
//      |                         ^^^^^^
// help: pass the length as another parameter
// warn_default.c:20:32: warning: this operation cannot have this memory order [-Winvalid-memory-model]
//   20 | int load(int *shared) { return __atomic_load_n(shared, __ATOMIC_RELEASE); }
//      |                                ^
// warn_default.c:21:47: warning: a later initializer overrides this one, so its effects never happen [-Woverride-init-side-effects]
//   21 | void twice(void) { struct point point = {.x = next(), .x = 2}; }
//      |                                               ^
// warn_default.c:22:70: warning: 'va_start' needs the last parameter that has a name [-Wvarargs]
//   22 | void list(int first, int second, ...) { va_list rest; va_start(rest, first); va_end(rest); }
//      |                                                                      ^
// warn_default.c:24:5: warning: this 'switch' is on a truth value, which is only 0 or 1 [-Wswitch-bool]
//   24 |     switch (a == b) { case 2: break; }
//      |     ^^^^^^
// warn_default.c:25:21: warning: this case cannot match, since 'unsigned char' holds only 0 to 255 [-Wswitch-outside-range]
//   25 |     switch (byte) { case 300: break; }
//      |                     ^
// warn_default.c:26:18: warning: this never runs, since it comes before the first case [-Wswitch-unreachable]
//   26 |     switch (a) { next(); case 0: break; }
//      |                  ^
// warn_default.c:28:5: warning: 'round' is also the name of the C library's 'double (double)' [-Wbuiltin-declaration-mismatch]
//   28 | int round(int x), huge = 1e20;
//      |     ^^^^^
// warn_default.c:28:26: warning: 1e20 does not fit in 'int' [-Woverflow]
//   28 | int round(int x), huge = 1e20;
//      |                          ^
// warn_default.c:29:42: warning: returning 'const int (*)[2]' from a function whose result is 'void *' discards 'const' [-Wdiscarded-array-qualifiers]
//   29 | void *row(const int (*rows)[2]) { return rows; }
//      |                                          ^
