#include <stdarg.h>
#include <stdio.h>
static void say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
}
int main(void) {
    say("%2$s %1$d\n", 1, "fine");
    say("%s\n", 42);
}

// Expected:
// fine 1
// bad_format.c:6:5: error: '%s' in the format of 'vprintf' needs a pointer, but is given an 'int' [bad-format]
//   6 |     vprintf(format, values);
//     |     ^
// bad_format.c:11:5: note: the values come from this call
//   11 |     say("%s\n", 42);
//      |     ^
// call stack:
//   say(format="%s\n") at bad_format.c:6
//   main() at bad_format.c:11
// exit status: 70
