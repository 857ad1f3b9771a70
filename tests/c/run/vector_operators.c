// flags: -march=x86-64-v3
// Each operator on whole vectors must agree with the same operator on each lane.
// Native only: the VM has no wide vectors.
// Needs: avx2 bmi2 fma
// x86-64 only: its flag is that processor's.
#include <stdio.h>
#include <string.h>

static unsigned state = 1;
static int next(void) { return (int)(state = state * 1103515245 + 12345) >> (state >> 27 | 8); }

#define CHECK(whole, lane) do { \
        __auto_type r = whole; \
        for (int i = 0; i < count; i++) \
            if (r[i] != (__typeof__(r[0]))(lane)) printf("%s: %s\n", __func__, #whole); \
    } while (0)
#define COMPARE(op) CHECK(a op b, -(a[i] op b[i]))
#define FLOATS \
    CHECK(-a, -a[i]); CHECK(a - b[count / 2], a[i] - b[count / 2]); \
    COMPARE(==); COMPARE(!=); COMPARE(<); COMPARE(<=); COMPARE(>); COMPARE(>=);
#define INTEGERS FLOATS \
    CHECK(~a, ~a[i]); CHECK(a >> 3, a[i] >> 3); CHECK(a >> (b & 7), a[i] >> (b[i] & 7)); \
    CHECK((a & 15) << (b & 3), (a[i] & 15) << (b[i] & 3)); CHECK((a & 7) * (b & 7), (a[i] & 7) * (b[i] & 7)); \
    CHECK(__builtin_shuffle(a, b), a[b[i] & (count - 1)]);
#define TEST(name, Lane, size, checks) static void name##size(void) { \
        typedef Lane Vector __attribute__((vector_size(size))); \
        enum { count = size / sizeof(Lane) }; \
        for (int round = 0; round < 20; round++) { \
            Vector a = {0}, b = {0}; \
            for (int i = 0; i < count; i++) a[i] = next(), b[i] = next() & 1 ? a[i] : next(); \
            checks \
        } \
    }
#define SIZES(name, Lane, checks) TEST(name, Lane, 8, checks) TEST(name, Lane, 16, checks) TEST(name, Lane, 32, checks) \
    static void name(void) { name##8(), name##16(), name##32(); }
#define CONVERT(To) { typedef To Other __attribute__((vector_size(sizeof a))); CHECK(__builtin_convertvector(a, Other), a[i]); }

TEST(chars, signed char, 16, INTEGERS) TEST(bytes, unsigned char, 16, INTEGERS) TEST(shorts, short, 16, INTEGERS)
TEST(chars, signed char, 8, INTEGERS) TEST(bytes, unsigned char, 8, INTEGERS) TEST(shorts, short, 8, INTEGERS)
TEST(longs, long, 64, INTEGERS)
SIZES(ints, int, INTEGERS CONVERT(float)) SIZES(naturals, unsigned, INTEGERS CONVERT(float))
SIZES(longs, long, INTEGERS) SIZES(sizes, unsigned long, INTEGERS)
SIZES(floats, float, FLOATS CONVERT(int)) SIZES(doubles, double, FLOATS)

int main(void) {
    chars8(), bytes8(), shorts8();
    chars16(), bytes16(), shorts16(), longs64(), ints(), naturals(), longs(), sizes(), floats(), doubles();
    puts("done");
}

// Expected:
// done
