// Operands that an operator cannot take.
struct Opaque;
struct Empty {};
struct Flags { int bit : 1; } flags;
typedef int Four __attribute__((vector_size(16)));
extern void mark;
void nothing(void);

void operators(int n, int *p, char *s, struct Opaque *opaque, struct Empty *empty) {
    -flags;
    &1;
    &flags.bit;
    &mark;
    *n;
    __real__ p;
    p * 2;
    empty - empty;
    opaque + 1;
    p == n;
    p == s;
    n ? flags : 1;
    n ? p : s;
    n ? p : n;
    if (flags) {}
    (void)*opaque;
    (struct Opaque)n;
    (double)p;
    (int)p;
    (char *)n;
}

void postfix(int n, int *p, struct Flags *pointer, struct Opaque *opaque) {
    n[0];
    p[1.5];
    (&nothing)[0];
    flags->bit;
    pointer.bit;
    flags.bat;
    opaque->size;
}

void types(Four four) {
    sizeof(struct Opaque);
    sizeof flags.bit;
    __alignof__ flags.bit;
    typeof(flags.bit) copy;
    _Generic(1, struct Opaque: 0, int: 1);
    _Generic(1, int: 0, signed: 1);
    _Generic(1, char: 0);
    __builtin_convertvector(four, double);
}

// Expected:
// operators.c:10:5: error: unary '-' cannot be applied to 'struct Flags'
//   10 |     -flags;
//      |     ^
// operators.c:11:5: error: cannot take the address of an expression that is not an lvalue
//   11 |     &1;
//      |     ^
// operators.c:12:5: error: cannot take the address of a bit-field
//   12 |     &flags.bit;
//      |     ^
// operators.c:13:5: warning: taking the address of an expression of type 'void'
//   13 |     &mark;
//      |     ^
// operators.c:14:5: error: unary '*' needs a pointer, not 'int'
//   14 |     *n;
//      |     ^
// operators.c:15:5: error: 'int *' has no real and imaginary parts
//   15 |     __real__ p;
//      |     ^
// operators.c:16:7: error: '*' cannot be applied to 'int *' and 'int'
//   16 |     p * 2;
//      |       ^
// operators.c:17:11: error: cannot subtract pointers to objects that have no size
//   17 |     empty - empty;
//      |           ^
// operators.c:18:12: error: arithmetic on a pointer to the incomplete type 'struct Opaque'
//   18 |     opaque + 1;
//      |            ^
// operators.c:19:7: warning: comparison between a pointer and an integer
//   19 |     p == n;
//      |       ^
// operators.c:20:7: warning: comparison of the distinct pointer types 'int *' and 'char *'
//   20 |     p == s;
//      |       ^
// operators.c:21:7: error: the branches of '?:' have the incompatible types 'struct Flags' and 'int'
//   21 |     n ? flags : 1;
//      |       ^
// operators.c:22:7: warning: the branches of '?:' have the distinct pointer types 'int *' and 'char *'
//   22 |     n ? p : s;
//      |       ^
// operators.c:23:7: warning: one branch of '?:' is a pointer and the other an integer
//   23 |     n ? p : n;
//      |       ^
// operators.c:24:9: error: a condition must be a number or a pointer, not 'struct Flags'
//   24 |     if (flags) {}
//      |         ^
// operators.c:25:11: error: cannot use a value of the incomplete type 'struct Opaque'
//   25 |     (void)*opaque;
//      |           ^
// operators.c:26:5: error: cannot cast to the incomplete type 'struct Opaque'
//   26 |     (struct Opaque)n;
//      |     ^
// operators.c:27:5: error: cannot cast 'int *' to 'double'
//   27 |     (double)p;
//      |     ^
// operators.c:28:5: warning: cast from a pointer to an integer of another size [-Wpointer-to-int-cast]
//   28 |     (int)p;
//      |     ^
// operators.c:29:5: warning: cast to a pointer from an integer of another size [-Wint-to-pointer-cast]
//   29 |     (char *)n;
//      |     ^
// operators.c:33:6: error: cannot subscript 'int', which is neither an array nor a pointer
//   33 |     n[0];
//      |      ^
// operators.c:34:6: error: a subscript must be an integer, not 'double'
//   34 |     p[1.5];
//      |      ^
// operators.c:35:15: error: cannot subscript a pointer to a function
//   35 |     (&nothing)[0];
//      |               ^
// operators.c:36:10: error: '->' needs a pointer to a struct or union, not 'struct Flags'
//   36 |     flags->bit;
//      |          ^^
// help: use '.' to reach a member of a struct or union
// operators.c:37:12: error: '.' needs a struct or union, not 'struct Flags *'
//   37 |     pointer.bit;
//      |            ^
// help: use '->' to reach a member through a pointer
// operators.c:38:11: error: 'struct Flags' has no member named 'bat'
//   38 |     flags.bat;
//      |           ^^^
// help: did you mean 'bit'?
// operators.c:39:13: error: cannot reach the member 'size' of the incomplete type 'struct Opaque'
//   39 |     opaque->size;
//      |             ^^^^
// operators.c:43:5: error: cannot apply 'sizeof' to the incomplete type 'struct Opaque'
//   43 |     sizeof(struct Opaque);
//      |     ^
// operators.c:44:5: error: cannot apply 'sizeof' to a bit-field
//   44 |     sizeof flags.bit;
//      |     ^
// operators.c:45:5: error: cannot apply '_Alignof' to a bit-field
//   45 |     __alignof__ flags.bit;
//      |     ^
// operators.c:46:17: error: cannot apply 'typeof' to a bit-field
//   46 |     typeof(flags.bit) copy;
//      |                 ^
// operators.c:47:17: error: a '_Generic' association needs a complete type of fixed size, not 'struct Opaque'
//   47 |     _Generic(1, struct Opaque: 0, int: 1);
//      |                 ^
// operators.c:48:25: error: this '_Generic' association repeats an earlier one
//   48 |     _Generic(1, int: 0, signed: 1);
//      |                         ^
// operators.c:49:14: error: no '_Generic' association matches 'int'
//   49 |     _Generic(1, char: 0);
//      |              ^
// operators.c:50:29: error: cannot convert 'Four' (that is, '__vector(4) int') to 'double' lane by lane
//   50 |     __builtin_convertvector(four, double);
//      |                             ^
