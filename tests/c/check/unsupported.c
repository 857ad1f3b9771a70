// What Quad lacks is refused by name.
_Decimal64 price;
register long counter __asm__("r12");
struct __attribute__((scalar_storage_order("big-endian"))) Wire { int length; };

void nested(int length) { struct { char text[length]; } record; }

// Expected:
// unsupported.c:2:1: error: the type '_Decimal64' is not supported
//   2 | _Decimal64 price;
//     | ^^^^^^^^^^
// unsupported.c:3:15: error: global 'register' variables are not supported
//   3 | register long counter __asm__("r12");
//     |               ^^^^^^^
// unsupported.c:4:23: error: the attribute 'scalar_storage_order' is not supported
//   4 | struct __attribute__((scalar_storage_order("big-endian"))) Wire { int length; };
//     |                       ^^^^^^^^^^^^^^^^^^^^
// unsupported.c:6:41: error: a variable-length array in a struct or union is not supported
//   6 | void nested(int length) { struct { char text[length]; } record; }
//     |                                         ^
