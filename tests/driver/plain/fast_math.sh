# defines MACROS FLAGS...: of the macros about floating point, these flags define just those.
defines() {
    expected=$1 && shift
    found=$($CC "$@" -dM -E - </dev/null | sed -nE 's/^#define __(FAST|FINITE|NO|ASSOCIATIVE|RECIPROCAL)_?(MATH|TRAPPING|SIGNED)(.*) 1$/\1_\2/p')
    [ "$(echo $(echo "$found" | sort))" = "$expected" ]
}
all='ASSOCIATIVE_MATH FAST_MATH FINITE_MATH NO_MATH NO_SIGNED NO_TRAPPING RECIPROCAL_MATH'
defines "$all" -Ofast
defines "$all" -fno-finite-math-only -ffast-math -O0
defines '' -Ofast -O2
defines '' -fno-fast-math -Ofast
defines '' -ffinite-math-only -fno-fast-math
defines '' -fassociative-math
defines 'ASSOCIATIVE_MATH NO_MATH NO_SIGNED NO_TRAPPING RECIPROCAL_MATH' -fno-finite-math-only -Ofast
defines 'FINITE_MATH NO_MATH' -ffast-math -fno-unsafe-math-optimizations
defines 'FINITE_MATH NO_MATH NO_SIGNED RECIPROCAL_MATH' -ffast-math -ftrapping-math

cat >parts.c <<'END'
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
volatile double negative = -1, smallest = DBL_MIN, result;
volatile _Complex double large = __builtin_complex(1e300, 1e300);
int main(void) {
    result = sqrt(negative);
    int sets_errno = *(volatile int *)&errno == EDOM;
    result = smallest / 4;
    int keeps_subnormals = result * 4 == smallest;
    printf("%d %d %g\n", sets_errno, keeps_subnormals, fabs(__real__(large / large)));
}
END
gives() {
    expected=$1 && shift
    $CC -O2 "$@" parts.c -lm
    says "^$expected\$" ./a.out
}
gives '1 1 1'
gives '0 0 nan' -Ofast
gives '1 1 1' -Ofast -O2
gives '1 1 1' -ffast-math -fno-fast-math
gives '1 0 nan' -ffast-math -fmath-errno
gives '0 0 1' -ffast-math -fno-cx-limited-range
gives '0 1 1' -fno-math-errno
omits crtfastmath $CC -### -ffast-math -shared hello.c
