# Needs valgrind.
cat >a.c <<'END'
#include <stdlib.h>
static inline void poke(volatile char *p) {
    p[8] = 1;
}
int main(void) {
    poke(malloc(8));
}
END
for level in -O0 -O2; do
    $CC -g $level a.c
    says 'at 0x.*: poke \(a.c:3\)' valgrind -q ./a.out
    says 'by 0x.*: main \(a.c:6\)' valgrind -q ./a.out
done

$CC -fsanitize=all hello.c -o checked
says 'cannot run under valgrind' sh -c '! valgrind -q ./checked'
