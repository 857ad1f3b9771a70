// What AAPCS64 says of C's types, and the ways in which it passes them.
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

#if defined __ARM_NEON && defined __QUAD__ || defined __x86_64__ || __has_include(<immintrin.h>)
#error these would promise headers that do not exist
#endif

struct padded { char c; int : 0; };
struct four { long double a, b, c, d; };
struct large { long words[5]; };
struct even { _Alignas(16) long low; long high; };

static struct four reversed(struct four f) { return (struct four){f.d, f.c, f.b, f.a}; }

// It gets a copy, so the caller's is unchanged.
__attribute__((noinline)) static long spent(struct large l) { return l.words[4]++; }

// A va_list is a struct, so this moves only its own copy on.
static int peek(va_list list) { return va_arg(list, int); }

static void mixed(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    printf("%d ", peek(list));
    while (count--) {
        int number = va_arg(copy, int);
        struct even e = va_arg(copy, struct even);
        struct four f = va_arg(copy, struct four);
        struct large l = va_arg(copy, struct large);
        printf("%d %ld %Lg %ld; ", number, e.high, f.d, l.words[4]);
    }
    puts("");
    va_end(copy);
    va_end(list);
}

int main(void) {
    printf("%d %d %d %zu %zu\n", (char)-1, (wchar_t)-1 > 0, LDBL_MANT_DIG, sizeof(va_list), _Alignof(struct padded));
    struct four f = reversed((struct four){1, 2, 3, 1.0L / 3});
    printf("%.30Lf %Lg\n", f.a, f.d);
    struct large l = {{1, 2, 3, 4, 5}};
    long first = spent(l);
    printf("%ld %ld\n", first, spent(l));
    struct even e = {6, 7};
    mixed(3, 1, e, f, l, 2, e, f, l, 3, e, f, l);

    static __int128 pair = 1;
    int is_swapped = __sync_bool_compare_and_swap(&pair, 1, (__int128)5 << 64);
    int is_swapped_again = __sync_bool_compare_and_swap(&pair, 1, 2);
    printf("%d %d %d\n", is_swapped, is_swapped_again, (int)(pair >> 64));
}

// Expected:
// 255 1 113 32 4
// 0.333333333333333333333333333333 1
// 5 5
// 1 1 7 1 5; 2 7 1 5; 3 7 1 5;
// 1 0 5
