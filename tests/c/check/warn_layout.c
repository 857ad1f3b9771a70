// flags: -Wall -Wextra
/* One comment /* in another. */
const char *surprise = "what??!";
#pragma purple elephants
#define HAS_X defined(X)
#if HAS_X
#endif

void act(void);
#define TWICE act(); act()

void guards(int a, int b) {
    if (a)
        act();
        act();
    if (a);
    while (a);
    {
        act();
    }
    if (b) TWICE;
    if (a)
        if (b) act();
    else
        act();
}
void cases(int a) {
    switch (a) {
    case 0: act();
    case 1: act(); /* Falls through. */
    case 2: act(); __attribute__((fallthrough));
    case 3:
    case 4: act();
    default: break;
    }
}

// Fine.
void fine(int a, int b) {
    if (a)
        act();
    act();
    if (a) { if (b) act(); else act(); }
    if (a)
#if 1
        act();
#endif
        act();
}

// Expected:
// warn_layout.c:2:16: warning: this '/*' is inside a comment, and comments do not nest [-Wcomment]
//   2 | /* One comment /* in another. */
//     |                ^^
// warn_layout.c:3:29: warning: ISO C before C23 reads this as a trigraph, and GNU C does not [-Wtrigraphs]
//   3 | const char *surprise = "what??!";
//     |                             ^^
// warn_layout.c:4:1: warning: this pragma is unknown, and is ignored [-Wunknown-pragmas]
//   4 | #pragma purple elephants
//     | ^
// warn_layout.c:6:5: warning: other compilers may not evaluate a 'defined' that comes from a macro [-Wexpansion-to-defined]
//   6 | #if HAS_X
//     |     ^
// warn_layout.c:5:15: note: in the expansion of macro 'HAS_X'
//   5 | #define HAS_X defined(X)
//     |               ^
// warn_layout.c:13:5: warning: this 'if' guards only one statement [-Wmisleading-indentation]
//   13 |     if (a)
//      |     ^^
// warn_layout.c:15:9: note: this one is laid out as if it were guarded too
//   15 |         act();
//      |         ^
// help: put braces around all that it should guard
// warn_layout.c:16:11: warning: this ';' is the whole body of the 'if' [-Wempty-body]
//   16 |     if (a);
//      |           ^
// help: remove it, or write '{}' if nothing is to be done
//   16 +     if (a)
// warn_layout.c:17:5: warning: this 'while' guards only one statement [-Wmisleading-indentation]
//   17 |     while (a);
//      |     ^^^^^
// warn_layout.c:18:5: note: this one is laid out as if it were guarded too
//   18 |     {
//      |     ^
// help: remove the ';' that ends it
// warn_layout.c:21:12: warning: this macro has several statements, and the 'if' guards only the first [-Wmultistatement-macros]
//   21 |     if (b) TWICE;
//      |            ^
// warn_layout.c:10:15: note: in the expansion of macro 'TWICE'
//   10 | #define TWICE act(); act()
//      |               ^
// help: wrap the macro's body in 'do { ... } while (0)'
// warn_layout.c:22:5: warning: the 'else' below does not belong to this 'if' [-Wdangling-else]
//   22 |     if (a)
//      |     ^^
// warn_layout.c:23:9: note: it belongs to this one
//   23 |         if (b) act();
//      |         ^^
// help: add braces to show what is meant
// warn_layout.c:29:13: warning: after this, the next case runs too [-Wimplicit-fallthrough]
//   29 |     case 0: act();
//      |             ^
// warn_layout.c:30:5: note: the next case is here
//   30 |     case 1: act(); /* Falls through. */
//      |     ^
// help: add 'break;', or the comment '/* fall through */' if it is meant
