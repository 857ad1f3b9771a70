# An operand that is printed without its `$` is the symbol itself, and a statement without operands touches memory.
cat >a.c <<'END'
#include <string.h>
struct { long first, second; } pair = {1, 2};
int counter;
static inline long load(long *address) {
    long value;
    __asm__("movq %P1, %0" : "=r"(value) : "p"(address));
    return value;
}
int main(void) {
    long p, choice, any, memory;
    __asm__("movq %P1, %0" : "=r"(p) : "p"(&pair.second));
    __asm__("movq %P1, %0" : "=r"(choice) : "ir"(&pair.second));
    __asm__("movq %c1, %0" : "=r"(any) : "X"(&pair.second));
    __asm__("movq %P1(%2), %0" : "=r"(memory) : "m"(pair), "r"(8L));
    counter = 1;
    __asm__("addl $41, counter(%rip)");
    return p != 2 || choice != 2 || any != 2 || memory != 2 || counter != 42 || load(&pair.second) != 2;
}
END
for flags in -O2 '-O2 -D_FORTIFY_SOURCE=2'; do
    $CC $flags -fno-pie -no-pie a.c
    ./a.out
done
