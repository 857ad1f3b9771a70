// The file ends too soon.
int end = 1 +

// Expected:
// unfinished.c:2:13: error: expected an expression, but found the end of the file
//   2 | int end = 1 +
//     |             ^
