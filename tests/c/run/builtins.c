// Builtins on values that are known only at run time.
#include <limits.h>
#include <math.h>
#include <stdio.h>

#define CHECKED(op, Result, a, b) ({ Result r; int o = __builtin_##op##_overflow(a, b, &r); printf(" %d:%lld", o, (long long)r); })

int main(void) {
    volatile int zero = 0, twelve = 12, minus = -12, most = INT_MAX;
    volatile unsigned long all = -1;
    printf("%d %d %d %d %d %d %d %x\n", __builtin_clz(twelve), __builtin_ctz(twelve), __builtin_clrsb(minus), __builtin_ffs(zero),
           __builtin_ffs(twelve), __builtin_popcountl(all), __builtin_parity(most), __builtin_bswap32(twelve));
    CHECKED(add, int, most, 1);
    CHECKED(add, unsigned, most, 1);
    CHECKED(add, unsigned long, all, minus);
    CHECKED(sub, unsigned char, twelve, 13);
    CHECKED(mul, short, minus, twelve);
    CHECKED(mul, long, all, minus);
    CHECKED(mul, __int128, all, minus);
    CHECKED(mul, __int128, all, all);
    CHECKED(mul, unsigned, zero, minus);
    volatile double tiny = 1e-310, nan = NAN, low = -INFINITY;
    printf("\n%d %d %d %d %d %g\n", fpclassify(tiny) == FP_SUBNORMAL, !!isnan(nan), __builtin_isinf_sign(low), !!signbit((long double)low),
           islessgreater(nan, tiny), copysign(twelve, low));
    struct { char first[4], second[6]; } pair;
    printf("%zu %zu\n", __builtin_object_size(&pair.first[1], 0), __builtin_object_size(&pair.first[1], 1));
    printf("%d %d %d %d\n", 31 - __builtin_clz(twelve), __builtin_clzl(all) ^ 63, 31 - __builtin_clzl(twelve), 63 - __builtin_clz(most));
}

// Expected:
// 28 2 27 0 3 64 1 c000000
//  1:-2147483648 0:2147483648 0:-13 1:255 0:-144 1:12 0:12 1:1 0:0
// 1 1 -1 1 0 -12
// 9 3
// 3 63 -29 62
