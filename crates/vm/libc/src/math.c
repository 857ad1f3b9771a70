/* <math.h>. This file includes itself once for each floating type. The machine does the arithmetic.
   Defines: acos* asin* atan* atan2* cos* sin* tan* acosh* asinh* atanh* cosh* sinh* tanh* exp* exp2* expm1* log* log10*
   log1p* log2* logb* ilogb* frexp* ldexp* modf* scalbn* scalbln* cbrt* fabs* hypot* pow* sqrt* erf* erfc* lgamma* tgamma*
   ceil* floor* nearbyint* rint* round* roundeven* trunc* lrint* lround* llrint* llround* fmod* remainder* remquo*
   copysign* nan* nextafter* nexttoward* fdim* fmax* fmin* fma* */
#ifndef T
#include <__vm.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>

#define T double
#define F(name) name
#include <math.c>
#define T float
#define F(name) name##f
#include <math.c>
#define T long double
#define F(name) name##l
#include <math.c>
#else

/* Sets errno if a result shows an error that its operands did not bring. */
static T F(checked)(T result, T x, T y) {
    if (isfinite(result)) return result;
    if (isnan(result) && !isnan(x) && !isnan(y)) errno = EDOM;
    if (isinf(result) && isfinite(x) && isfinite(y)) errno = ERANGE;
    return result;
}

static T F(exact)(const char *name, T x, T y, T z) {
    T numbers[3] = {x, y, z};
    __vm_math(name, numbers, sizeof(T));
    return numbers[0];
}

static T F(approximate)(const char *name, T x, T y) {
    T numbers[3] = {x, y, 0};
    int raised = __vm_math(name, numbers, sizeof(T));
    if (raised & FE_INVALID) errno = EDOM;
    if (raised & (FE_DIVBYZERO | FE_OVERFLOW) || (raised & FE_UNDERFLOW && numbers[0] == 0)) errno = ERANGE;
    return numbers[0];
}

#define ONE(name) T F(name)(T x) { return F(approximate)(#name, x, 0); }
#define TWO(name) T F(name)(T x, T y) { return F(approximate)(#name, x, y); }
ONE(acos) ONE(asin) ONE(atan) ONE(cos) ONE(sin) ONE(tan) ONE(acosh) ONE(asinh) ONE(atanh) ONE(cosh) ONE(sinh) ONE(tanh)
ONE(exp) ONE(exp2) ONE(expm1) ONE(log) ONE(log10) ONE(log1p) ONE(log2) ONE(cbrt) ONE(erf) ONE(erfc) ONE(lgamma) ONE(tgamma)
TWO(atan2) TWO(hypot) TWO(pow)

#define WHOLE(name) T F(name)(T x) { return F(exact)(#name, x, 0, 0); }
WHOLE(ceil) WHOLE(floor) WHOLE(nearbyint) WHOLE(rint) WHOLE(round) WHOLE(roundeven) WHOLE(trunc)

static long F(to_long)(T whole) { return whole >= -0x1p63 && whole < 0x1p63 ? (long)whole : LONG_MIN; }
long F(lrint)(T x) { return F(to_long)(F(rint)(x)); }
long F(lround)(T x) { return F(to_long)(F(round)(x)); }
long long F(llrint)(T x) { return F(lrint)(x); }
long long F(llround)(T x) { return F(lround)(x); }

T F(fabs)(T x) { return F(__builtin_fabs)(x); }
T F(copysign)(T x, T y) { return F(__builtin_copysign)(x, y); }
T F(sqrt)(T x) { return x < 0 ? (errno = EDOM, -(T)NAN) : F(__builtin_sqrt)(x); }
T F(nan)(const char *payload) { return NAN; }
T F(fmax)(T x, T y) { return isnan(x) || y > x ? y : x; }
T F(fmin)(T x, T y) { return isnan(x) || y < x ? y : x; }
T F(fdim)(T x, T y) { return x <= y ? 0 : F(checked)(x - y, x, y); }
T F(fma)(T x, T y, T z) { return F(exact)("fma", x, y, z); }
T F(fmod)(T x, T y) { return F(checked)(F(exact)("fmod", x, y, 0), x, y); }
T F(remainder)(T x, T y) { return F(checked)(F(exact)("remainder", x, y, 0), x, y); }

T F(remquo)(T x, T y, int *quotient) {
    T rest = F(remainder)(x, y);
    *quotient = isnan(rest) ? 0 : F(lround)(((long double)F(fmod)(x, 8 * y) - rest) / y) % 8;
    return rest;
}

T F(scalbln)(T x, long power) {
    T result = F(exact)("scalbn", x, power < -99999 ? -99999 : power > 99999 ? 99999 : power, 0);
    if (result == 0 && x != 0) errno = ERANGE;
    return F(checked)(result, x, 0);
}

T F(scalbn)(T x, int power) { return F(scalbln)(x, power); }
T F(ldexp)(T x, int power) { return F(scalbln)(x, power); }
T F(logb)(T x) { return x == 0 ? -INFINITY : isfinite(x) ? F(exact)("logb", x, 0, 0) : x * x; }
int F(ilogb)(T x) { return x != 0 && isfinite(x) ? (int)F(logb)(x) : (errno = EDOM, isinf(x) ? INT_MAX : INT_MIN); }

T F(frexp)(T x, int *power) {
    *power = x != 0 && isfinite(x) ? F(ilogb)(x) + 1 : 0;
    return F(scalbn)(x, -*power);
}

T F(modf)(T x, T *whole) {
    *whole = F(trunc)(x);
    return F(copysign)(isinf(x) ? 0 : x - *whole, x);
}

T F(nexttoward)(T x, long double y) {
    if (isunordered(x, y)) return x + y;
    if (x == y) return y;
    return F(checked)(x < y ? F(exact)("nextup", x, 0, 0) : -F(exact)("nextup", -x, 0, 0), x, 0);
}

T F(nextafter)(T x, T y) { return F(nexttoward)(x, y); }

#undef T
#undef F
#endif
