// Arrays, functions and their parameters.
struct Opaque;
int variable;
typedef int Overaligned __attribute__((aligned(8)));

int qualified[const 2];
struct Opaque elements[2];
Overaligned spaced[2];
int star[*];
int vast[1L << 62];
int real[1.5];
int negative[-1];
int varying[variable];
int folded[(int)(1.5 + 1)];
int array(void)[2];
void stored(static int n);
void named(void nothing);
void accompanied(void, int);
void scoped(struct Inside *inside);
int aligned = sizeof(_Alignas(8) int);
int classed = sizeof(extern int);
void *literal = &(int(void)){0};

struct Opaque result(void) {}
void parameter(struct Opaque opaque) {}
void stranger(a) int b; {}
void promised(int, int);
void promised(a) int a; {}

typedef int Unknown __attribute__((mode(ZZ)));
typedef int Uneven __attribute__((vector_size(12)));

// Expected:
// declarators.c:6:14: error: only a parameter's outermost brackets can hold 'static' or qualifiers
//   6 | int qualified[const 2];
//     |              ^
// declarators.c:7:23: error: the elements of an array cannot have the incomplete type 'struct Opaque'
//   7 | struct Opaque elements[2];
//     |                       ^
// declarators.c:8:19: error: the size of 'Overaligned' (that is, 'int') is no multiple of its alignment, so it cannot be an element
//   8 | Overaligned spaced[2];
//     |                   ^
// declarators.c:9:9: error: '[*]' is allowed only in a prototype
//   9 | int star[*];
//     |         ^
// declarators.c:10:9: error: this array is too large
//   10 | int vast[1L << 62];
//      |         ^
// declarators.c:11:10: error: the length of an array must be an integer, not 'double'
//   11 | int real[1.5];
//      |          ^
// declarators.c:12:14: error: the length of this array is negative
//   12 | int negative[-1];
//      |              ^
// declarators.c:13:13: error: the length of an array outside a function must be constant
//   13 | int varying[variable];
//      |             ^
// declarators.c:14:12: warning: the length of this array is not an integer constant expression
//   14 | int folded[(int)(1.5 + 1)];
//      |            ^
// declarators.c:15:5: error: a function cannot return 'int[2]'; return a pointer instead
//   15 | int array(void)[2];
//      |     ^
// declarators.c:16:13: error: a parameter can have no storage class but 'register', and no alignment
//   16 | void stored(static int n);
//      |             ^
// declarators.c:17:17: error: a parameter cannot have the type 'void'
//   17 | void named(void nothing);
//      |                 ^^^^^^^
// declarators.c:18:22: error: 'void' must be the only parameter, and unqualified
//   18 | void accompanied(void, int);
//      |                      ^
// declarators.c:19:20: warning: 'Inside' is first declared in this parameter list, so nothing outside can name it
//   19 | void scoped(struct Inside *inside);
//      |                    ^^^^^^
// declarators.c:20:22: error: a type name can hold only types and qualifiers
//   20 | int aligned = sizeof(_Alignas(8) int);
//      |                      ^
// declarators.c:21:22: error: a type name cannot have a storage class
//   21 | int classed = sizeof(extern int);
//      |                      ^
// declarators.c:22:18: error: a compound literal cannot have the type 'int (void)'
//   22 | void *literal = &(int(void)){0};
//      |                  ^
// declarators.c:24:15: error: this function's result has the incomplete type 'struct Opaque'
//   24 | struct Opaque result(void) {}
//      |               ^^^^^^
// declarators.c:25:30: error: this parameter has the incomplete type 'struct Opaque'
//   25 | void parameter(struct Opaque opaque) {}
//      |                              ^^^^^^
// declarators.c:26:22: error: 'b' is not a parameter that still needs a type
//   26 | void stranger(a) int b; {}
//      |                      ^
// declarators.c:26:15: warning: the type of 'a' defaults to 'int' [-Wimplicit-int]
//   26 | void stranger(a) int b; {}
//      |               ^
// declarators.c:28:6: error: the parameters of this definition do not match the function's prototype
//   28 | void promised(a) int a; {}
//      |      ^^^^^^^^
// declarators.c:30:13: error: the mode 'ZZ' is not supported for 'int'
//   30 | typedef int Unknown __attribute__((mode(ZZ)));
//      |             ^
// declarators.c:31:13: error: a vector of 12 bytes cannot be made of 'int'
//   31 | typedef int Uneven __attribute__((vector_size(12)));
//      |             ^
