#include <stdio.h>
int main(void) {
    double price;
    sscanf("1.5", "%f", &price);
}

// Expected:
// bad_format_scanf.c:4:5: error: '%f' in the format of 'sscanf' stores a floating-point number of 4 bytes, but is given the address of 'double price' [bad-format]
//   4 |     sscanf("1.5", "%f", &price);
//     |     ^
// call stack:
//   main() at bad_format_scanf.c:4
// exit status: 70
