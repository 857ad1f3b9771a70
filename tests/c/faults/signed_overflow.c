static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
int main(void) { return factorial(13); }

// Expected:
// signed_overflow.c:1:44: error: 13 * 479001600 does not fit in 'int' [signed-overflow]
//   1 | static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
//     |                                            ^
// call stack:
//   factorial(n=13) at signed_overflow.c:1
//   main() at signed_overflow.c:2
// exit status: 70
