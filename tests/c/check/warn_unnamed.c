// gcc's default warnings that have no name, and two attributes. Each line after "Fine" must get none.
#pragma GCC diagnostic warning "-Wformat"
#include <stdio.h>
#include <stdlib.h>
const char *translate(const char *) __attribute__((format_arg(1)));
void list(const char *, ...) __attribute__((sentinel));
void pair(const char *, ...) __attribute__((sentinel(1)));
enum colour { RED, GREEN, BLUE };
enum sign { MINUS = -2, PLUS = 1 };

extern int defined = 1;
int tentative[];
static struct point { int x; };
struct point braced = { { 1 } };
struct narrow { enum colour colour : 1; enum sign sign : 1; };
double tiny = 1e-999;
_Noreturn void returns(void) { return; }
_Noreturn void falls(int x) { if (x) exit(1); }
void follows(void *p) { (void)*p; }
void calls(void) { printf(translate("%d"), "x"); list("a", "b"); pair("a", 1, NULL); }
#undef __TIMESTAMP__

// Fine
extern int later[];
int completed[], completed[3], scalar = { 1 };
struct wide { enum colour colour : 2; enum sign sign : 2, : 0; } wide = { BLUE };
double zeros[] = { 0.0e-999, 0x0p-9999, .0, 00.f, 0e1, 0x0.0p0 };
_Noreturn void stops(int x) { if (x) exit(1); else abort(); }
_Noreturn void spins(void) { for (;;) {} }
_Noreturn void never(void) { __builtin_unreachable(); }
int measures(void *p) { return sizeof *p; }
void right(void) { printf(translate("%d"), 1); list("a", NULL); pair("a", NULL, 1); }
#undef __has_feature

// Expected:
// warn_unnamed.c:11:12: warning: 'defined' is 'extern', but its initializer defines it
//   11 | extern int defined = 1;
//      |            ^^^^^^^
// warn_unnamed.c:13:1: warning: this declares only a type, so its storage class or qualifier does nothing
//   13 | static struct point { int x; };
//      | ^
// warn_unnamed.c:14:25: warning: a value of type 'int' needs no braces
//   14 | struct point braced = { { 1 } };
//      |                         ^
// warn_unnamed.c:15:29: warning: this bit-field is too narrow for 'BLUE'
//   15 | struct narrow { enum colour colour : 1; enum sign sign : 1; };
//      |                             ^
// warn_unnamed.c:15:51: warning: this bit-field is too narrow for 'MINUS'
//   15 | struct narrow { enum colour colour : 1; enum sign sign : 1; };
//      |                                                   ^
// warn_unnamed.c:16:15: warning: floating constant is too small for 'double', and becomes zero [-Woverflow]
//   16 | double tiny = 1e-999;
//      |               ^^^^^^
// warn_unnamed.c:17:32: warning: a 'noreturn' function has a 'return' statement
//   17 | _Noreturn void returns(void) { return; }
//      |                                ^^^^^^
// warn_unnamed.c:18:47: warning: 'falls' is 'noreturn', but can reach its end
//   18 | _Noreturn void falls(int x) { if (x) exit(1); }
//      |                                               ^
// warn_unnamed.c:19:31: warning: this follows a pointer to 'void', which leads to no value
//   19 | void follows(void *p) { (void)*p; }
//      |                               ^
// warn_unnamed.c:21:8: warning: '__TIMESTAMP__' is built in, and is undefined here [-Wbuiltin-macro-redefined]
//   21 | #undef __TIMESTAMP__
//      |        ^^^^^^^^^^^^^
// warn_unnamed.c:20:44: warning: '%d' expects 'int', but this argument is 'char *' [-Wformat]
//   20 | void calls(void) { printf(translate("%d"), "x"); list("a", "b"); pair("a", 1, NULL); }
//      |                                            ^
// help: the conversion that fits is '%s'
//   20 + void calls(void) { printf(translate("%s"), "x"); list("a", "b"); pair("a", 1, NULL); }
// warn_unnamed.c:20:60: warning: this list of arguments does not end with a null pointer [-Wformat]
//   20 | void calls(void) { printf(translate("%d"), "x"); list("a", "b"); pair("a", 1, NULL); }
//      |                                                            ^
// help: end it with '(char *)NULL'
// warn_unnamed.c:20:76: warning: this list of arguments does not end with a null pointer [-Wformat]
//   20 | void calls(void) { printf(translate("%d"), "x"); list("a", "b"); pair("a", 1, NULL); }
//      |                                                                            ^
// help: end it with '(char *)NULL'
// warn_unnamed.c:12:5: warning: 'tentative' has no length, and so gets one element
//   12 | int tentative[];
//      |     ^^^^^^^^^
