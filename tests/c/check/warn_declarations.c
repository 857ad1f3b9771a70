// flags: -Wall -Wextra
enum colour { RED };
struct point { int x, y; };

static const int limit = 1;
int static late;
const const int twice = 2;
const int result(void);
int grid[2][2] = {1, 2, 3, 4};
struct point origin = {1}, again = {.x = 1, .x = 2};
void fill(int values[3], int count, int more[count], int plain[]);
void fill(int values[4], int count, int *more, int plain[2]);
void main(int count) {
    typedef int unused;
    count = late;
}
void choose(enum colour colour) { switch (colour) { case RED: case 7: break; } }
void first(void) { int marks[2]; register volatile int fast asm("rbx") = 0; marks[0] = fast; }

// Fine.
struct point zero = {0}, named = {.y = 1}, none = {}, list[2] = {{0}};
int cleared[2][2] = {0};
struct point chosen[2] = {[1] = {1}}, deep[2][1] = {[1] = {{1}}};
void gather(int count, int items[count], int pair[2]);
__typeof__(gather) regather;
void regather(int count, int items[count], int pair[2]);

// Expected:
// warn_declarations.c:6:5: warning: 'static' should come first in the declaration [-Wold-style-declaration]
//   6 | int static late;
//     |     ^^^^^^
// warn_declarations.c:7:7: warning: 'const' is written twice [-Wduplicate-decl-specifier]
//   7 | const const int twice = 2;
//     |       ^^^^^
// warn_declarations.c:8:11: warning: a qualifier on a function's result means nothing [-Wignored-qualifiers]
//   8 | const int result(void);
//     |           ^
// warn_declarations.c:9:18: warning: the inner arrays or structs of this list have no braces of their own [-Wmissing-braces]
//   9 | int grid[2][2] = {1, 2, 3, 4};
//     |                  ^
// warn_declarations.c:10:25: warning: this list has no value for the member 'y' [-Wmissing-field-initializers]
//   10 | struct point origin = {1}, again = {.x = 1, .x = 2};
//      |                         ^
// warn_declarations.c:10:42: warning: a later initializer overrides this one [-Woverride-init]
//   10 | struct point origin = {1}, again = {.x = 1, .x = 2};
//      |                                          ^
// warn_declarations.c:12:15: warning: this parameter has the length 4, but was first declared with the length 3 [-Warray-parameter]
//   12 | void fill(int values[4], int count, int *more, int plain[2]);
//      |               ^^^^^^
// warn_declarations.c:12:42: warning: this parameter has no length, but was first declared with a variable length [-Wvla-parameter]
//   12 | void fill(int values[4], int count, int *more, int plain[2]);
//      |                                          ^^^^
// warn_declarations.c:12:52: warning: this parameter has the length 2, but was first declared with no length [-Warray-parameter]
//   12 | void fill(int values[4], int count, int *more, int plain[2]);
//      |                                                    ^^^^^
// warn_declarations.c:13:6: warning: 'main' should be 'int main(void)' or 'int main(int argc, char **argv)' [-Wmain]
//   13 | void main(int count) {
//      |      ^^^^
// warn_declarations.c:13:15: warning: the parameter 'count' is set but never read [-Wunused-but-set-parameter]
//   13 | void main(int count) {
//      |               ^^^^^
// warn_declarations.c:14:17: warning: the typedef 'unused' is not used [-Wunused-local-typedefs]
//   14 |     typedef int unused;
//      |                 ^^^^^^
// warn_declarations.c:17:63: warning: 7 is not a value of 'enum colour' [-Wswitch]
//   17 | void choose(enum colour colour) { switch (colour) { case RED: case 7: break; } }
//      |                                                               ^
// warn_declarations.c:18:56: warning: 'fast' is in a register, so 'volatile' does not keep its reads and writes [-Wvolatile-register-var]
//   18 | void first(void) { int marks[2]; register volatile int fast asm("rbx") = 0; marks[0] = fast; }
//      |                                                        ^^^^
// warn_declarations.c:18:24: warning: the variable 'marks' is set but never read [-Wunused-but-set-variable]
//   18 | void first(void) { int marks[2]; register volatile int fast asm("rbx") = 0; marks[0] = fast; }
//      |                        ^^^^^
// warn_declarations.c:5:18: warning: the constant 'limit' is not used [-Wunused-const-variable]
//   5 | static const int limit = 1;
//     |                  ^^^^^
