#include <string.h>
struct player { char name[8]; int score; };
int main(void) {
    struct player p = {"", 1500};
    strcpy(p.name, "Alexandra");
}

// Expected:
// out_of_bounds_member.c:5:5: error: 'strcpy' writes 10 bytes to the member 'name' (8 bytes) of 'struct player p' [out-of-bounds]
//   5 |     strcpy(p.name, "Alexandra");
//     |     ^
// out_of_bounds_member.c:4:19: note: 'p' is declared here
//   4 |     struct player p = {"", 1500};
//     |                   ^
// call stack:
//   main() at out_of_bounds_member.c:5
// exit status: 70
