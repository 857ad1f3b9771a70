// flags: -Wall -Wextra -Wtrampolines
// Valid code that is probably not what was meant.
int printf(const char *, ...);
int must_look(void) __attribute__((warn_unused_result));
enum Colour { RED, GREEN };
static int idle;

int suspect(int n, unsigned size, enum Colour colour, char *text, int spare) {
    int unset, written;
    char small = 300;
    unsigned char *bytes = text;
    int nested(void) { return n; }
    int (*pointer)(void) = nested;
    written = unset;
    if (n = 1) n / 0;
    if (n < size) must_look();
    switch (colour) { case RED: break; }
    printf("%s %n %p %d", small, bytes, n);
    printf("%d", n, pointer);
forgotten:;
}

// Expected:
// suspect.c:10:18: warning: 300 does not fit in 'char', and becomes 44 [-Woverflow]
//   10 |     char small = 300;
//      |                  ^
// suspect.c:11:28: warning: initializing 'unsigned char *' with 'char *' changes the signedness of what is pointed to [-Wpointer-sign]
//   11 |     unsigned char *bytes = text;
//      |                            ^
// suspect.c:13:28: warning: the address of this nested function needs a trampoline, and so an executable stack [-Wtrampolines]
//   13 |     int (*pointer)(void) = nested;
//      |                            ^
// suspect.c:15:11: warning: this assignment is used as a condition [-Wparentheses]
//   15 |     if (n = 1) n / 0;
//      |           ^
// help: write '==' to compare, or put the assignment in parentheses if it is meant
// suspect.c:15:18: warning: division by zero [-Wdiv-by-zero]
//   15 |     if (n = 1) n / 0;
//      |                  ^
// suspect.c:15:18: warning: the value of this expression is computed and not used [-Wunused-value]
//   15 |     if (n = 1) n / 0;
//      |                  ^
// suspect.c:16:11: warning: comparison of 'int' with 'unsigned int', which treats a negative value as a huge one [-Wsign-compare]
//   16 |     if (n < size) must_look();
//      |           ^
// suspect.c:16:19: warning: the result of 'must_look' is ignored [-Wunused-result]
//   16 |     if (n < size) must_look();
//      |                   ^^^^^^^^^
// suspect.c:17:5: warning: this 'switch' does not handle 'GREEN' [-Wswitch]
//   17 |     switch (colour) { case RED: break; }
//      |     ^^^^^^
// suspect.c:18:27: warning: '%s' expects 'char *', but this argument is 'int' [-Wformat]
//   18 |     printf("%s %n %p %d", small, bytes, n);
//      |                           ^
// help: the conversion that fits is '%c'
//   18 +     printf("%c %n %p %d", small, bytes, n);
// suspect.c:18:34: warning: '%n' expects 'int *', but this argument is 'unsigned char *' [-Wformat]
//   18 |     printf("%s %n %p %d", small, bytes, n);
//      |                                  ^
// help: the conversion that fits is '%s'
//   18 +     printf("%s %s %p %d", small, bytes, n);
// suspect.c:18:41: warning: '%p' expects 'void *', but this argument is 'int' [-Wformat]
//   18 |     printf("%s %n %p %d", small, bytes, n);
//      |                                         ^
// help: the conversion that fits is '%d'
//   18 +     printf("%s %n %d %d", small, bytes, n);
// suspect.c:18:22: warning: there is no argument for '%d' [-Wformat]
//   18 |     printf("%s %n %p %d", small, bytes, n);
//      |                      ^^
// suspect.c:19:21: warning: the format has no conversion for this argument [-Wformat-extra-args]
//   19 |     printf("%d", n, pointer);
//      |                     ^
// suspect.c:8:71: warning: the parameter 'spare' is not used [-Wunused-parameter]
//   8 | int suspect(int n, unsigned size, enum Colour colour, char *text, int spare) {
//     |                                                                       ^^^^^
// suspect.c:9:16: warning: the variable 'written' is set but never read [-Wunused-but-set-variable]
//   9 |     int unset, written;
//     |                ^^^^^^^
// suspect.c:20:1: warning: the label 'forgotten' is not used [-Wunused-label]
//   20 | forgotten:;
//      | ^^^^^^^^^
// suspect.c:14:15: warning: 'unset' is read before it is set [-Wuninitialized]
//   14 |     written = unset;
//      |               ^^^^^
// suspect.c:9:9: note: it is declared here
//   9 |     int unset, written;
//     |         ^^^^^
// suspect.c:21:1: warning: 'suspect' can reach its end without returning a value [-Wreturn-type]
//   21 | }
//      | ^
// suspect.c:6:12: warning: the variable 'idle' is not used [-Wunused-variable]
//   6 | static int idle;
//     |            ^^^^
