// What gcc takes and Quad refuses, and misuses of the rarer extensions.
_Imaginary price;
register long scratch __asm__("rax");
register double real __asm__("r12");
struct __attribute__((scalar_storage_order("big-endian"))) Wide { long double value; };
struct __attribute__((scalar_storage_order("big-endian"))) Wire { int length; } wire;
int *length = &wire.length;
int number __attribute__((ms_abi));
int informs = __builtin_has_attribute(number, tainted_args);

void takes(int length, struct { char text[length]; } *record);
void fills(int length) { struct { char text[length]; } record = {0}; }

struct __attribute__((designated_init)) Hooks { int first, second; };
struct Hooks by_place = {1, 2}, by_name = {.second = 2}, cleared = {0};

// Expected:
// unsupported.c:2:1: error: the type '_Imaginary' is not supported
//   2 | _Imaginary price;
//     | ^^^^^^^^^^
// unsupported.c:3:15: error: a global 'register' variable must name a register that calls preserve
//   3 | register long scratch __asm__("rax");
//     |               ^^^^^^^
// unsupported.c:4:17: error: a global 'register' variable must be an integer or a pointer, without an initializer
//   4 | register double real __asm__("r12");
//     |                 ^^^^
// unsupported.c:5:79: error: big-endian storage is not supported for 'long double'
//   5 | struct __attribute__((scalar_storage_order("big-endian"))) Wide { long double value; };
//     |                                                                               ^
// unsupported.c:7:15: error: cannot take the address of a number in big-endian storage
//   7 | int *length = &wire.length;
//     |               ^
// unsupported.c:8:5: warning: 'ms_abi' applies only to functions and to pointers to them [-Wattributes]
//   8 | int number __attribute__((ms_abi));
//     |     ^
// unsupported.c:9:47: error: '__builtin_has_attribute' is not supported for 'tainted_args'
//   9 | int informs = __builtin_has_attribute(number, tainted_args);
//     |                                               ^^^^^^^^^^^^
// unsupported.c:11:38: error: a member of variable size is not supported in a list of parameters
//   11 | void takes(int length, struct { char text[length]; } *record);
//      |                                      ^
// unsupported.c:12:56: error: cannot initialize a struct or union of variable size
//   12 | void fills(int length) { struct { char text[length]; } record = {0}; }
//      |                                                        ^^^^^^
// unsupported.c:15:26: warning: this value needs a designator, since its struct has the attribute 'designated_init' [-Wdesignated-init]
//   15 | struct Hooks by_place = {1, 2}, by_name = {.second = 2}, cleared = {0};
//      |                          ^
