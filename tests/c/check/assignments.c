// What can be assigned to, and with what.
struct Opaque;
struct Fixed { const int id; };
struct Point { int x; };
void nothing(void);

void targets(struct Opaque *opaque, const int *view, struct Fixed fixed, struct Point point) {
    const int limit = 1;
    int list[2];
    register int quick;
    nothing = 0;
    list = 0;
    limit + 1 = 0;
    *opaque = *opaque;
    limit = 2;
    *view = 0;
    fixed = fixed;
    point++;
    &quick;
}

int *values(int n, int *p, const int *view, struct Point point, void (*callback)(int)) {
    n = nothing();
    n = point;
    p = n;
    n = p;
    p = view;
    double *other = p;
    callback(p);
    values(p, p, p, point, 0);
    return n;
}

// Expected:
// assignments.c:11:13: error: cannot assign to a function
//   11 |     nothing = 0;
//      |             ^
// assignments.c:12:10: error: cannot assign to an array, here of type 'int[2]'
//   12 |     list = 0;
//      |          ^
// assignments.c:13:15: error: cannot assign to an expression that is not an lvalue
//   13 |     limit + 1 = 0;
//      |               ^
// assignments.c:14:13: error: cannot assign to an object of the incomplete type 'struct Opaque'
//   14 |     *opaque = *opaque;
//      |             ^
// assignments.c:15:11: error: cannot assign to 'limit', which is 'const'
//   15 |     limit = 2;
//      |           ^
// assignments.c:8:15: note: it is declared here
//   8 |     const int limit = 1;
//     |               ^^^^^
// assignments.c:16:11: error: cannot assign to an object of the read-only type 'const int'
//   16 |     *view = 0;
//      |           ^
// assignments.c:17:11: error: cannot assign to 'struct Fixed', which has a 'const' member
//   17 |     fixed = fixed;
//      |           ^
// assignments.c:18:10: error: cannot increment a value of type 'struct Point'
//   18 |     point++;
//      |          ^
// assignments.c:19:5: error: cannot take the address of the 'register' variable 'quick'
//   19 |     &quick;
//      |     ^
// assignments.c:23:9: error: this expression is 'void', so it has no value to use
//   23 |     n = nothing();
//      |         ^
// assignments.c:24:9: error: incompatible types when assigning 'struct Point' to 'int'
//   24 |     n = point;
//      |         ^
// assignments.c:25:9: warning: assigning 'int' to 'int *' makes a pointer from an integer [-Wint-conversion]
//   25 |     p = n;
//      |         ^
// help: write '&' before it to give its address
//   25 +     p = &n;
// assignments.c:26:9: warning: assigning 'int *' to 'int' makes an integer from a pointer [-Wint-conversion]
//   26 |     n = p;
//      |         ^
// assignments.c:27:9: warning: assigning 'const int *' to 'int *' discards 'const' [-Wdiscarded-qualifiers]
//   27 |     p = view;
//      |         ^
// assignments.c:28:21: warning: initializing 'double *' with 'int *' mixes incompatible pointer types [-Wincompatible-pointer-types]
//   28 |     double *other = p;
//      |                     ^
// assignments.c:29:14: warning: passing 'int *' for 'int' in argument 1 of 'callback' makes an integer from a pointer [-Wint-conversion]
//   29 |     callback(p);
//      |              ^
// assignments.c:30:12: warning: passing 'int *' for 'int' in argument 1 of 'values' makes an integer from a pointer [-Wint-conversion]
//   30 |     values(p, p, p, point, 0);
//      |            ^
// assignments.c:31:12: warning: returning 'int' from a function whose result is 'int *' makes a pointer from an integer [-Wint-conversion]
//   31 |     return n;
//      |            ^
// help: write '&' before it to give its address
//   31 +     return &n;
