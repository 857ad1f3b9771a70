#include <setjmp.h>
static jmp_buf back;
static void prepare(void) { setjmp(back); }
int main(void) {
    prepare();
    longjmp(back, 1);
}

// Expected:
// use_after_scope_longjmp.c:6:5: error: 'longjmp' into 'prepare', which has returned [use-after-scope]
//   6 |     longjmp(back, 1);
//     |     ^
// use_after_scope_longjmp.c:3:29: note: 'setjmp' was called here
//   3 | static void prepare(void) { setjmp(back); }
//     |                             ^
// call stack:
//   main() at use_after_scope_longjmp.c:6
// exit status: 70
