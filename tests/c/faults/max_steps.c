// flags: --max-steps 100001
#include <stdio.h>
static void spin(long turns) {
    for (;;) turns++;
}
int main(void) {
    printf("started");
    spin(0);
}

// Expected:
// startedmax_steps.c:4:19: error: the program was still running after 100001 steps
//   4 |     for (;;) turns++;
//     |                   ^
// call stack:
//   spin(turns=0) at max_steps.c:4
//   main() at max_steps.c:8
// exit status: 124
