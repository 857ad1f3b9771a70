__int128 whole(_Decimal64 price) { return price; }

// Expected:
// decimal_conversions.c:1:43: error: converting '_Decimal64' to '__int128' is not supported
//   1 | __int128 whole(_Decimal64 price) { return price; }
//     |                                           ^
