// Labels, jumps, returns and asm statements.
void *label = &&outside;
int block = ({ 1; });

void jumps(int n, double real) {
again:
again:
    goto agian;
    goto *real;
    goto inside;
    { int list[n]; inside:; }
    goto expression;
    ({ expression:; });
    break;
    continue;
    case 1:;
    switch (real) {}
    switch (n) { case 1: case 1: case 3 ... 2: case n: default: default:; }
    for (static int i;;) {}
    else;
    return 1;
}

int nested(void) {
    __label__ outer;
    void *inner(void) { __asm__ goto("" :::: outer); return 0; }
outer:
    return;
}

void assembly(int n) {
    __asm__("" : "r"(n));
    __asm__("" : : "=r"(n));
}

// Expected:
// statements.c:2:15: error: there are no labels outside a function
//   2 | void *label = &&outside;
//     |               ^
// statements.c:3:14: error: a statement expression is allowed only inside a function
//   3 | int block = ({ 1; });
//     |              ^
// statements.c:7:1: error: the label 'again' is already defined
//   7 | again:
//     | ^^^^^
// statements.c:6:1: note: the earlier one is here
//   6 | again:
//     | ^
// statements.c:9:5: error: 'goto *' needs a pointer, not 'double'
//   9 |     goto *real;
//     |     ^
// statements.c:14:5: error: 'break' is outside any loop or 'switch'
//   14 |     break;
//      |     ^^^^^
// statements.c:15:5: error: 'continue' is outside any loop
//   15 |     continue;
//      |     ^^^^^^^^
// statements.c:16:5: error: 'case' is outside any 'switch'
//   16 |     case 1:;
//      |     ^
// statements.c:17:13: error: 'switch' needs an integer, not 'double'
//   17 |     switch (real) {}
//      |             ^
// statements.c:18:34: warning: this range of cases is empty
//   18 |     switch (n) { case 1: case 1: case 3 ... 2: case n: default: default:; }
//      |                                  ^
// statements.c:18:53: error: the value of a 'case' must be an integer constant
//   18 |     switch (n) { case 1: case 1: case 3 ... 2: case n: default: default:; }
//      |                                                     ^
// statements.c:18:65: error: this 'switch' already has a 'default'
//   18 |     switch (n) { case 1: case 1: case 3 ... 2: case n: default: default:; }
//      |                                                                 ^
// statements.c:18:56: note: the earlier one is here
//   18 |     switch (n) { case 1: case 1: case 3 ... 2: case n: default: default:; }
//      |                                                        ^
// statements.c:18:26: error: this 'switch' already has a case for 1
//   18 |     switch (n) { case 1: case 1: case 3 ... 2: case n: default: default:; }
//      |                          ^
// statements.c:18:18: note: the earlier one is here
//   18 |     switch (n) { case 1: case 1: case 3 ... 2: case n: default: default:; }
//      |                  ^
// statements.c:19:10: error: a 'for' can declare only variables with automatic storage
//   19 |     for (static int i;;) {}
//      |          ^
// statements.c:20:5: error: this 'else' has no 'if'
//   20 |     else;
//      |     ^^^^
// statements.c:21:5: warning: a 'void' function cannot return a value
//   21 |     return 1;
//      |     ^^^^^^
// statements.c:8:10: error: the label 'agian' is not defined
//   8 |     goto agian;
//     |          ^^^^^
// help: did you mean 'again'?
// statements.c:10:5: error: cannot jump into the scope of a variable-length array
//   10 |     goto inside;
//      |     ^
// statements.c:11:11: note: it starts here
//   11 |     { int list[n]; inside:; }
//      |           ^
// statements.c:12:5: error: cannot jump into a statement expression
//   12 |     goto expression;
//      |     ^
// statements.c:13:6: note: it starts here
//   13 |     ({ expression:; });
//      |      ^
// statements.c:26:46: error: an asm statement cannot jump to a label of an enclosing function
//   26 |     void *inner(void) { __asm__ goto("" :::: outer); return 0; }
//      |                                              ^^^^^
// statements.c:28:5: warning: this 'return' needs a value of type 'int'
//   28 |     return;
//      |     ^^^^^^
// statements.c:32:22: error: the constraint of an output needs '=' or '+'
//   32 |     __asm__("" : "r"(n));
//      |                      ^
// statements.c:33:25: error: the constraint of an input cannot have '=' or '+'
//   33 |     __asm__("" : : "=r"(n));
//      |                         ^
