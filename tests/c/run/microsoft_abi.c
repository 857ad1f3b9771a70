// Functions with the attribute 'ms_abi', and records with 'ms_struct'.
// x86-64 only: no other processor has them.
#include <stdio.h>
#define MS __attribute__((ms_abi, noinline))

struct small { short a, b; };
struct odd { char text[3]; };
struct large { long a, b, c; };

MS static double mixed(int a, double b, long c, float d, int e, double f) { return a + b + c + d + e + f; }
MS static struct large records(struct small s, struct odd o, struct large l) {
    l.a += s.a + s.b + o.text[2];
    return l;
}
typedef int Pair __attribute__((vector_size(8)));
MS static Pair pairs(Pair a, double b, Pair c, int d, Pair e) { return a * c - e + (int)b + d; }
// It calls a plain function, which spoils registers that its own caller counts on.
MS static void speaks(const char *text) { puts(text); }

struct __attribute__((ms_struct)) bits { char a : 2; int b : 3; char c : 1; };

int main(void) {
    struct large given = {1, 2, 3};
    struct large got = records((struct small){10, 20}, (struct odd){{1, 2, 3}}, given);
    printf("%g %ld %ld %ld\n", mixed(1, 2, 3, 4, 5, 6), got.a, got.c, given.a);
    void (__attribute__((ms_abi)) *volatile pointer)(const char *) = speaks;
    volatile double seed = 1.5;
    double kept = seed * 3;
    pointer("through a pointer");
    printf("%g %zu\n", kept, sizeof(struct bits));
    Pair pair = pairs((Pair){2, 3}, seed, (Pair){40, 50}, 7, (Pair){5, 6});
    printf("%d %d\n", pair[0], pair[1]);
}

// Expected:
// 21 34 3 1
// through a pointer
// 4.5 12
// 83 152
