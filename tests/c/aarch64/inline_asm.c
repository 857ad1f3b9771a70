// gcc's constraints and modifiers, with instructions that Quad assembles itself.
#include <stdio.h>

typedef int Ints __attribute__((vector_size(16)));
typedef short Shorts __attribute__((vector_size(8)));

static long write_text(const char *text, long length) {
    register long x0 asm("x0") = 1;
    register const char *x1 asm("x1") = text;
    register long x2 asm("x2") = length;
    register long x8 asm("x8") = 64;
    asm volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
    return x0;
}

static int fetch_add(int *counter, int amount) {
    int old, sum, failed;
    asm volatile("1: ldaxr %w0, %3 // retried until the store succeeds\n"
                 "add %w1, %w0, %w4; stlxr %w2, %w1, %3\n"
                 "cbnz %w2, 1b"
                 : "=&r"(old), "=&r"(sum), "=&r"(failed), "+Q"(*counter)
                 : "Ir"(amount));
    return old;
}

static int is_odd(long number) {
    asm goto("tbnz %0, #0, %l[odd]" : : "r"(number) : : odd);
    return 0;
odd:
    return 1;
}

int main(void) {
    printf("%ld\n", write_text("hello\n", 6));

    int counter = 40;
    int old = fetch_add(&counter, 2);
    printf("%d %d %d %d\n", old, counter, is_odd(7), is_odd(8));

    // Each constant fits its letter, or else goes in a register.
    long a, b, c, d;
    asm("add %0, %1, %2" : "=r"(a) : "r"(1L), "rI"(4096L));
    asm("add %0, %1, %2" : "=r"(b) : "r"(1L), "rI"(4097L));
    asm("and %0, %1, %2" : "=r"(c) : "r"(-1L), "rL"(0xff00L));
    asm("and %0, %1, %2" : "=r"(d) : "r"(-1L), "rL"(0x1234L));
    printf("%ld %ld %lx %lx\n", a, b, c, d);

    asm("str %x1, %0" : "=m"(a) : "rZ"(0L));
    asm("mov %0, %n1" : "=r"(b) : "i"(5));
    asm("ldr %0, %a1" : "=r"(c) : "p"(&d) : "memory");
    int is_less, is_equal;
    asm("cmp %2, %3" : "=@cclt"(is_less), "=@cceq"(is_equal) : "r"(b), "r"(a));
    printf("%ld %ld %lx %d %d\n", a, b, c, is_less, is_equal);

    double root;
    float sum;
    Ints ints = {1, 2, 3, 4};
    Shorts shorts = {1, -2, 3, -4};
    asm("fsqrt %d0, %d1" : "=w"(root) : "w"(6.25));
    asm("fadd %s0, %s1, %s1" : "=w"(sum) : "x"(1.5f));
    asm("mul %0.4s, %0.4s, %0.4s" : "+w"(ints));
    asm("abs %0.4h, %0.4h" : "+w"(shorts));
    printf("%g %g %d %d\n", root, sum, ints[3], shorts[3]);

    // The allocator never gives these registers out.
    register long x16 asm("x16") = 20;
    register long x17 asm("x17");
    asm("add x17, x16, x16" : "=r"(x17) : "r"(x16));
    a = x17;
    asm volatile("mov x30, xzr; mov x19, xzr; movi v8.16b, #0" : : : "x30", "x19", "v8");
    printf("%ld\n", a);
}

// Expected:
// hello
// 6
// 40 42 1 0
// 4097 4098 ff00 1234
// 0 -5 1234 1 0
// 2.5 3 16 4
// 40
