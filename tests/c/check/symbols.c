// flags: -fPIC
// What is found only at the end of the file, when each symbol is settled.
extern _Thread_local int counter;
int first = 1, second = 2;
int use(void) { return counter + first + second; }
extern _Thread_local int counter __attribute__((tls_model("initial-exec")));
extern int second __asm__("first");
void alias(void) __attribute__((alias("nowhere")));

// Expected:
// symbols.c:4:16: error: 'second' shares its symbol with another declaration, so its asm name must come before any use
//   4 | int first = 1, second = 2;
//     |                ^
// symbols.c:3:26: error: 'tls_model' after a use of the variable is not supported; give it to the first declaration
//   3 | extern _Thread_local int counter;
//     |                          ^
// symbols.c:8:6: error: 'alias' stands for 'nowhere', which this file does not define
//   8 | void alias(void) __attribute__((alias("nowhere")));
//     |      ^
