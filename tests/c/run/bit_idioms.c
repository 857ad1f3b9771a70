// flags: -mbmi -mbmi2
// The idioms that BMI and BMI2 have instructions for, and their near misses.
// Needs: bmi1 bmi2
// x86-64 only: its flags are that processor's.
#include <stdio.h>

#define TEST(name, T) static __attribute__((noinline)) void name(T x, T y, unsigned char n) { \
        T results[] = { \
            x & ~y, ~x & y, x & (x - 1), y & -y, (y - 1) ^ y, x & (((T)1 << n) - 1), ~(((T)0 - 1u) << n) & y, \
            x << 5 | x >> (8 * sizeof x - 5), y >> 3 | y << (8 * sizeof x - 3), \
            x & (y - 2), y & -x, (x - 2) ^ x, x & (((T)2 << n) - 1), \
        }; \
        for (unsigned i = 0; i < sizeof results / sizeof x; i++) printf(" %llx", (unsigned long long)results[i]); \
        puts(""); \
    }

TEST(shorts, unsigned short) TEST(ints, unsigned) TEST(longs, unsigned long)

int main(int one, char **words) {
    shorts(0xdbe8 * one, 0x5a70, 6 + one);
    ints(0x9abcdbe8 * one, 0xf1235a70, 30 + one);
    ints(one - 1, -one, one - 1);
    longs(0xfedc76549abcdbe8 * one, 0x8000000100000000, 40 + one);
}

// Expected:
//  8188 10 dbe0 10 1f 68 70 7d1b b4e 5a68 10 e e8
//  a9c8188 61030010 9abcdbe0 10 1f 1abcdbe8 71235a70 579b7d13 1e246b4e 90205a68 61030010 e 9abcdbe8
//  0 ffffffff 0 1 1 0 0 0 ffffffff 0 0 fffffffe 0
//  7edc76549abcdbe8 100000000 fedc76549abcdbe0 100000000 1ffffffff 549abcdbe8 100000000 db8eca93579b7d1f 1000000020000000 800000009abcdbe8 100000000 e 2549abcdbe8
