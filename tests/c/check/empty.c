// flags: -pedantic

// Expected:
// empty.c:7:1: warning: ISO C forbids an empty translation unit [-Wpedantic]
//   7 |
//     | ^
