#ifndef __VM_COMPLEX_H
#define __VM_COMPLEX_H

#define complex _Complex
#define _Complex_I (__extension__ 1.0iF)
#define I _Complex_I
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))

#define __REAL(name) double name(double complex); float name##f(float complex); long double name##l(long double complex);
#define __COMPLEX(name) \
    double complex name(double complex); float complex name##f(float complex); long double complex name##l(long double complex);
__REAL(cabs) __REAL(carg) __REAL(cimag) __REAL(creal)
__COMPLEX(cacos) __COMPLEX(casin) __COMPLEX(catan) __COMPLEX(ccos) __COMPLEX(csin) __COMPLEX(ctan)
__COMPLEX(cacosh) __COMPLEX(casinh) __COMPLEX(catanh) __COMPLEX(ccosh) __COMPLEX(csinh) __COMPLEX(ctanh)
__COMPLEX(cexp) __COMPLEX(clog) __COMPLEX(csqrt) __COMPLEX(conj) __COMPLEX(cproj)
#undef __REAL
#undef __COMPLEX
double complex cpow(double complex, double complex);
float complex cpowf(float complex, float complex);
long double complex cpowl(long double complex, long double complex);

#endif
