// A number or a search that ends in time needs no terminator.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
    char record[8] = " 12,3456";
    printf("%d %c\n", atoi(record), strchr(record, ',')[1]);
    return atoi(record + 4);
}

// Native only: the VM's report names the byte that is read.

// Expected:
// 12 3
// out_of_bounds_number.c:8:12: error: 'atoi' reads past the end of 'char record[8]', which has no '\0' to end the string [out-of-bounds]
//   8 |     return atoi(record + 4);
//     |            ^
// out_of_bounds_number.c:6:10: note: 'record' is declared here
//   6 |     char record[8] = " 12,3456";
//     |          ^
// call stack:
//   main() at out_of_bounds_number.c:8
// exit status: 70
