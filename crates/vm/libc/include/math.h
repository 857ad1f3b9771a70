#ifndef __VM_MATH_H
#define __VM_MATH_H

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling MATH_ERRNO

#if !defined __STRICT_ANSI__ || defined _GNU_SOURCE || defined _DEFAULT_SOURCE || defined _XOPEN_SOURCE
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

#define __MATH(T, s) \
    T acos##s(T), asin##s(T), atan##s(T), atan2##s(T, T), cos##s(T), sin##s(T), tan##s(T); \
    T acosh##s(T), asinh##s(T), atanh##s(T), cosh##s(T), sinh##s(T), tanh##s(T); \
    T exp##s(T), exp2##s(T), expm1##s(T), log##s(T), log10##s(T), log1p##s(T), log2##s(T), logb##s(T); \
    T frexp##s(T, int *), ldexp##s(T, int), modf##s(T, T *), scalbn##s(T, int), scalbln##s(T, long); \
    T cbrt##s(T), fabs##s(T), hypot##s(T, T), pow##s(T, T), sqrt##s(T); \
    T erf##s(T), erfc##s(T), lgamma##s(T), tgamma##s(T); \
    T ceil##s(T), floor##s(T), nearbyint##s(T), rint##s(T), round##s(T), trunc##s(T); \
    T fmod##s(T, T), remainder##s(T, T), remquo##s(T, T, int *); \
    T copysign##s(T, T), nan##s(const char *), nextafter##s(T, T), nexttoward##s(T, long double); \
    T fdim##s(T, T), fmax##s(T, T), fmin##s(T, T), fma##s(T, T, T); \
    int ilogb##s(T); \
    long lrint##s(T), lround##s(T); \
    long long llrint##s(T), llround##s(T);
__MATH(double, )
__MATH(float, f)
__MATH(long double, l)
#undef __MATH

#endif
