// flags: -Wall -Wextra -fno-builtin-strcpy
#include <stdlib.h>
#include <string.h>

int get(int);
void keep(void *);

int runs_on(int c, int e) { switch (c) { case 1: if (e) return 3; case 2: return 4; } return 0; }
int from_itself(void) { int x = x + 1; return x; }
int fresh(void) { int *p = malloc(8); if (!p) abort(); return p[1]; }
void counted(void) { int *p = malloc(4); *p += 1; keep(p); }
void shifted(void) { char line[9] = "abc"; memcpy(line + 1, line, 4); keep(line); }
size_t no_room(void) { char word[3] = "yes"; return strlen(word); }
void cut(char *to, const char *from) { strncpy(to, from, strlen(from)); }
void unlimited(char *to, const char *from) { strncat(to, from, strlen(from)); }
void negative(int n) { if (n < 0) keep(malloc(n)); }
void dropped(int ready) { ready || get(1); }

// These are right.
void on_purpose(int ready) { (void)(ready || get(1)); }
int silenced(int c) { int x = x; if (c) x = get(1); return x; }
void *own_address(void) { void *p = &p; keep(p); int *q = malloc(sizeof *q); return q; }
int filled(void) { int *p = malloc(8); keep(p); return p[1]; }
int stored(void) { int *p = malloc(8); p[1] = 2; return p[1]; }
int in_turn(int n) { int *p = malloc(4), sum = 0; for (int i = 0; i < n; i++) { if (i) sum += *p; *p = i; } return sum; }
void apart(void) { char line[9] = "abc"; memcpy(line + 4, line, 4); memmove(line + 1, line, 4); keep(line); }
size_t mended(void) { char word[3] = "yes"; word[2] = 0; return strlen(word); }
void ended(char *to, const char *from) { strncpy(to, from, strlen(from)); to[strlen(from)] = 0; }
// The flag says that this function need not be the library's.
void another(void) { char small[2]; strcpy(small, "long"); keep(small); }

// Expected:
// warn_flow.c:8:50: warning: after this, the next case runs too [-Wimplicit-fallthrough]
//   8 | int runs_on(int c, int e) { switch (c) { case 1: if (e) return 3; case 2: return 4; } return 0; }
//     |                                                  ^
// warn_flow.c:8:67: note: the next case is here
//   8 | int runs_on(int c, int e) { switch (c) { case 1: if (e) return 3; case 2: return 4; } return 0; }
//     |                                                                   ^
// help: add 'break;', or the comment '/* fall through */' if it is meant
// warn_flow.c:9:33: warning: 'x' is read before it is set [-Wuninitialized]
//   9 | int from_itself(void) { int x = x + 1; return x; }
//     |                                 ^
// warn_flow.c:9:29: note: it is declared here
//   9 | int from_itself(void) { int x = x + 1; return x; }
//     |                             ^
// warn_flow.c:10:64: warning: this reads a block from 'malloc' before anything is written to it [-Wuninitialized]
//   10 | int fresh(void) { int *p = malloc(8); if (!p) abort(); return p[1]; }
//      |                                                                ^
// warn_flow.c:10:28: note: it is allocated here
//   10 | int fresh(void) { int *p = malloc(8); if (!p) abort(); return p[1]; }
//      |                            ^
// help: set it first, or use 'calloc', which gives zeros
// warn_flow.c:11:42: warning: this reads a block from 'malloc' before anything is written to it [-Wuninitialized]
//   11 | void counted(void) { int *p = malloc(4); *p += 1; keep(p); }
//      |                                          ^
// warn_flow.c:11:31: note: it is allocated here
//   11 | void counted(void) { int *p = malloc(4); *p += 1; keep(p); }
//      |                               ^
// help: set it first, or use 'calloc', which gives zeros
// warn_flow.c:12:44: warning: 'memcpy' copies 4 bytes between places that are 1 apart, which only 'memmove' can do [-Wrestrict]
//   12 | void shifted(void) { char line[9] = "abc"; memcpy(line + 1, line, 4); keep(line); }
//      |                                            ^^^^^^
// warn_flow.c:12:27: note: 'line' is declared here
//   12 | void shifted(void) { char line[9] = "abc"; memcpy(line + 1, line, 4); keep(line); }
//      |                           ^^^^
// warn_flow.c:13:53: warning: 'strlen' reads past the end of an array that has no room for a terminator [-Wstringop-overread]
//   13 | size_t no_room(void) { char word[3] = "yes"; return strlen(word); }
//      |                                                     ^^^^^^
// warn_flow.c:13:29: note: 'word' is declared here
//   13 | size_t no_room(void) { char word[3] = "yes"; return strlen(word); }
//      |                             ^^^^
// warn_flow.c:14:40: warning: 'strncpy' may leave this string without a terminator [-Wstringop-truncation]
//   14 | void cut(char *to, const char *from) { strncpy(to, from, strlen(from)); }
//      |                                        ^^^^^^^
// help: copy one byte less, and set the last byte to '\0'
// warn_flow.c:15:46: warning: 'strncat' is limited by the length of the source, and not by the room that is left [-Wstringop-overflow]
//   15 | void unlimited(char *to, const char *from) { strncat(to, from, strlen(from)); }
//      |                                              ^^^^^^^
// warn_flow.c:16:40: warning: 'malloc' is asked for 18446744071562067968...18446744073709551615 bytes, which is too many [-Walloc-size-larger-than]
//   16 | void negative(int n) { if (n < 0) keep(malloc(n)); }
//      |                                        ^^^^^^
// warn_flow.c:17:33: warning: the value of this expression is computed and not used [-Wunused-value]
//   17 | void dropped(int ready) { ready || get(1); }
//      |                                 ^
