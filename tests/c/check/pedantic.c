// flags: -std=gnu11 -pedantic
// What only GNU C allows.
;
struct Packet { int length; char data[]; };
struct Outer { struct Packet packet; };
struct Empty {};
struct Stray { int x;; };
union Number { int whole; };
enum Later *early;
struct Packet packets[2], filled = {1, {2}};
int none[0];
static int unsized[];
typedef void Action(void);
const Action qualified;
_Complex int gaussian;
int copied[] = (int[]){1};
struct Stray colon = {x: 1};
int ranged[] = {[0 ... 1] = 1, [2] 2};
enum { WRAPPED = 2147483647 + 1, FOLDED = (int)(1.5 + 1) };
void nothing(void);

void expressions(int n, void *data, Action *action, _Complex double z, struct Stray stray) {
    struct { int (*rows)[n]; } modified;
    void nested(void) {}
    z++;
    z = ~z + 1.0i;
    data = action;
    action = (Action *)data;
    stray = (struct Stray)stray;
    (union Number)n;
    data++;
    n = data < 0;
    n = action < action;
    n = data == action;
    n = n ?: 1;
    n ? nothing() : 1;
    data = n ? data : action;
    n = sizeof(void) + _Alignof n;
    n = ({ 1; });
here:
    goto *&&here;
    return nothing();
}

