// flags: -std=gnu89 -pedantic
/* What later standards brought. */
int binary = 0b1;
int empty[1] = {};
int designated[1] = {[0] = 1};
struct Outer { struct { int x; }; };
enum Fixed : int { ONE };
enum { LARGE = 1L << 40 };
typedef int Number;
typedef int Number;
_Static_assert(1);
void unnamed(int) {}

void statements(int n) {
    int varying[n];
    n = (int){1} + _Generic(n, int: 1);
    for (int i;;) {}
last:
}

// Expected:
// pedantic_c89.c:3:14: warning: ISO C has no binary constants before C23 [-Wpedantic]
//   3 | int binary = 0b1;
//     |              ^
// pedantic_c89.c:4:16: warning: ISO C has no empty initializers before C23 [-Wpedantic]
//   4 | int empty[1] = {};
//     |                ^
// pedantic_c89.c:5:22: warning: ISO C has no designators before C99 [-Wpedantic]
//   5 | int designated[1] = {[0] = 1};
//     |                      ^
// pedantic_c89.c:6:16: warning: ISO C has no anonymous structs and unions before C11 [-Wpedantic]
//   6 | struct Outer { struct { int x; }; };
//     |                ^
// pedantic_c89.c:7:1: warning: ISO C has no enums with a fixed type before C23 [-Wpedantic]
//   7 | enum Fixed : int { ONE };
//     | ^
// pedantic_c89.c:8:8: warning: ISO C has no enumerators outside the range of 'int' before C23 [-Wpedantic]
//   8 | enum { LARGE = 1L << 40 };
//     |        ^^^^^
// pedantic_c89.c:10:13: warning: ISO C has no repeated typedefs before C11 [-Wpedantic]
//   10 | typedef int Number;
//      |             ^^^^^^
// pedantic_c89.c:11:1: warning: ISO C has no static assertions without a message before C23 [-Wpedantic]
//   11 | _Static_assert(1);
//      | ^
// pedantic_c89.c:12:17: warning: ISO C has no unnamed parameters in definitions before C23 [-Wpedantic]
//   12 | void unnamed(int) {}
//      |                 ^
// pedantic_c89.c:15:17: warning: ISO C has no variable-length arrays before C99 [-Wpedantic]
//   15 |     int varying[n];
//      |                 ^
// pedantic_c89.c:16:9: warning: ISO C has no compound literals before C99 [-Wpedantic]
//   16 |     n = (int){1} + _Generic(n, int: 1);
//      |         ^
// pedantic_c89.c:16:29: warning: ISO C has no '_Generic' before C11 [-Wpedantic]
//   16 |     n = (int){1} + _Generic(n, int: 1);
//      |                             ^
// pedantic_c89.c:17:10: error: a declaration in a 'for' needs C99 or later
//   17 |     for (int i;;) {}
//      |          ^
// pedantic_c89.c:19:1: warning: ISO C has no labels without a statement before C23 [-Wpedantic]
//   19 | }
//      | ^
