int main(int argc, char **argv) { return 7 % (argc - 1); }

// Expected:
// division_by_zero.c:1:44: error: 7 % 0 divides by zero [division-by-zero]
//   1 | int main(int argc, char **argv) { return 7 % (argc - 1); }
//     |                                            ^
// call stack:
//   main(argc=1, argv=<argv>) at division_by_zero.c:1
// exit status: 70
