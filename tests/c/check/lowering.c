// flags: -fexceptions
// What is found only while instructions are written, and only in live code.
typedef int Eight __attribute__((vector_size(32)));
struct Huge { char bytes[1L << 32]; };
struct Pair { long a, b; };
long double release(int *);
__attribute__((target("avx"))) void wide(Eight);
void forbidden(void) __attribute__((error("the reason")));
extern inline __attribute__((always_inline, gnu_inline)) void old_style(n) int n; {}

void lowered(int n, struct Huge *huge, Eight eight, struct Pair pair) {
    int guarded __attribute__((cleanup(release)));
    auto void announced(void);
    *huge = huge[1];
    wide(eight);
    __builtin_va_arg_pack();
    old_style(pair);
    __asm__("" : : "i"(n + 1));
    __asm__("%1" : : "r"(n));
    __asm__("%[other]" : : "r"(n));
    if (0) forbidden();
    forbidden();
    { void announced(void) {} }
    announced();
}

// Expected:
// lowering.c:11:6: warning: 'lowered' passes a vector in memory, where code built with -mavx uses a register [-Wpsabi]
//   11 | void lowered(int n, struct Huge *huge, Eight eight, struct Pair pair) {
//      |      ^^^^^^^
// lowering.c:12:9: error: with '-fexceptions', this function is not supported as a cleanup; call it from a plain one
//   12 |     int guarded __attribute__((cleanup(release)));
//      |         ^
// lowering.c:14:11: error: this object is larger than the limit of 2147483647 bytes
//   14 |     *huge = huge[1];
//      |           ^
// lowering.c:15:5: error: this call passes a vector in registers that the caller's target lacks
//   15 |     wide(eight);
//      |     ^
// lowering.c:16:5: error: a pack of arguments can only be passed on, by a function that is 'always_inline'
//   16 |     __builtin_va_arg_pack();
//      |     ^
// lowering.c:17:5: error: this argument does not suit the parameter of a function that must be inlined
//   17 |     old_style(pair);
//      |     ^
// lowering.c:17:5: note: in this call of 'old_style'
//   17 |     old_style(pair);
//      |     ^
// lowering.c:18:26: error: this asm operand cannot meet the constraint 'i'
//   18 |     __asm__("" : : "i"(n + 1));
//      |                          ^
// lowering.c:19:5: error: this asm statement has no operand 1
//   19 |     __asm__("%1" : : "r"(n));
//      |     ^
// lowering.c:20:5: error: this asm statement has no operand named 'other'
//   20 |     __asm__("%[other]" : : "r"(n));
//      |     ^
// lowering.c:24:5: error: this refers to a nested function, or a variable, that is out of reach
//   24 |     announced();
//      |     ^
// lowering.c:22:5: error: 'forbidden' must not be called: the reason
//   22 |     forbidden();
//      |     ^
// lowering.c:13:15: error: the nested function 'announced' is declared but never defined
//   13 |     auto void announced(void);
//      |               ^^^^^^^^^
