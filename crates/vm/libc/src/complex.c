/* Complex arithmetic, by the schoolbook's formulas in `long double`, and the routines that `*` and `/` call.
   Defines: cabs* carg* cimag* creal* cacos* casin* catan* ccos* csin* ctan* cacosh* casinh* catanh* ccosh* csinh* ctanh*
   cexp* clog* csqrt* conj* cproj* cpow* __mulsc3 __muldc3 __mulxc3 __divsc3 __divdc3 __divxc3 __powisf2 __powidf2 __powixf2 */
#include <complex.h>
#include <math.h>

typedef long double real;
typedef long double complex number;
#define X (__real__ z)
#define Y (__imag__ z)

static number times_i(number z) { return CMPLXL(-Y, X); }
static number over_i(number z) { return CMPLXL(Y, -X); }

real creall(number z) { return X; }
real cimagl(number z) { return Y; }
real cabsl(number z) { return hypotl(X, Y); }
real cargl(number z) { return atan2l(Y, X); }
number conjl(number z) { return CMPLXL(X, -Y); }
number cprojl(number z) { return isinf(X) || isinf(Y) ? CMPLXL(INFINITY, copysignl(0, Y)) : z; }
number cexpl(number z) { return CMPLXL(expl(X) * cosl(Y), Y == 0 ? Y : expl(X) * sinl(Y)); }
number clogl(number z) { return CMPLXL(logl(cabsl(z)), cargl(z)); }
number cpowl(number z, number power) { return z == 0 ? power == 0 : cexpl(power * clogl(z)); }
number csinhl(number z) { return CMPLXL(sinhl(X) * cosl(Y), coshl(X) * sinl(Y)); }
number ccoshl(number z) { return CMPLXL(coshl(X) * cosl(Y), sinhl(X) * sinl(Y)); }
number ctanhl(number z) { return fabsl(X) > 300 ? CMPLXL(copysignl(1, X), 0) : csinhl(z) / ccoshl(z); }
number csinl(number z) { return over_i(csinhl(times_i(z))); }
number ccosl(number z) { return ccoshl(times_i(z)); }
number ctanl(number z) { return over_i(ctanhl(times_i(z))); }

number csqrtl(number z) {
    if (isinf(Y)) return CMPLXL(INFINITY, Y);
    if (z == 0) return CMPLXL(0, Y);
    real larger = sqrtl((fabsl(X) + cabsl(z)) / 2), smaller = fabsl(Y) / (2 * larger);
    return X >= 0 ? CMPLXL(larger, copysignl(smaller, Y)) : CMPLXL(smaller, copysignl(larger, Y));
}

/* The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions". */
number casinl(number z) {
    number less = csqrtl(CMPLXL(1 - X, -Y)), more = csqrtl(CMPLXL(1 + X, Y));
    return CMPLXL(atan2l(X, creall(less * more)), asinhl(cimagl(conjl(less) * more)));
}

number cacosl(number z) {
    number less = csqrtl(CMPLXL(1 - X, -Y)), more = csqrtl(CMPLXL(1 + X, Y));
    return CMPLXL(2 * atan2l(creall(less), creall(more)), asinhl(cimagl(conjl(more) * less)));
}

number cacoshl(number z) { return signbit(Y) ? over_i(cacosl(z)) : times_i(cacosl(z)); }
number casinhl(number z) { return over_i(casinl(times_i(z))); }

number catanhl(number z) {
    return CMPLXL(log1pl(4 * X / ((1 - X) * (1 - X) + Y * Y)) / 4, atan2l(2 * Y, (1 - X) * (1 + X) - Y * Y) / 2);
}

number catanl(number z) { return over_i(catanhl(times_i(z))); }

#define REAL(name) \
    double name(double complex z) { return name##l(z); } \
    float name##f(float complex z) { return name##l(z); }
#define COMPLEX(name) \
    double complex name(double complex z) { return name##l(z); } \
    float complex name##f(float complex z) { return name##l(z); }
REAL(cabs) REAL(carg) REAL(cimag) REAL(creal)
COMPLEX(cacos) COMPLEX(casin) COMPLEX(catan) COMPLEX(ccos) COMPLEX(csin) COMPLEX(ctan)
COMPLEX(cacosh) COMPLEX(casinh) COMPLEX(catanh) COMPLEX(ccosh) COMPLEX(csinh) COMPLEX(ctanh)
COMPLEX(cexp) COMPLEX(clog) COMPLEX(csqrt) COMPLEX(conj) COMPLEX(cproj)
double complex cpow(double complex z, double complex power) { return cpowl(z, power); }
float complex cpowf(float complex z, float complex power) { return cpowl(z, power); }

/* C17 G.5.1: a number with an infinite part is an infinity, even if its other part is a NaN. This is its direction. */
static real direction(real part) { return copysignl(isinf(part) ? 1 : 0, part); }
static real unless_nan(real part) { return isnan(part) ? 0 : part; }

static number recover_product(real a, real b, real c, real d, number z) {
    _Bool is_first = isinf(a) || isinf(b), is_second = isinf(c) || isinf(d);
    if (!isnan(X) || !isnan(Y) || !(is_first || is_second)) return z;
    a = is_first ? direction(a) : unless_nan(a);
    b = is_first ? direction(b) : unless_nan(b);
    c = is_second ? direction(c) : unless_nan(c);
    d = is_second ? direction(d) : unless_nan(d);
    return CMPLXL(INFINITY * (a * c - b * d), INFINITY * (a * d + b * c));
}

static number recover_quotient(real a, real b, real c, real d, number z) {
    real scale = 0;
    if (!isnan(X) || !isnan(Y)) return z;
    if (c == 0 && d == 0) return CMPLXL(copysignl(INFINITY, c) * a, copysignl(INFINITY, c) * b);
    if ((isinf(a) || isinf(b)) && isfinite(c) && isfinite(d)) a = direction(a), b = direction(b), scale = INFINITY;
    else if ((isinf(c) || isinf(d)) && isfinite(a) && isfinite(b)) c = direction(c), d = direction(d);
    else return z;
    return CMPLXL(scale * (a * c + b * d), scale * (b * c - a * d));
}

/* Division is Smith's method, which divides through by the larger part of the divisor. `W` is the type that it works in. */
#define OPERATORS(T, W, letter) \
    T complex __mul##letter##c3(T a, T b, T c, T d) { \
        return recover_product(a, b, c, d, CMPLXL(a * c - b * d, a * d + b * c)); \
    } \
    T complex __div##letter##c3(T a, T b, T c, T d) { \
        _Bool is_steep = fabsl(c) < fabsl(d); \
        W ratio = is_steep ? (W)c / d : (W)d / c, divisor = is_steep ? c * ratio + d : d * ratio + c; \
        W x = is_steep ? a * ratio + b : b * ratio + a, y = is_steep ? b * ratio - a : b - a * ratio; \
        return recover_quotient(a, b, c, d, CMPLXL(x / divisor, y / divisor)); \
    } \
    T __powi##letter##f2(T x, int power) { \
        T result = 1; \
        for (int rest = power; rest; rest /= 2, x *= x) \
            if (rest % 2) result *= x; \
        return power < 0 ? 1 / result : result; \
    }
OPERATORS(float, double, s)
OPERATORS(double, double, d)
OPERATORS(long double, long double, x)
