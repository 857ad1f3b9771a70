double cbrt(double);
int main(int argc, char **argv) { return cbrt(argc); }

// Expected:
// undefined_reference.c:2:42: error: undefined reference to 'cbrt'
//   2 | int main(int argc, char **argv) { return cbrt(argc); }
//     |                                          ^
// help: the mathematical functions are in a library of their own: add '-lm'
// exit status: 1
