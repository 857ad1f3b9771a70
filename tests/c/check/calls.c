// Calls of functions and of builtins.
struct Opaque;
struct Opaque make(void);
void take(struct Opaque);
void two(int, int);
int old(int) __attribute__((deprecated));
int gone(int) __attribute__((unavailable));

void calls(int n, void (*callback)(int), struct Opaque *opaque) {
    n();
    make();
    take(n);
    two(1);
    callback();
    old(1);
    gone(1);
    later(1);
    puts("");
}

double later(int n) { return n; }
void puts(int);

void builtins(int n, __builtin_va_list list) {
    __builtin_nonsense(1);
    __builtin_isnan(n);
    __builtin_object_size(&n, 4);
    __builtin_frame_address(n);
    __builtin_choose_expr(n, 1, 2);
    __builtin_cpu_supports("telepathy");
    __atomic_always_lock_free(n, 0);
    __builtin_va_start(list, n);
    __builtin_va_arg(n, int);
    __builtin_va_arg(list, struct Opaque);
    __builtin_va_arg(list, char);
}

// Expected:
// calls.c:10:5: error: cannot call 'int', which is not a function
//   10 |     n();
//      |     ^
// calls.c:11:5: error: the result of this call has the incomplete type 'struct Opaque'
//   11 |     make();
//      |     ^
// calls.c:12:10: error: this argument's parameter has the incomplete type 'struct Opaque'
//   12 |     take(n);
//      |          ^
// calls.c:13:5: error: 'two' takes 2 arguments, but is given 1
//   13 |     two(1);
//      |     ^^^
// calls.c:5:6: note: it is declared here
//   5 | void two(int, int);
//     |      ^^^
// calls.c:14:5: error: 'callback' takes 1 argument, but is given 0
//   14 |     callback();
//      |     ^^^^^^^^
// calls.c:9:26: note: it is declared here
//   9 | void calls(int n, void (*callback)(int), struct Opaque *opaque) {
//     |                          ^^^^^^^^
// calls.c:15:5: warning: 'old' is deprecated [-Wdeprecated-declarations]
//   15 |     old(1);
//      |     ^^^
// calls.c:16:5: error: 'gone' is unavailable
//   16 |     gone(1);
//      |     ^^^^
// calls.c:17:5: warning: implicit declaration of the function 'later' [-Wimplicit-function-declaration]
//   17 |     later(1);
//      |     ^^^^^
// calls.c:18:5: warning: implicit declaration of the function 'puts' [-Wimplicit-function-declaration]
//   18 |     puts("");
//      |     ^^^^
// help: 'puts' is declared in <stdio.h>; add '#include <stdio.h>'
// calls.c:21:8: error: 'later' is declared as 'double (int)', but was 'int ()'
//   21 | double later(int n) { return n; }
//      |        ^^^^^
// calls.c:17:5: note: this call declared it implicitly
//   17 |     later(1);
//      |     ^^^^^
// calls.c:22:6: warning: 'puts' is also the name of the C library's 'int (const char *)' [-Wbuiltin-declaration-mismatch]
//   22 | void puts(int);
//      |      ^^^^
// calls.c:22:6: warning: 'puts' was called as 'int (const char *)' before this declaration [-Wbuiltin-declaration-mismatch]
//   22 | void puts(int);
//      |      ^^^^
// calls.c:25:5: error: the builtin '__builtin_nonsense' is not supported
//   25 |     __builtin_nonsense(1);
//      |     ^^^^^^^^^^^^^^^^^^
// calls.c:26:5: error: '__builtin_isnan' cannot be applied to 'int'
//   26 |     __builtin_isnan(n);
//      |     ^^^^^^^^^^^^^^^
// calls.c:27:5: error: argument 2 of '__builtin_object_size' must be from 0 to 3
//   27 |     __builtin_object_size(&n, 4);
//      |     ^
// calls.c:28:29: error: argument 1 of '__builtin_frame_address' must be an integer constant
//   28 |     __builtin_frame_address(n);
//      |                             ^
// calls.c:29:27: error: the condition of '__builtin_choose_expr' must be an integer constant
//   29 |     __builtin_choose_expr(n, 1, 2);
//      |                           ^
// calls.c:30:28: error: asking about 'telepathy' is not supported
//   30 |     __builtin_cpu_supports("telepathy");
//      |                            ^
// calls.c:31:31: error: the size of an atomic object must be an integer constant
//   31 |     __atomic_always_lock_free(n, 0);
//      |                               ^
// calls.c:32:30: warning: 'va_start' needs the last parameter that has a name [-Wvarargs]
//   32 |     __builtin_va_start(list, n);
//      |                              ^
// calls.c:32:5: error: 'va_start' is used in a function that has no variable arguments
//   32 |     __builtin_va_start(list, n);
//      |     ^
// calls.c:33:22: error: 'va_arg' needs a 'va_list', not 'int'
//   33 |     __builtin_va_arg(n, int);
//      |                      ^
// calls.c:34:22: error: an argument cannot have the type 'struct Opaque'
//   34 |     __builtin_va_arg(list, struct Opaque);
//      |                      ^
// calls.c:35:22: warning: 'char' is promoted to 'int' when it is passed through '...'
//   35 |     __builtin_va_arg(list, char);
//      |                      ^
