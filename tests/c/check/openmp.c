// flags: -fopenmp
int used, plain;
int get(void) { return used; }
#pragma omp threadprivate(used)
#pragma omp barrier

void directives(int n, int *p) {
#pragma omp target
#pragma omp parallel nowait
#pragma omp parallel private(get)
#pragma omp parallel private(n) shared(n)
#pragma omp parallel copyin(plain)
#pragma omp parallel reduction(+ : p)
#pragma omp threadprivate(n)
#pragma omp section
    ;
#pragma omp parallel default(none) shared(p)
    *p = n + n + plain;
#pragma omp atomic
    n = plain + 1;
    struct { int a; } x, y = {0};
#pragma omp atomic write
    x = y;
    int varying[n];
#pragma omp task
    varying[0] = x.a;
    int nested(void) { return n; }
#pragma omp parallel
    nested();
#pragma omp sections
    { n++; n--; }
    n =
#pragma omp barrier
    1;
}

int loops(int n) {
#pragma omp for
    while (n) {}
#pragma omp for
    for (int i = 0; i < n && n; i++) {}
#pragma omp for collapse(2)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) {}
#pragma omp for collapse(n)
    for (double i = 0; i < 1.5; i++) {}
#pragma omp for
    for (int i = 0; i < n; i++) {
        break;
    inside:
        return 1;
    }
    while (n) {
#pragma omp critical
        if (n) continue; else goto outside;
    }
#pragma omp master
    {
#pragma omp barrier
        if (n)
#pragma omp flush
#pragma omp critical(1)
        ;
    }
outside:
    goto inside;
}

void declared_again(void) {
#pragma omp parallel private(plain)
    {
        extern int plain;
        plain = 1;
    }
    extern int plain;
}

// Expected:
// openmp.c:4:27: error: a variable must be made 'threadprivate' before it is used
//   4 | #pragma omp threadprivate(used)
//     |                           ^
// openmp.c:5:1: error: this directive must be in a function
//   5 | #pragma omp barrier
//     | ^
// openmp.c:8:1: error: the OpenMP directive 'target' is not supported
//   8 | #pragma omp target
//     | ^
// openmp.c:9:22: error: 'nowait' is not supported on 'omp parallel'
//   9 | #pragma omp parallel nowait
//     |                      ^^^^^^
// openmp.c:10:30: error: 'get' is not a variable
//   10 | #pragma omp parallel private(get)
//      |                              ^^^
// openmp.c:11:40: error: 'n' is in more than one clause
//   11 | #pragma omp parallel private(n) shared(n)
//      |                                        ^
// openmp.c:12:29: error: 'copyin' needs a variable that is 'threadprivate'
//   12 | #pragma omp parallel copyin(plain)
//      |                             ^^^^^
// openmp.c:13:22: error: this form of 'reduction' is not supported
//   13 | #pragma omp parallel reduction(+ : p)
//      |                      ^^^^^^^^^
// openmp.c:14:27: error: a variable that is 'threadprivate' cannot be automatic
//   14 | #pragma omp threadprivate(n)
//      |                           ^
// openmp.c:15:1: error: 'omp section' must be directly inside 'omp sections'
//   15 | #pragma omp section
//      | ^
// openmp.c:18:10: error: 'n' is in no clause, which 'default(none)' asks for
//   18 |     *p = n + n + plain;
//      |          ^
// openmp.c:18:18: error: 'plain' is in no clause, which 'default(none)' asks for
//   18 |     *p = n + n + plain;
//      |                  ^^^^^
// openmp.c:20:5: error: this statement has no form that 'omp atomic' allows
//   20 |     n = plain + 1;
//      |     ^
// openmp.c:23:5: error: 'omp atomic' needs an object of a scalar type
//   23 |     x = y;
//      |     ^
// openmp.c:25:1: error: a task's own copy of 'varying', whose size varies, is not supported
//   25 | #pragma omp task
//      | ^
// openmp.c:29:5: error: using a nested function from outside an OpenMP region is not supported
//   29 |     nested();
//      |     ^^^^^^
// openmp.c:31:12: error: expected '#pragma omp section' or '}', but found 'n'
//   31 |     { n++; n--; }
//      |            ^
// openmp.c:33:1: error: expected an expression, but found an OpenMP directive
//   33 | #pragma omp barrier
//      | ^
// openmp.c:39:5: error: expected 'for', but found 'while'
//   39 |     while (n) {}
//      |     ^^^^^
// openmp.c:41:5: error: an OpenMP loop must have a form like 'for (i = first; i < limit; i += step)'
//   41 |     for (int i = 0; i < n && n; i++) {}
//      |     ^
// openmp.c:44:9: error: a collapsed loop that depends on one around it is not supported
//   44 |         for (int j = 0; j < i; j++) {}
//      |         ^
// openmp.c:45:26: error: the argument of 'collapse' must be an integer constant
//   45 | #pragma omp for collapse(n)
//      |                          ^
// openmp.c:45:1: error: static assertion failed: the variable of an OpenMP loop must be a pointer, or an integer of at most 64 bits
//   45 | #pragma omp for collapse(n)
//      | ^
// <quad>/openmp.c:128:1: note: in the expansion of macro 'omp level'
//   128 | _Static_assert(sizeof $name <= 8 && (__builtin_classify_type($name) == 1 || __builtin_classify_type($name) == 5),
//       | ^
// openmp.c:45:1: error: static assertion failed: the limit and the step of an OpenMP loop cannot be floating
//   45 | #pragma omp for collapse(n)
//      | ^
// <quad>/openmp.c:132:1: note: in the expansion of macro 'omp level'
//   132 | _Static_assert(__builtin_classify_type($_bound) != 8 && __builtin_classify_type($_amount) == 1,
//       | ^
// openmp.c:49:9: error: cannot jump out of an OpenMP construct
//   49 |         break;
//      |         ^
// openmp.c:51:9: error: cannot jump out of an OpenMP construct
//   51 |         return 1;
//      |         ^
// openmp.c:55:16: error: cannot jump out of an OpenMP construct
//   55 |         if (n) continue; else goto outside;
//      |                ^
// openmp.c:59:1: error: the whole team must reach this directive, so it cannot be in the construct around it
//   59 | #pragma omp barrier
//      | ^
// openmp.c:61:1: error: this directive is no statement, and so needs braces around it
//   61 | #pragma omp flush
//      | ^
// openmp.c:62:1: error: a critical section is named by an identifier
//   62 | #pragma omp critical(1)
//      | ^
// openmp.c:55:31: error: cannot jump out of an OpenMP construct
//   55 |         if (n) continue; else goto outside;
//      |                               ^
// openmp.c:66:5: error: cannot jump into an OpenMP construct
//   66 |     goto inside;
//      |     ^
// openmp.c:47:1: note: it starts here
//   47 | #pragma omp for
//      | ^
// openmp.c:72:20: error: declaring 'plain' again where OpenMP makes it private is not supported
//   72 |         extern int plain;
//      |                    ^
