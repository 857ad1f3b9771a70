// flags: -pedantic

// Expected:
// empty.c:4:1: warning: ISO C forbids an empty translation unit [-Wpedantic]
//   4 |
//     | ^
