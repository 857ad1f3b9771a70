// What an inline function with external linkage cannot do.
static int private;
inline int reader(void) { return private; }
inline int promised(void);
inline int main(void) { return 0; }

// Expected:
// inline.c:3:34: warning: 'private' is 'static', but the inline function 'reader' is not
//   3 | inline int reader(void) { return private; }
//     |                                  ^
// inline.c:4:12: warning: the inline function 'promised' is declared but never defined
//   4 | inline int promised(void);
//     |            ^^^^^^^^
// inline.c:5:12: warning: 'main' cannot be 'inline'
//   5 | inline int main(void) { return 0; }
//     |            ^^^^
