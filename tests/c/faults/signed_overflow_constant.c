int main(void) { return 100000 * 100000; }

// Expected:
// signed_overflow_constant.c:1:32: error: 100000 * 100000 does not fit in 'int' [signed-overflow]
//   1 | int main(void) { return 100000 * 100000; }
//     |                                ^
// call stack:
//   main() at signed_overflow_constant.c:1
// exit status: 70
