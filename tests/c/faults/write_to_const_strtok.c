#include <string.h>
int main(void) { strtok("a,b", ","); }

// Expected:
// write_to_const_strtok.c:2:18: error: 'strtok' writes 1 byte to the string literal "a,b", which is read-only [write-to-const]
//   2 | int main(void) { strtok("a,b", ","); }
//     |                  ^
// call stack:
//   main() at write_to_const_strtok.c:2
// exit status: 70
