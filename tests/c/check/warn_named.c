// flags: -Wshadow -Wconversion -Wmissing-prototypes -Wstrict-prototypes -Wold-style-definition -Wdeclaration-after-statement -Wvla -Wpointer-arith -Wcast-qual -Wcast-align=strict -Wwrite-strings -Wswitch-enum -Wswitch-default -Wdouble-promotion -Wredundant-decls -Wnested-externs -Wdate-time -Wframe-larger-than=100 -Wfloat-equal
enum colour { RED, GREEN };
int count, old();
int take(void *), take(void *);
char *built = __DATE__;

static int ancient(a) int a; { return a; }
int exported(int count) {
    extern int elsewhere;
    char large[200];
    take(large);
    int lengths[count];
    return take(lengths);
}
static void pointers(const char *text, void *any) { take((char *)text), take(any + 1), take((long *)(char *)any); }
static void numbers(long big, int n, float ratio) {
    int small = big;
    unsigned size = n;
    float third = 0.3;
    small = ratio == ratio * 2.0;
}
static void cases(enum colour colour) {
    switch (colour) { case RED: default: break; }
    switch (count) { case 0: break; }
}

// Fine.
static double fine(unsigned char byte, long big, float ratio) {
    unsigned char next = byte + 1, low = big & 0xff;
    float half = 0.5;
    int take = byte;
    next |= (unsigned char)big << 1;
    return ratio;
}

// Expected:
// warn_named.c:5:15: warning: this makes each build differ from the last [-Wdate-time]
//   5 | char *built = __DATE__;
//     |               ^^^^^^^^
// warn_named.c:3:12: warning: '()' does not say what parameters a function has [-Wstrict-prototypes]
//   3 | int count, old();
//     |            ^
// help: write '(void)' if it has none
// warn_named.c:4:19: warning: 'take' is declared already [-Wredundant-decls]
//   4 | int take(void *), take(void *);
//     |                   ^^^^
// warn_named.c:5:15: warning: initializing 'char *' with 'const char *' discards 'const' [-Wdiscarded-qualifiers]
//   5 | char *built = __DATE__;
//     |               ^
// warn_named.c:7:12: warning: 'ancient' is defined in the old style, without a prototype [-Wold-style-definition]
//   7 | static int ancient(a) int a; { return a; }
//     |            ^^^^^^^
// warn_named.c:7:12: warning: 'ancient' does not say what parameters it has [-Wstrict-prototypes]
//   7 | static int ancient(a) int a; { return a; }
//     |            ^^^^^^^
// warn_named.c:8:5: warning: 'exported' has no earlier prototype [-Wmissing-prototypes]
//   8 | int exported(int count) {
//     |     ^^^^^^^^
// help: declare it in a header, or make it 'static'
// warn_named.c:8:18: warning: this 'count' hides another [-Wshadow]
//   8 | int exported(int count) {
//     |                  ^^^^^
// warn_named.c:3:5: note: the earlier declaration is here
//   3 | int count, old();
//     |     ^^^^^
// warn_named.c:9:16: warning: 'elsewhere' is declared 'extern' inside a function [-Wnested-externs]
//   9 |     extern int elsewhere;
//     |                ^^^^^^^^^
// warn_named.c:12:5: warning: this declaration comes after a statement [-Wdeclaration-after-statement]
//   12 |     int lengths[count];
//      |     ^
// warn_named.c:12:17: warning: this array has a variable length [-Wvla]
//   12 |     int lengths[count];
//      |                 ^
// warn_named.c:8:5: warning: the variables of 'exported' take 200 bytes, which is more than 100 [-Wframe-larger-than]
//   8 | int exported(int count) {
//     |     ^^^^^^^^
// warn_named.c:15:58: warning: this cast discards 'const' [-Wcast-qual]
//   15 | static void pointers(const char *text, void *any) { take((char *)text), take(any + 1), take((long *)(char *)any); }
//      |                                                          ^
// warn_named.c:15:82: warning: arithmetic on 'void *' is an extension [-Wpointer-arith]
//   15 | static void pointers(const char *text, void *any) { take((char *)text), take(any + 1), take((long *)(char *)any); }
//      |                                                                                  ^
// warn_named.c:15:93: warning: this cast raises the alignment of what is pointed to from 1 to 8 [-Wcast-align=strict]
//   15 | static void pointers(const char *text, void *any) { take((char *)text), take(any + 1), take((long *)(char *)any); }
//      |                                                                                             ^
// warn_named.c:17:17: warning: converting 'long' to 'int' may change the value [-Wconversion]
//   17 |     int small = big;
//      |                 ^
// warn_named.c:18:21: warning: converting 'int' to 'unsigned int' may change the sign [-Wsign-conversion]
//   18 |     unsigned size = n;
//      |                     ^
// warn_named.c:19:19: warning: converting 'double' to 'float' may change the value [-Wfloat-conversion]
//   19 |     float third = 0.3;
//      |                   ^
// warn_named.c:20:19: warning: floating-point numbers are compared exactly [-Wfloat-equal]
//   20 |     small = ratio == ratio * 2.0;
//      |                   ^^
// warn_named.c:20:13: warning: this 'float' is promoted to 'double' [-Wdouble-promotion]
//   20 |     small = ratio == ratio * 2.0;
//      |             ^
// warn_named.c:20:22: warning: this 'float' is promoted to 'double' [-Wdouble-promotion]
//   20 |     small = ratio == ratio * 2.0;
//      |                      ^
// warn_named.c:23:5: warning: this 'switch' does not handle 'GREEN' [-Wswitch-enum]
//   23 |     switch (colour) { case RED: default: break; }
//      |     ^^^^^^
// warn_named.c:24:5: warning: this 'switch' has no 'default' [-Wswitch-default]
//   24 |     switch (count) { case 0: break; }
//      |     ^^^^^^
