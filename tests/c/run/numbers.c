// Conversions, 128-bit integers, extended floats and complex numbers.
// x86-64 only: the precision of a long double is that processor's.
#include <complex.h>
#include <stdio.h>

int main(void) {
    volatile unsigned long large = -1;
    volatile double huge = 1.8e19, negative = -2.7;
    printf("%g %lu %d %d %d\n", (double)large, (unsigned long)huge, (int)negative, (signed char)negative, (_Bool)(negative / 10));
    unsigned char byte = 200;
    byte += 100;
    printf("%d %d %d\n", byte, -7 / 2, -7 % 2);

    unsigned __int128 product = (unsigned __int128)large * large;
    printf("%lx %lx %lu\n", (unsigned long)(product >> 64), (unsigned long)product, (unsigned long)(product % 1000003));

    long double third = 1.0L / 3;
    _Float128 precise = third;
    _Float16 half = negative;
    printf("%.19Lf %d %g\n", third, precise * 3 > 1, (double)half);

    double complex z = 3 + 4 * I;
    float complex w = z * z;
    w /= z;
    w++;
    printf("%g %g %g %g %d\n", crealf(w), cimagf(w), cabs(z), cimag(~z), z == 3);
    _Complex int gaussian = 2 + 3i;
    gaussian *= gaussian;
    printf("%d %d\n", __real__ gaussian, __imag__ gaussian);
}

// Expected:
// 1.84467e+19 18000000000000000000 -2 -2 1
// 44 -3 -1
// fffffffffffffffe 1 301656
// 0.3333333333333333333 1 -2.69922
// 4 4 5 -4 0
// -5 12
