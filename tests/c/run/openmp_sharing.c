// flags: -fopenmp
// Native only: OpenMP needs threads.
// Regions, tasks, and who sees which variable.
#include <omp.h>
#include <stdio.h>
#include <string.h>

#define THREADS 4
#define PARALLEL(...) _Pragma(#__VA_ARGS__)

extern int own;
#pragma omp threadprivate(own)
int own = 7;
static int global = 5;

struct Pair { long a, b, c; };

static void regions(int n) {
    int hidden = 1, first = 10, array[3] = {1, 2, 3}, seen[THREADS] = {0}, varying[n];
    const struct Pair pair = {1, 2, 3};
    _Alignas(64) char aligned = 0;
    memset(varying, 0, sizeof varying);
#pragma omp parallel num_threads(THREADS) private(hidden, aligned) firstprivate(first, array, pair, global, varying)
    {
        int me = omp_get_thread_num();
        hidden = me;
        first += me, array[1] += me, global += me, varying[n - 1] += me;
#pragma omp barrier
        seen[me] = hidden + first + array[1] + pair.c + global + varying[n - 1] + sizeof varying + (long)&aligned % 64;
#pragma omp master
        printf("%s of %d\n", __func__, omp_get_num_threads());
    }
    printf("%d %d %d %d %d: %d %d\n", hidden, first, array[1], global, varying[n - 1], seen[0], seen[3]);

    int size = 0;
    PARALLEL(omp parallel num_threads(THREADS) if(n < 0))
    size += omp_get_num_threads();
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) default(none) shared(size, n)
    {
        int inner = 0;
#pragma omp parallel num_threads(3) reduction(+ : inner)
        inner += n;
#pragma omp critical(sizes)
        size += inner;
    }
    printf("size %d\n", size);
}

static void thread_private(void) {
    static long calls;
#pragma omp threadprivate(calls)
    int sum = 0;
    own = 9;
#pragma omp parallel num_threads(THREADS) copyin(own) reduction(+ : sum)
    {
        int chosen;
        double list[2];
#pragma omp single copyprivate(chosen, list)
        chosen = 100, list[0] = list[1] = 1000;
        own += omp_get_thread_num();
        sum += own + chosen + list[1] + ++calls;
    }
    printf("sum %d, own %d\n", sum, own);
}

/* A variable that the region only reads may travel as a copy, but not one that can change. */
static void watching(void) {
    int flag = 0, aliased = 0, *alias = &aliased, seen = 0;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            flag = 1, *alias = 2;
#pragma omp barrier
        if (omp_get_thread_num() == 1)
            seen = flag + aliased;
    }
    printf("seen %d\n", seen);
}

static int fibonacci(int n) {
    int a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a) final(n < 8)
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

/* The tasks outlive this frame. */
static void spawn(long *results, int count) {
    struct Pair pair = {0};
    for (int i = 0; i < count; i++) {
        pair.c = global = i;
#pragma omp task firstprivate(global) priority(1)
        {
#pragma omp task
            results[i] = pair.c++ + global;
        }
    }
    global = -1;
}

static void tasks(void) {
    long results[50], total = 0;
    int chain = 1, copy = 0;
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    {
        printf("fibonacci %d\n", fibonacci(15));
#pragma omp taskgroup
        spawn(results, 50);
        for (int i = 0; i < 50; i++)
            total += results[i];
        for (int i = 2; i < 7; i++) {
#pragma omp task depend(inout : chain, results[:3])
            chain = chain * 10 + i;
        }
#pragma omp task depend(in : chain) depend(out : results[1:2])
        copy = chain;
    }
    printf("total %ld, chain %d\n", total, copy);
}

static void nested_functions(int n) {
    int total = 0;
    void outer(void) {
#pragma omp parallel num_threads(2) reduction(+ : total)
        {
            int inner(void) { return n; }
            total += inner();
        }
    }
    outer();
    printf("nested %d\n", total);
}

int main(void) {
    regions(3);
    thread_private();
    watching();
    tasks();
    nested_functions(21);
}

// Expected:
// regions of 4
// 1 10 2 5 0: 32 47
// size 19
// sum 4446, own 9
// seen 3
// fibonacci 610
// total 2450, chain 123456
// nested 42
