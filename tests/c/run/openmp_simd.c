// flags: -fopenmp-simd
// Without threads, a private variable of a vector loop is still a copy.
#include <stdio.h>

#define SCRATCH t

int main(void) {
    int a[8], t = -1, last = 0, sum = 0, i;
#pragma omp simd private(SCRATCH) lastprivate(last) reduction(+ : sum)
    for (i = 0; i < 8; i++) {
        t = i * i;
        a[i] = t;
        last = t + 1;
        sum += t;
    }
    printf("%d %d %d %d %d\n", t, last, sum, i, a[7]);

#pragma omp parallel for simd num_threads(2) schedule(static) private(t)
    for (int k = 0; k < 8; k++) {
        t = a[k];
        a[k] = t + 1;
    }
    printf("%d %d\n", t, a[7]);

#pragma omp parallel private(t)
    t = 5;
    printf("%d\n", t);
}

// Expected:
// -1 50 140 8 49
// -1 50
// 5
