// Storage classes, linkage, and declarations that disagree.
inline int number;
int names(a, b);
int;
auto int outside;
static extern int both;
int char twice;
short double odd;
static untyped;
_Alignas(8) typedef int Aligned;
_Alignas(1) int lowered;
_Alignas(3) int uneven;
restrict int restricted;
_Atomic(int[2]) atomic_array;
_Atomic(const int) atomic_const;
_BitInt(0) none;
_BitInt(200) wide;

int kind; void kind(void);
int type; long type;
int public; static int public;
static int private; int private;
int defined = 1; int defined = 2;
static int hidden;

struct Opaque;
struct Opaque incomplete;
struct Opaque initialized = {1};
typedef int Number = 1;
char enormous[1L << 32];
static void missing(void);

void locals(int n) {
    int same, same;
    int local; extern int local;
    static void function(void);
    extern int given = 1;
    _Thread_local int own;
    static int variable[n];
    extern int (*modified)[n];
    int unsized[];
    int hidden;
    { extern int hidden; }
    auto void announced(void);
    missing();
}

// Expected:
// declarations.c:2:12: warning: only a function can be 'inline' or '_Noreturn'
//   2 | inline int number;
//     |            ^^^^^^
// declarations.c:3:5: warning: the parameters in this declaration have names but no types
//   3 | int names(a, b);
//     |     ^^^^^
// declarations.c:4:1: warning: this declaration declares nothing
//   4 | int;
//     | ^
// declarations.c:5:10: error: a variable outside a function cannot be 'auto'
//   5 | auto int outside;
//     |          ^^^^^^^
// declarations.c:6:8: error: a declaration can have only one storage class
//   6 | static extern int both;
//     |        ^
// declarations.c:7:5: error: this declaration already has a type
//   7 | int char twice;
//     |     ^
// declarations.c:8:1: error: these type specifiers do not go together
//   8 | short double odd;
//     | ^
// declarations.c:9:1: warning: the type is missing, and defaults to 'int' [-Wimplicit-int]
//   9 | static untyped;
//     | ^
// declarations.c:10:1: error: '_Alignas' applies only to members and to variables that are not 'register'
//   10 | _Alignas(8) typedef int Aligned;
//      | ^
// declarations.c:11:1: error: '_Alignas' cannot lower an alignment
//   11 | _Alignas(1) int lowered;
//      | ^
// declarations.c:12:10: error: an alignment must be a power of two up to 268435456, not 3
//   12 | _Alignas(3) int uneven;
//      |          ^
// declarations.c:13:1: error: 'restrict' needs a pointer to an object, not 'int'
//   13 | restrict int restricted;
//      | ^
// declarations.c:14:1: error: 'int[2]' cannot be '_Atomic'
//   14 | _Atomic(int[2]) atomic_array;
//      | ^
// declarations.c:15:1: error: '_Atomic()' cannot be applied to the qualified type 'const int'
//   15 | _Atomic(const int) atomic_const;
//      | ^
// declarations.c:16:9: error: the width of a '_BitInt' must be positive
//   16 | _BitInt(0) none;
//      |         ^
// declarations.c:17:9: error: a '_BitInt' wider than 128 bits is not supported
//   17 | _BitInt(200) wide;
//      |         ^
// declarations.c:19:16: error: 'kind' is declared again as a different kind of thing
//   19 | int kind; void kind(void);
//      |                ^^^^
// declarations.c:19:5: note: the earlier declaration is here
//   19 | int kind; void kind(void);
//      |     ^^^^
// declarations.c:20:16: error: 'type' is declared as 'long', but was 'int'
//   20 | int type; long type;
//      |                ^^^^
// declarations.c:20:5: note: the earlier declaration is here
//   20 | int type; long type;
//      |     ^^^^
// declarations.c:21:24: error: 'public' is declared 'static', but was not before
//   21 | int public; static int public;
//      |                        ^^^^^^
// declarations.c:21:5: note: the earlier declaration is here
//   21 | int public; static int public;
//      |     ^^^^^^
// declarations.c:22:25: error: 'private' was declared 'static' before
//   22 | static int private; int private;
//      |                         ^^^^^^^
// declarations.c:22:12: note: the earlier declaration is here
//   22 | static int private; int private;
//      |            ^^^^^^^
// declarations.c:23:22: error: 'defined' is already defined
//   23 | int defined = 1; int defined = 2;
//      |                      ^^^^^^^
// declarations.c:23:5: note: the earlier declaration is here
//   23 | int defined = 1; int defined = 2;
//      |     ^^^^^^^
// declarations.c:28:15: error: cannot initialize an object of the incomplete type 'struct Opaque'
//   28 | struct Opaque initialized = {1};
//      |               ^^^^^^^^^^^
// declarations.c:29:13: error: only a variable can have an initializer
//   29 | typedef int Number = 1;
//      |             ^^^^^^
// declarations.c:34:15: error: 'same' is already declared in this scope
//   34 |     int same, same;
//      |               ^^^^
// declarations.c:34:9: note: the earlier declaration is here
//   34 |     int same, same;
//      |         ^^^^
// declarations.c:35:27: error: 'local' is already declared in this scope
//   35 |     int local; extern int local;
//      |                           ^^^^^
// declarations.c:35:9: note: the earlier declaration is here
//   35 |     int local; extern int local;
//      |         ^^^^^
// declarations.c:36:17: error: the function 'function' cannot have this storage class here
//   36 |     static void function(void);
//      |                 ^^^^^^^^
// declarations.c:37:16: error: an 'extern' variable in a function cannot have an initializer
//   37 |     extern int given = 1;
//      |                ^^^^^
// declarations.c:38:23: error: a thread-local variable in a function must be 'static' or 'extern'
//   38 |     _Thread_local int own;
//      |                       ^^^
// declarations.c:39:16: error: a static array must have a constant length
//   39 |     static int variable[n];
//      |                ^^^^^^^^
// declarations.c:40:18: error: an 'extern' variable cannot have a variably modified type
//   40 |     extern int (*modified)[n];
//      |                  ^^^^^^^^
// declarations.c:41:9: error: 'unsized' needs a length or an initializer
//   41 |     int unsized[];
//      |         ^^^^^^^
// declarations.c:43:18: error: 'hidden' is declared 'extern', but was 'static'
//   43 |     { extern int hidden; }
//      |                  ^^^^^^
// declarations.c:24:12: note: the earlier declaration is here
//   24 | static int hidden;
//      |            ^^^^^^
// declarations.c:27:15: error: 'incomplete' has the incomplete type 'struct Opaque'
//   27 | struct Opaque incomplete;
//      |               ^^^^^^^^^^
// declarations.c:30:6: error: 'enormous' is larger than the limit of 2147483647 bytes
//   30 | char enormous[1L << 32];
//      |      ^^^^^^^^
// declarations.c:31:13: warning: the 'static' function 'missing' is used but never defined
//   31 | static void missing(void);
//      |             ^^^^^^^
// declarations.c:44:15: error: the nested function 'announced' is declared but never defined
//   44 |     auto void announced(void);
//      |               ^^^^^^^^^
