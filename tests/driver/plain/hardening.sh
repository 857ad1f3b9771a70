cat >a.c <<'END'
#include <string.h>
__attribute__((noinline)) void fill(volatile char *p, int n) { while (n--) *p++ = 'x'; }
__attribute__((noinline)) void small(int n) { char buffer[16]; fill(buffer, n); }
void large(int n) { char buffer[100000], varying[n]; fill(buffer, sizeof buffer); fill(varying, n); }
int main(int count, char **words) { large(50000); small(count > 1 ? 40 : 16); }
END
for level in -O0 -O2; do
    flags="$level -fstack-protector-strong -fstack-clash-protection -fcf-protection -D_FORTIFY_SOURCE=2"
    $CC $flags a.c -Wl,-z,relro,-z,now
    ./a.out
    says 'stack smashing detected' sh -c '! ./a.out overflow'
    says 'GNU_STACK.* RW ' readelf -lW a.out
    $CC $flags -c a.c
    says 'IBT, SHSTK' readelf -n a.o
    says endbr64 objdump -d a.o
    says 'orq +\$0x0,\(%rsp\)' objdump -d a.o
done
