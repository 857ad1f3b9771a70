// flags: -Wnonnull-compare
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int get(int), *kept;
void fail(void);
__attribute__((nonnull)) int checks(int *p) { return p ? *p : 0; }

int some_branches(int c) { int x; if (c) x = get(1); return x; }
int no_case(int c) { int x; switch (c) { case 1: x = 1; break; } return x; }
int one_case(int c) { int x; switch (c) { case 1: break; default: x = 1; } return x; }
int first_round(int *a, int n) { int sum; for (int i = 0; i < n; i++) sum += a[i]; return sum; }
int no_round(int n) { int last; for (int i = 0; i < n; i++) last = get(i); return last; }
int untouched(void) { struct { int x; } point; char text[8]; return point.x + strlen(text); }
int freed(int *p) { int *alias = p; free(p); return *alias; }
void freed_twice(int *p, int c) { if (c) free(p); free(p); }
int *moved(int *p) { int *larger = realloc(p, 64); p[0] = 1; return larger; }
int dangling(void) { int *p; { int x = 1; p = &x; } return *p; }
void leaks(void) { int x = 1; kept = &x; }
char *local(void) { char text[8] = "", *p = text; return p + 1; }
void not_heap(void) { char line[8], *block = malloc(8); free(line); free(block + 1); free(fopen("a", "r")); }
void *too_much(void) { int n = -1; return malloc(n); }
size_t null(void) { char *text = NULL; return strlen(text); }
int forever(int n) { return n * forever(n - 1); }
int surely(void) { int sum; for (int i = 0; i < 9; i++) sum += i; return sum; }
int half_set(void) { struct { int x, y; } point; point.x = 1; return point.x + point.y; }
void show(const int *);
void lends(void) { int x; show(&x); }

// Fine.
int punned(void) { union { int i; float f; } both; both.f = 1; return both.i; }
size_t measures(int n) { int (*rows)[n]; return sizeof *rows; }
int same_test(int c) { int x; if (c) x = get(1); get(2); return c ? x : 0; }
int flag(int c) { int x, found = 0; if (get(c)) { x = 1; found = 1; } if (!found) return 0; return x; }
int opposite(int a, int b) { int x; if (a < b) x = 1; else if (a >= b) x = 2; return x; }
int signs(int a) { int x; if (a == 0) x = 0; else if (a > 0) x = 1; else if (a < 0) x = 2; return x; }
int covered(int a) { int x; switch (a & 1) { case 0: x = 1; break; case 1: x = 2; } return x; }
int may_stop(int c) { int x; if (c) x = 1; else fail(); return x; }
int previous(int n) { int last, sum = 0; for (int i = 0; i < n; i++) { if (i) sum += last; last = i; } return sum; }
int runs(void) { int last; for (int i = 0; i < 3; i++) last = i; return last; }
int again(void) { int x, n = 0; retry: if (n++) return x; x = 1; goto retry; }
int cleans_up(int c) { int size; char *map = 0; if (c) goto out; size = 8; map = getenv("A"); out: return map ? size : 0; }
struct pair { int x, y; } copied(void) { struct pair pair; pair.x = 1; return pair; }
int scanned(void) { int x; return scanf("%d", &x) == 1 ? x : 0; }
int *grown(int *p) { int *larger = realloc(p, 64); if (!larger) free(p); return larger; }
void restores(void) { int x = 1, *old = kept; kept = &x; get(0); kept = old; }
int counts_down(int n) { return n ? counts_down(n - 1) : 0; }
int excused(void) {
    int x;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
    return x;
#pragma GCC diagnostic pop
}
int same_bound(int n) { int x, t = 0; if (n) x = get(1); for (int i = 0; i < n; i++) t += x; return t; }
int same_stored_bound(int *n) { int x, t = 0; if (*n) x = get(1); for (int i = 0; i < *n; i++) t += x; return t; }
int other_bound(int c, int n) { int x, t = 0; if (c) x = get(1); for (int i = 0; i < n; i++) t += x; return t; }

