// flags: --target=aarch64-linux-gnu
_Decimal64 price;

// Expected:
// decimal_aarch64.c:2:1: error: decimal floats are not supported for this target
//   2 | _Decimal64 price;
//     | ^
