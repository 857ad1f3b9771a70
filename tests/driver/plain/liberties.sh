# Some flags need no action because Quad never takes the liberty that they deny. These programs would show it if it did.
cat >a.c <<'END'
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#define APART __attribute__((noinline))

APART int aliasing(int *whole, short *part) { *whole = 1; *part = 2; return *whole; }
APART __attribute__((nonnull)) int null_check(int *pointer) { return pointer ? 1 : 2; }
APART int pointer_wraps(char *start, uintptr_t length) { return start + length < start; }
struct { int first[1], second[3]; } table = {{1}, {2, 3, 4}};
APART int past_the_bound(int count) { int sum = 0; for (int i = 0; i < count; i++) sum += table.first[i]; return sum; }
APART void store_if(int *target, const int *wanted, int count) { for (int i = 0; i < count; i++) if (wanted[i]) *target = i; }
static const int one[] = {7}, same[] = {7};
const int *volatile addresses[] = {one, same};
APART double product_plus(double x, double y, double z) { return x * y + z; }
APART double whole_part(double x) { return floor(x); }
APART void wait_for(unsigned odd) { while (odd) odd += 2; }

int main(int count, char **words) {
    int whole, *volatile null = 0, unwanted[8] = {0};
    if (count > 1) wait_for(count | 1);
    if (aliasing(&whole, (short *)&whole) != 2) return 1;
    if (null_check(null) != 2) return 2;
    if (!pointer_wraps(*words, -(uintptr_t)count)) return 3;
    if (past_the_bound(count + 3) != 10) return 4;
    store_if((int *)addresses[0], unwanted, count + 7);
    if (addresses[0] == addresses[1]) return 5;
    volatile double near = 1 + 0x1p-30, half = 0.5;
    if (product_plus(near, near, -(1 + 0x1p-29)) != 0) return 6;
    feclearexcept(FE_INEXACT);
    if (whole_part(half) != 0 || fetestexcept(FE_INEXACT)) return 7;
}
END
$CC -O2 -w -fno-strict-aliasing -fno-delete-null-pointer-checks -fwrapv-pointer -fno-aggressive-loop-optimizations \
    -fno-allow-store-data-races -fno-merge-all-constants -ffp-contract=off -fno-fp-int-builtin-inexact \
    -fno-finite-loops a.c -lm
./a.out
status=0 && timeout 0.2 ./a.out forever || status=$?
[ $status = 124 ]

# A C library writes its own memset as a loop.
echo 'void *memset(void *to, int byte, unsigned long n) { char *p = to; while (n--) *p++ = byte; return to; }' >own.c
omits '(call|jmp).*memset' $CC -O2 -fno-tree-loop-distribute-patterns -S own.c -o -
