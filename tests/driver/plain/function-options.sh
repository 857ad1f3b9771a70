# The attribute `optimize` and the pragmas change one function's options.
cat >wraps.c <<'END'
#include <limits.h>
#define GROWS(name) __attribute__((noinline)) int name(int x) { return x + 1 > x; }
#pragma GCC push_options
#pragma GCC optimize("O3,unroll-loops", "-fwrapv")
GROWS(wraps)
#pragma GCC pop_options
__attribute__((optimize("no-strict-overflow"))) GROWS(by_attribute)
__attribute__((optimize(0))) GROWS(unoptimized)
volatile int largest = INT_MAX;
int main(void) { return wraps(largest) || by_attribute(largest) || unoptimized(largest); }
END
$CC -O2 wraps.c
./a.out

root() {
    printf '%s\ndouble f(double x) { return __builtin_sqrt(x); }\n' "$2" >root.c
    $CC -O2 $1 -S root.c -o -
}
says 'sqrt@PLT' root -ffast-math '#pragma GCC optimize "no-fast-math"'
omits 'sqrt@PLT' root '' '#pragma GCC optimize("Ofast")'
says 'sqrt@PLT' root '' '_Pragma("GCC optimize \"fast-math\"") _Pragma("GCC reset_options")'
says 'sqrt@PLT' root '' '_Pragma("GCC push_options") _Pragma("GCC optimize \"fast-math\"") _Pragma("GCC pop_options")'
refuses "option 'short-enums' is not supported" root '' '#pragma GCC optimize("short-enums")'
refuses "option '-fpack-struct' is not supported" root '' '__attribute__((optimize("-fpack-struct")))'
refuses 'not allowed inside a function' root '' 'void g(void) { _Pragma("GCC optimize \"wrapv\"") }'

# Only -fno-trapping-math lets a guarded conversion run first.
echo 'int clamp(double x) { return x < 1e9 ? (int)x : 0; }' >clamp.c
omits cmov $CC -O2 -S clamp.c -o -
says cmov $CC -O2 -fno-trapping-math -S clamp.c -o -

# A function that is declared inline and is hardly larger than its call is inlined even for size.
echo 'static inline int known(int x) { return __builtin_constant_p(x + 1); } int main(void) { return !known(1) || !known(2); }' >known.c
$CC -Os known.c
./a.out
