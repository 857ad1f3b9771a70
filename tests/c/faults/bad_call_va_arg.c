#include <stdarg.h>
static double sum(int count, ...) {
    va_list values;
    va_start(values, count);
    double total = 0;
    while (count--) total += va_arg(values, double);
    va_end(values);
    return total;
}
int main(void) { return sum(2, 1.5, 2); }

// Expected:
// bad_call_va_arg.c:6:37: error: 'va_arg' reads a 'double', but the next argument is an 'int' [bad-call]
//   6 |     while (count--) total += va_arg(values, double);
//     |                                     ^
// bad_call_va_arg.c:10:25: note: the call is here
//   10 | int main(void) { return sum(2, 1.5, 2); }
//      |                         ^
// call stack:
//   sum(count=2) at bad_call_va_arg.c:6
//   main() at bad_call_va_arg.c:10
// exit status: 70