// Expected:
// warn_lifetimes.c:8:54: warning: 'p' is declared 'nonnull', so this test may be left out [-Wnonnull-compare]
//   8 | __attribute__((nonnull)) int checks(int *p) { return p ? *p : 0; }
//     |                                                      ^
// warn_lifetimes.c:10:61: warning: 'x' may be read before it is set [-Wmaybe-uninitialized]
//   10 | int some_branches(int c) { int x; if (c) x = get(1); return x; }
//      |                                                             ^
// warn_lifetimes.c:10:32: note: it is declared here
//   10 | int some_branches(int c) { int x; if (c) x = get(1); return x; }
//      |                                ^
// warn_lifetimes.c:10:39: note: that happens when this is false
//   10 | int some_branches(int c) { int x; if (c) x = get(1); return x; }
//      |                                       ^
// warn_lifetimes.c:11:73: warning: 'x' may be read before it is set [-Wmaybe-uninitialized]
//   11 | int no_case(int c) { int x; switch (c) { case 1: x = 1; break; } return x; }
//      |                                                                         ^
// warn_lifetimes.c:11:26: note: it is declared here
//   11 | int no_case(int c) { int x; switch (c) { case 1: x = 1; break; } return x; }
//      |                          ^
// warn_lifetimes.c:11:29: note: that happens when no case matches
//   11 | int no_case(int c) { int x; switch (c) { case 1: x = 1; break; } return x; }
//      |                             ^
// warn_lifetimes.c:12:83: warning: 'x' may be read before it is set [-Wmaybe-uninitialized]
//   12 | int one_case(int c) { int x; switch (c) { case 1: break; default: x = 1; } return x; }
//      |                                                                                   ^
// warn_lifetimes.c:12:27: note: it is declared here
//   12 | int one_case(int c) { int x; switch (c) { case 1: break; default: x = 1; } return x; }
//      |                           ^
// warn_lifetimes.c:12:43: note: that happens in this case
//   12 | int one_case(int c) { int x; switch (c) { case 1: break; default: x = 1; } return x; }
//      |                                           ^
// warn_lifetimes.c:13:75: warning: 'sum' may be read before it is set [-Wmaybe-uninitialized]
//   13 | int first_round(int *a, int n) { int sum; for (int i = 0; i < n; i++) sum += a[i]; return sum; }
//      |                                                                           ^
// warn_lifetimes.c:13:38: note: it is declared here
//   13 | int first_round(int *a, int n) { int sum; for (int i = 0; i < n; i++) sum += a[i]; return sum; }
//      |                                      ^^^
// warn_lifetimes.c:13:43: note: that happens in the first round of this loop
//   13 | int first_round(int *a, int n) { int sum; for (int i = 0; i < n; i++) sum += a[i]; return sum; }
//      |                                           ^
// warn_lifetimes.c:14:83: warning: 'last' may be read before it is set [-Wmaybe-uninitialized]
//   14 | int no_round(int n) { int last; for (int i = 0; i < n; i++) last = get(i); return last; }
//      |                                                                                   ^^^^
// warn_lifetimes.c:14:27: note: it is declared here
//   14 | int no_round(int n) { int last; for (int i = 0; i < n; i++) last = get(i); return last; }
//      |                           ^^^^
// warn_lifetimes.c:14:33: note: that happens when this loop does not run
//   14 | int no_round(int n) { int last; for (int i = 0; i < n; i++) last = get(i); return last; }
//      |                                 ^
// warn_lifetimes.c:15:74: warning: 'point' is read before it is set [-Wuninitialized]
//   15 | int untouched(void) { struct { int x; } point; char text[8]; return point.x + strlen(text); }
//      |                                                                          ^
// warn_lifetimes.c:15:41: note: it is declared here
//   15 | int untouched(void) { struct { int x; } point; char text[8]; return point.x + strlen(text); }
//      |                                         ^^^^^
// warn_lifetimes.c:15:86: warning: 'text' is read before it is set [-Wuninitialized]
//   15 | int untouched(void) { struct { int x; } point; char text[8]; return point.x + strlen(text); }
//      |                                                                                      ^^^^
// warn_lifetimes.c:15:53: note: it is declared here
//   15 | int untouched(void) { struct { int x; } point; char text[8]; return point.x + strlen(text); }
//      |                                                     ^^^^
// warn_lifetimes.c:16:54: warning: 'alias' is used after it is freed [-Wuse-after-free]
//   16 | int freed(int *p) { int *alias = p; free(p); return *alias; }
//      |                                                      ^^^^^
// warn_lifetimes.c:16:37: note: it is freed here
//   16 | int freed(int *p) { int *alias = p; free(p); return *alias; }
//      |                                     ^
// warn_lifetimes.c:17:56: warning: 'p' may be used after it is freed [-Wuse-after-free]
//   17 | void freed_twice(int *p, int c) { if (c) free(p); free(p); }
//      |                                                        ^
// warn_lifetimes.c:17:42: note: it is freed here
//   17 | void freed_twice(int *p, int c) { if (c) free(p); free(p); }
//      |                                          ^
// warn_lifetimes.c:17:39: note: that happens when this is true
//   17 | void freed_twice(int *p, int c) { if (c) free(p); free(p); }
//      |                                       ^
// warn_lifetimes.c:18:52: warning: 'p' may be used after 'realloc' has moved its block [-Wuse-after-free]
//   18 | int *moved(int *p) { int *larger = realloc(p, 64); p[0] = 1; return larger; }
//      |                                                    ^
// warn_lifetimes.c:18:36: note: use the result of this call instead
//   18 | int *moved(int *p) { int *larger = realloc(p, 64); p[0] = 1; return larger; }
//      |                                    ^
// warn_lifetimes.c:19:61: warning: 'p' is used after what it points to has ended [-Wdangling-pointer]
//   19 | int dangling(void) { int *p; { int x = 1; p = &x; } return *p; }
//      |                                                             ^
// warn_lifetimes.c:19:36: note: 'x' is declared here
//   19 | int dangling(void) { int *p; { int x = 1; p = &x; } return *p; }
//      |                                    ^
// warn_lifetimes.c:19:51: note: its block ends here
//   19 | int dangling(void) { int *p; { int x = 1; p = &x; } return *p; }
//      |                                                   ^
// warn_lifetimes.c:20:36: warning: this keeps the address of something that ends with the call [-Wdangling-pointer]
//   20 | void leaks(void) { int x = 1; kept = &x; }
//      |                                    ^
// warn_lifetimes.c:20:24: note: 'x' is declared here
//   20 | void leaks(void) { int x = 1; kept = &x; }
//      |                        ^
// warn_lifetimes.c:21:60: warning: this returns the address of something that ends with the call [-Wreturn-local-addr]
//   21 | char *local(void) { char text[8] = "", *p = text; return p + 1; }
//      |                                                            ^
// warn_lifetimes.c:21:26: note: 'text' is declared here
//   21 | char *local(void) { char text[8] = "", *p = text; return p + 1; }
//      |                          ^^^^
// help: make it 'static', allocate it with 'malloc', or let the caller pass it in
// warn_lifetimes.c:22:57: warning: 'free' is given something that is not on the heap [-Wfree-nonheap-object]
//   22 | void not_heap(void) { char line[8], *block = malloc(8); free(line); free(block + 1); free(fopen("a", "r")); }
//      |                                                         ^^^^
// warn_lifetimes.c:22:28: note: 'line' is declared here
//   22 | void not_heap(void) { char line[8], *block = malloc(8); free(line); free(block + 1); free(fopen("a", "r")); }
//      |                            ^^^^
// warn_lifetimes.c:22:69: warning: 'free' is given offset 1 of a block, not its start [-Wfree-nonheap-object]
//   22 | void not_heap(void) { char line[8], *block = malloc(8); free(line); free(block + 1); free(fopen("a", "r")); }
//      |                                                                     ^^^^
// warn_lifetimes.c:22:46: note: it is allocated here
//   22 | void not_heap(void) { char line[8], *block = malloc(8); free(line); free(block + 1); free(fopen("a", "r")); }
//      |                                              ^
// warn_lifetimes.c:22:86: warning: 'free' is given what only 'fclose' can take [-Wmismatched-dealloc]
//   22 | void not_heap(void) { char line[8], *block = malloc(8); free(line); free(block + 1); free(fopen("a", "r")); }
//      |                                                                                      ^^^^
// warn_lifetimes.c:22:91: note: it is allocated here
//   22 | void not_heap(void) { char line[8], *block = malloc(8); free(line); free(block + 1); free(fopen("a", "r")); }
//      |                                                                                           ^
// warn_lifetimes.c:23:43: warning: 'malloc' is asked for 18446744073709551615 bytes, which is too many [-Walloc-size-larger-than]
//   23 | void *too_much(void) { int n = -1; return malloc(n); }
//      |                                           ^^^^^^
// warn_lifetimes.c:24:47: warning: argument 1 is null, which this function does not allow [-Wnonnull]
//   24 | size_t null(void) { char *text = NULL; return strlen(text); }
//      |                                               ^
// warn_lifetimes.c:25:5: warning: 'forever' calls itself on every path [-Winfinite-recursion]
//   25 | int forever(int n) { return n * forever(n - 1); }
//      |     ^^^^^^^
// warn_lifetimes.c:25:33: note: it does so here
//   25 | int forever(int n) { return n * forever(n - 1); }
//      |                                 ^^^^^^^
// help: add a case that returns without the call
// warn_lifetimes.c:26:61: warning: 'sum' is read before it is set [-Wuninitialized]
//   26 | int surely(void) { int sum; for (int i = 0; i < 9; i++) sum += i; return sum; }
//      |                                                             ^
// warn_lifetimes.c:26:24: note: it is declared here
//   26 | int surely(void) { int sum; for (int i = 0; i < 9; i++) sum += i; return sum; }
//      |                        ^^^
// warn_lifetimes.c:26:29: note: that happens in the first round of this loop
//   26 | int surely(void) { int sum; for (int i = 0; i < 9; i++) sum += i; return sum; }
//      |                             ^
// warn_lifetimes.c:27:85: warning: this member of 'point' is read before it is set [-Wuninitialized]
//   27 | int half_set(void) { struct { int x, y; } point; point.x = 1; return point.x + point.y; }
//      |                                                                                     ^
// warn_lifetimes.c:29:33: warning: 'x' may be read before it is set [-Wmaybe-uninitialized]
//   29 | void lends(void) { int x; show(&x); }
//      |                                 ^
// warn_lifetimes.c:29:24: note: it is declared here
//   29 | void lends(void) { int x; show(&x); }
//      |                        ^
// warn_lifetimes.c:58:99: warning: 'x' may be read before it is set [-Wmaybe-uninitialized]
//   58 | int other_bound(int c, int n) { int x, t = 0; if (c) x = get(1); for (int i = 0; i < n; i++) t += x; return t; }
//      |                                                                                                   ^
// warn_lifetimes.c:58:37: note: it is declared here
//   58 | int other_bound(int c, int n) { int x, t = 0; if (c) x = get(1); for (int i = 0; i < n; i++) t += x; return t; }
//      |                                     ^
// warn_lifetimes.c:58:51: note: that happens when this is false
//   58 | int other_bound(int c, int n) { int x, t = 0; if (c) x = get(1); for (int i = 0; i < n; i++) t += x; return t; }
//      |                                                   ^
