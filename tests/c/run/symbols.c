// Attributes and kinds of inline that decide which symbols exist.
#include <stdio.h>

static int order;
__attribute__((constructor(200))) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor(101))) static void first(void) { order = order * 10 + 1; }
__attribute__((destructor)) static void last(void) { puts("last"); }

static inline int hidden_target(void) { return 7; }
int other_name(void) __attribute__((alias("hidden_target")));
extern int absent(void) __attribute__((weak));
static int by_weakref(void) __attribute__((weakref("also_absent")));
int renamed(const char *) __asm__("puts");

inline int made_external(void) { return 1; }
extern int made_external(void);
static inline int from_data(void) { return 2; }
static int (*const pointers[])(void) = {made_external, from_data};

extern inline __attribute__((always_inline, gnu_inline)) int counted(const char *format, ...) {
    printf("%d: ", __builtin_va_arg_pack_len());
    return printf(format, __builtin_va_arg_pack());
}

int old_style(letter, ratio) char letter; float ratio; { return letter * ratio; }

int main(void) {
    renamed("first");
    printf("%d %d %d %d\n", order, other_name(), !absent, !by_weakref);
    counted("%d %d %g\n", pointers[0]() + pointers[1](), old_style(4, 2.5), 0.5);
}

// Expected:
// first
// 12 7 1 1
// 3: 3 10 0.5
// last
