// flags: -fopenmp
// Native only: OpenMP needs threads.
// Loops and sections that a team shares, reductions, and atomic statements.
#include <limits.h>
#include <omp.h>
#include <stdio.h>

#define DO(...) _Pragma(#__VA_ARGS__)

/* The shared loop must visit what the plain one does, and leave its variable the same. */
#define COMPARE(type, header, ...) do { \
        type i; \
        unsigned long plain = 0, shared = 0; \
        for header plain += (unsigned long)i * 3 + 1; \
        type last = i; \
        DO(omp parallel for reduction(+ : shared) lastprivate(i) __VA_ARGS__) \
        for header shared += (unsigned long)i * 3 + 1; \
        printf("%d", plain == shared && (i == last || plain == 0)); \
    } while (0)

static void forms(int n, int step) {
    static double room[100];
    COMPARE(int, (i = 0; i < n; i++));
    COMPARE(int, (i = -n; i <= n; i += step), schedule(static, 2));
    COMPARE(int, (i = n; i > -n; i = i - step + 1), schedule(dynamic));
    COMPARE(int, (i = n; 0 <= i; --i), schedule(guided, step));
    COMPARE(int, (i = n; i < 0; ++i), schedule(runtime));
    COMPARE(int, (i = 0; i != n; i++), schedule(auto));
    COMPARE(int, (i = n; i != 0; i--), schedule(nonmonotonic : dynamic, 3));
    COMPARE(int, (i = INT_MIN; i < INT_MAX - (1 << 28); i = (1 << 28) + i));
    COMPARE(long, (i = n; i > 0; i = i - (unsigned)step));
    COMPARE(long, (i = n; (i) > (0); (i) = (i + 1u - 3u)));
    COMPARE(char *, (i = (char *)room; i < (char *)&room[2]; ++(i)));
    COMPARE(unsigned, (i = n; i > 0; i--));
    COMPARE(unsigned, (i = UINT_MAX - n; i < UINT_MAX; i++));
    COMPARE(unsigned char, (i = 3; i < 250; i += step));
    COMPARE(long, (i = LONG_MAX - n; i < LONG_MAX; i++));
    COMPARE(unsigned long, (i = ULONG_MAX; i > ULONG_MAX - 3 * n; i -= step));
    COMPARE(double *, (i = room; i < &room[n]; i += step));
    COMPARE(double *, (i = room + n; i > room; i--));
    puts("");
}

static void orphan(int *cells, int count) {
#pragma omp for nowait
    for (int i = 0; i < count; i++) {
        if (i == 1)
            continue;
        cells[i] += omp_get_thread_num() + 1;
    }
}

static void loops(int n) {
    int cells[10] = {0}, i, j, last = -1, both = 5;
#pragma omp parallel
    orphan(cells, 10);
    orphan(cells, 10);
    for (i = 0; i < 10; i++)
        printf("%d", cells[i]);

    long sum = 0;
#pragma omp parallel for collapse(1 + 2) reduction(+ : sum) lastprivate(last, i, j, both) firstprivate(both) schedule(static, 5)
    for (i = 0; i < n; i += 2) {
        for (j = n; j >= 0; j--)
            for (char k = 'a'; k < 'd'; k++)
                sum += last = i * 1000 + j * 10 + k, both = both < 5 ? 0 : 6;
    }
    printf(" %ld %d %d %d %d ", sum, last, i, j, both);

#pragma omp parallel for ordered schedule(dynamic, 2)
    for (i = 0; i < 9; i++)
#pragma omp ordered
        printf("%d", i);

    float x[100], total = 0;
#pragma omp parallel for simd safelen(4) reduction(+ : total)
    for (i = 0; i < 100; i++)
        total += x[i] = i;

    register int turns = 0, chunk = 2;
#pragma omp parallel reduction(+ : turns)
#pragma omp for schedule(dynamic, chunk)
    for (unsigned chunk = 10; chunk > 0; chunk -= 3)
#pragma omp simd private(both) reduction(+ : turns)
        for (j = 0; j < 1000; j++)
            turns += both = 1;
    printf(" %d %d %d", turns, j, both);

#pragma omp parallel sections lastprivate(last) reduction(* : both)
    {
        last = 1, both *= 2;
#pragma omp section
        { last = 2; both *= 3; }
#pragma omp section
        last = 3;
    }
    printf(" %g %d %d\n", total, last, both);
}

