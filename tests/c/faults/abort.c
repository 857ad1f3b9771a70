#include <stdlib.h>
static void insist(int holds) {
    if (!holds) abort();
}
int main(void) { insist(0); }

// Native only: the VM gives an exit status in place of a signal.

// Expected:
// abort.c:3:17: error: the program aborted
//   3 |     if (!holds) abort();
//     |                 ^
// call stack:
//   insist(holds=0) at abort.c:3
//   main() at abort.c:5
// signal: 6 (SIGABRT)
