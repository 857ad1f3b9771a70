/* Random numbers, sorting, and the rest of <stdlib.h>.
   Defines: rand srand random srandom qsort bsearch abs labs llabs imaxabs div ldiv lldiv imaxdiv getenv system */
#include <__vm.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* An additive generator, x[i] = x[i - 3] + x[i - 31], seeded so that it gives the numbers that glibc's does. */
static unsigned history[31];
static int oldest = -1;

long random(void) {
    if (oldest < 0) srandom(1);
    unsigned next = history[(oldest + 3) % 31] += history[oldest];
    oldest = (oldest + 1) % 31;
    return next >> 1;
}

void srandom(unsigned seed) {
    long word = seed ? (int)seed : 1;
    for (int i = 0; i < 31; i++) {
        history[i] = word;
        word = 16807 * word % 2147483647;
        if (word < 0) word += 2147483647;
    }
    oldest = 0;
    for (int i = 0; i < 310; i++) random();
}

int rand(void) { return random(); }
void srand(unsigned seed) { srandom(seed); }

typedef int comparison(const void *, const void *);

/* Merge sort, which leaves equal items in their order, as glibc does. */
static void sort(char *items, size_t count, size_t size, comparison *compare, char *spare) {
    if (count < 2) return;
    char *left = items, *middle = items + count / 2 * size, *right = middle, *end = items + count * size, *out = spare;
    sort(left, count / 2, size, compare, spare);
    sort(right, count - count / 2, size, compare, spare);
    for (; left < middle && right < end; out += size) {
        if (compare(left, right) <= 0) __vm_move(out, left, size, 0), left += size;
        else __vm_move(out, right, size, 0), right += size;
    }
    __vm_move(out, left, middle - left, 0);
    __vm_move(items, spare, right - items, 0);
}

void qsort(void *items, size_t count, size_t size, comparison *compare) {
    __vm_check_room(items, count * size);
    char *spare = __vm_allocate(count * size, 1);
    sort(items, count, size, compare, spare);
    __vm_free(spare);
}

void *bsearch(const void *key, const void *items, size_t count, size_t size, comparison *compare) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        char *item = (char *)items + middle * size;
        int order = compare(key, item);
        if (order == 0) return item;
        if (order < 0) high = middle;
        else low = middle + 1;
    }
    return NULL;
}

int abs(int number) { return number < 0 ? -number : number; }
long labs(long number) { return number < 0 ? -number : number; }
long long llabs(long long number) { return labs(number); }
intmax_t imaxabs(intmax_t number) { return labs(number); }
div_t div(int a, int b) { return (div_t){a / b, a % b}; }
ldiv_t ldiv(long a, long b) { return (ldiv_t){a / b, a % b}; }
lldiv_t lldiv(long long a, long long b) { return (lldiv_t){a / b, a % b}; }
imaxdiv_t imaxdiv(intmax_t a, intmax_t b) { return (imaxdiv_t){a / b, a % b}; }

/* The environment is empty, and there is no command processor. */
char *getenv(const char *name) { return __vm_length(name, -1), NULL; }
int system(const char *command) { return command ? __checked(-ENOSYS) : 0; }
