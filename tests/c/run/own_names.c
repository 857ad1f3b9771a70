// Which function a name means, and what an attribute promises about it.
#include <stddef.h>
int printf(const char *, ...);
_Noreturn void abort(void);

// C leaves these names to the program.
char *index(const char *, int);
int ffs(int);
static int calls;

int replacement(void) { return 42; }
int parse(void);
static int early(void) { return parse(); }
int parse(void) __asm__("replacement");
int old_parse(void) __asm__("parse");
int old_parse(void) { return 1; }

int counted_puts(const char *text) { return *text; }
int puts(const char *) __asm__("counted_puts");

int count(void);
int count_once(void) __asm__("count") __attribute__((const));

// The attribute describes the function that the result points to.
__attribute__((noinline)) void(__attribute__((noreturn)) * handler(void))(void) { return abort; }

static int starts;
__attribute__((constructor)) static void start(void);
__attribute__((constructor(200))) static void start(void) { starts++; }

int main(int argc, char **argv) {
    index("word", 0);
    printf("%d %d\n", calls, ffs(8));
    printf("%d %d %d\n", early(), parse(), old_parse());
    printf("%d\n", __builtin_puts("a"));
    count();
    count();
    printf("%d\n", argc > 5 ? count_once() : calls);
    handler();
    printf("%d\n", starts);
}

char *index(const char *text, int letter) { calls++; return NULL; }
int ffs(int bits) { return -bits; }
__attribute__((noinline)) int count(void) { return ++calls; }

// Expected:
// 1 -8
// 42 42 1
// 97
// 3
// 1