static void reductions(int *pointer) {
    signed char least = 100;
    unsigned short smallest = 60000;
    long greatest = LONG_MIN;
    double low = 1e300, high = -1e300, product = 1;
    unsigned all = -1, any = 0, odd = 0, minus = 0;
    _Bool every = 1, some = 0;
    int counts[3] = {1, 1, 1}, grid[2][2] = {0}, part[4] = {0};
#pragma omp parallel for reduction(min : least, smallest, low) reduction(max : greatest, high) reduction(* : product) \
    reduction(& : all) reduction(| : any) reduction(^ : odd) reduction(- : minus) reduction(&& : every) reduction(|| : some) \
    reduction(+ : counts, grid, part[1:2], pointer[:2])
    for (int i = 1; i <= 3; i++) {
        least = i + 50 < least ? i + 50 : least;
        smallest = i + 50000 < smallest ? i + 50000 : smallest;
        low = i < low ? i : low;
        greatest = -i > greatest ? -i : greatest;
        high = -i > high ? -i : high;
        product *= i + 1, all &= i | 8, any |= i, odd ^= i << i, minus -= i;
        every = every && i > 0, some = some || i == 2;
        counts[i % 3] += i, grid[i / 2][i % 2]++, part[1 + i % 2]++, pointer[i % 2] += i;
    }
    printf("%d %d %g %ld %g %g %u %u %u %d %d %d\n", least, smallest, low, greatest, high, product, all, any, odd, minus, every, some);
    printf("%d%d%d %d%d %d%d%d %d%d\n", counts[0], counts[1], counts[2], grid[0][0], grid[1][1], part[0], part[1], part[2],
           pointer[0], pointer[1]);
}

static int calls;

static int one(void) {
#pragma omp atomic
    calls++;
    return 1;
}

static void atomics(void) {
    enum { TURNS = 4000 };
    int ticket = 0, flip = 3, swapped = 0, copy;
    volatile short narrow = 0;
    double real = 0;
    long double wide = 0;
    struct { unsigned field : 20; char *cursor; } record = {0};
    static char text[TURNS + 1];
    long tickets = 0, swaps = 0;
    record.cursor = text;
#pragma omp parallel for reduction(+ : tickets, swaps)
    for (int i = 0; i < TURNS; i++) {
        long got;
        DO(omp atomic capture) got = ticket++;
        tickets += got;
        DO(omp atomic capture) { ticket = ticket + one(); got = ticket; }
        tickets += got - 1;
        DO(omp atomic capture) { got = swapped; swapped = i; }
        swaps += got;
        DO(omp atomic) flip = 10 - flip;
        DO(omp atomic update) narrow += 2;
        DO(omp atomic) real += 0.5;
        DO(omp atomic) wide = one() + wide;
        DO(omp atomic) record.field++;
        DO(omp atomic) record.cursor = record.cursor + 1;
    }
    DO(omp atomic write) narrow = narrow + 1 > 0 ? 8001 : 0;
    DO(omp atomic read) copy = wide;
    DO(omp flush(ticket))
    printf("%ld %ld %d %d %g %d %d %d %d\n", tickets, swaps + swapped, flip, narrow, real, copy, record.field,
           (int)(record.cursor - text), calls);
}

int main(void) {
    omp_set_num_threads(4);
    forms(37, 3);
    loops(7);
    reductions((int[]){1, 1});
    atomics();
}

// Expected:
// 111111111111111111
// 2023334455 300768 6099 8 -1 6 012345678 4000 1000 6 4950 3 36
// 51 50001 1 -1 -1 24 8 3 18 -6 1 1
// 423 01 012 35
// 31996000 7998000 3 8001 2000 4000 4000 4000 8000