// Expected:
// pedantic.c:3:1: warning: ISO C forbids an extra ';' outside a function [-Wpedantic]
//   3 | ;
//     | ^
// pedantic.c:5:30: warning: ISO C forbids a member that is a struct with a flexible array member [-Wpedantic]
//   5 | struct Outer { struct Packet packet; };
//     |                              ^
// pedantic.c:6:15: warning: ISO C forbids a struct or union with no named member [-Wpedantic]
//   6 | struct Empty {};
//     |               ^
// pedantic.c:7:22: warning: ISO C forbids an extra ';' among members [-Wpedantic]
//   7 | struct Stray { int x;; };
//     |                      ^
// pedantic.c:9:6: warning: ISO C forbids using an enum before its definition [-Wpedantic]
//   9 | enum Later *early;
//     |      ^^^^^
// pedantic.c:10:22: warning: ISO C forbids arrays of structs that have a flexible array member [-Wpedantic]
//   10 | struct Packet packets[2], filled = {1, {2}};
//      |                      ^
// pedantic.c:10:40: warning: ISO C forbids initializing a flexible array member [-Wpedantic]
//   10 | struct Packet packets[2], filled = {1, {2}};
//      |                                        ^
// pedantic.c:11:10: warning: ISO C forbids arrays of length zero [-Wpedantic]
//   11 | int none[0];
//      |          ^
// pedantic.c:14:1: warning: ISO C forbids qualified function types [-Wpedantic]
//   14 | const Action qualified;
//      | ^
// pedantic.c:15:1: warning: ISO C allows '_Complex' only with a floating type [-Wpedantic]
//   15 | _Complex int gaussian;
//      | ^
// pedantic.c:16:16: warning: ISO C forbids initializing an array with a compound literal [-Wpedantic]
//   16 | int copied[] = (int[]){1};
//      |                ^
// pedantic.c:17:23: warning: ISO C forbids designating a member with ':' [-Wpedantic]
//   17 | struct Stray colon = {x: 1};
//      |                       ^
// pedantic.c:18:20: warning: ISO C forbids ranges [-Wpedantic]
//   18 | int ranged[] = {[0 ... 1] = 1, [2] 2};
//      |                    ^
// pedantic.c:18:32: warning: ISO C forbids a designator without '=' [-Wpedantic]
//   18 | int ranged[] = {[0 ... 1] = 1, [2] 2};
//      |                                ^
// pedantic.c:19:29: warning: the result 2147483648 overflows 'int' [-Woverflow]
//   19 | enum { WRAPPED = 2147483647 + 1, FOLDED = (int)(1.5 + 1) };
//      |                             ^
// pedantic.c:19:29: warning: overflow in a constant expression [-Wpedantic]
//   19 | enum { WRAPPED = 2147483647 + 1, FOLDED = (int)(1.5 + 1) };
//      |                             ^
// pedantic.c:19:43: warning: the value of an enumerator is not an integer constant expression [-Wpedantic]
//   19 | enum { WRAPPED = 2147483647 + 1, FOLDED = (int)(1.5 + 1) };
//      |                                           ^
// pedantic.c:23:20: warning: ISO C forbids members of variably modified types [-Wpedantic]
//   23 |     struct { int (*rows)[n]; } modified;
//      |                    ^
// pedantic.c:24:10: warning: ISO C forbids nested functions [-Wpedantic]
//   24 |     void nested(void) {}
//      |          ^^^^^^
// pedantic.c:25:6: warning: ISO C forbids '++' and '--' on a complex number [-Wpedantic]
//   25 |     z++;
//      |      ^
// pedantic.c:26:9: warning: ISO C forbids '~' on a complex number [-Wpedantic]
//   26 |     z = ~z + 1.0i;
//      |         ^
// pedantic.c:26:14: warning: imaginary constants are a GNU extension [-Wpedantic]
//   26 |     z = ~z + 1.0i;
//      |              ^
// pedantic.c:27:12: warning: ISO C forbids conversions between pointers to functions and 'void *' [-Wpedantic]
//   27 |     data = action;
//      |            ^
// pedantic.c:28:14: warning: ISO C forbids conversions between pointers to functions and to objects [-Wpedantic]
//   28 |     action = (Action *)data;
//      |              ^
// pedantic.c:29:13: warning: ISO C forbids casts to struct and union types [-Wpedantic]
//   29 |     stray = (struct Stray)stray;
//      |             ^
// pedantic.c:30:5: warning: ISO C forbids casts to union types [-Wpedantic]
//   30 |     (union Number)n;
//      |     ^
// pedantic.c:30:5: warning: the value of this expression is computed and not used [-Wunused-value]
//   30 |     (union Number)n;
//      |     ^
// pedantic.c:31:9: warning: ISO C forbids arithmetic on pointers to 'void' and to functions [-Wpedantic]
//   31 |     data++;
//      |         ^
// pedantic.c:32:14: warning: ordered comparison of a pointer with zero [-Wpedantic]
//   32 |     n = data < 0;
//      |              ^
// pedantic.c:33:16: warning: ISO C forbids ordered comparisons of pointers to functions [-Wpedantic]
//   33 |     n = action < action;
//      |                ^
// pedantic.c:33:16: warning: a value is compared with itself, which is always false [-Wtautological-compare]
//   33 |     n = action < action;
//      |                ^
// pedantic.c:34:14: warning: ISO C forbids comparing 'void *' with a pointer to a function [-Wpedantic]
//   34 |     n = data == action;
//      |              ^
// pedantic.c:35:11: warning: ISO C forbids leaving out the middle of '?:' [-Wpedantic]
//   35 |     n = n ?: 1;
//      |           ^
// pedantic.c:36:7: warning: ISO C forbids '?:' with only one 'void' branch [-Wpedantic]
//   36 |     n ? nothing() : 1;
//      |       ^
// pedantic.c:37:14: warning: ISO C forbids '?:' between 'void *' and a pointer to a function [-Wpedantic]
//   37 |     data = n ? data : action;
//      |              ^
// pedantic.c:38:9: warning: ISO C forbids 'sizeof' of 'void' and of functions [-Wpedantic]
//   38 |     n = sizeof(void) + _Alignof n;
//      |         ^
// pedantic.c:38:24: warning: ISO C forbids asking for the alignment of an expression [-Wpedantic]
//   38 |     n = sizeof(void) + _Alignof n;
//      |                        ^
// pedantic.c:39:10: warning: ISO C forbids statement expressions [-Wpedantic]
//   39 |     n = ({ 1; });
//      |          ^
// pedantic.c:41:11: warning: ISO C forbids taking the address of a label [-Wpedantic]
//   41 |     goto *&&here;
//      |           ^
// pedantic.c:41:5: warning: ISO C forbids 'goto *' [-Wpedantic]
//   41 |     goto *&&here;
//      |     ^
// pedantic.c:42:5: warning: ISO C forbids returning an expression from a 'void' function [-Wpedantic]
//   42 |     return nothing();
//      |     ^^^^^^
// pedantic.c:12:12: warning: a 'static' array needs a length [-Wpedantic]
//   12 | static int unsized[];
//      |            ^^^^^^^
// pedantic.c:12:12: warning: 'unsized' has no length, and so gets one element
//   12 | static int unsized[];
//      |            ^^^^^^^
