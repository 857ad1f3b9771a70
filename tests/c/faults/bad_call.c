static double halve(double x) { return x / 2; }
int main(void) { return ((int (*)(int))halve)(4); }

// Expected:
// bad_call.c:2:46: error: 'halve' takes a 'double' as argument 1, but is called with an 'int' [bad-call]
//   2 | int main(void) { return ((int (*)(int))halve)(4); }
//     |                                              ^
// bad_call.c:1:15: note: 'halve' is defined here
//   1 | static double halve(double x) { return x / 2; }
//     |               ^
// call stack:
//   main() at bad_call.c:2
// exit status: 70
