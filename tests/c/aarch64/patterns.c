// Each shape that one instruction covers must agree with the same steps taken one at a time.
#include <stdint.h>
#include <stdio.h>

static const uint64_t samples[] = {
    0, 1, 2, 31, 32, 127, 128, 255, 4095, 4096, 4097, 0x7fff, 0x8000, 0x7fffffff, 0x80000000, 0xffffffff,
    0x123456789abcdef0, 0x7fffffffffffffff, 0x8000000000000000, -4097, -4096, -32, -2, -1,
};
enum { COUNT = sizeof samples / sizeof *samples };
static int shapes, failures;

#define WHOLE(value) (value)
#define APART(value) ({ volatile __typeof__(value) kept = (value); kept; })
#define SHAPES(T, U, S) \
    X(T, S((U)a >> 3) & 0x7f) X(T, S(a >> 28) & 0xff) X(T, S((U)a & 0x1f) << 7) X(T, S((U)a << 4) & 0xff0) \
    X(T, S((T)((U)a << 5)) >> 9) X(T, S((T)((U)a << 9)) >> 5) X(T, S((U)a << 9) >> 5) X(T, S((U)(int8_t)a) << 27) \
    X(T, S((T)(int16_t)a) >> 3) X(T, S((U)(int16_t)a) >> 3) X(T, S((T)(uint8_t)a) >> 9) X(T, S((U)(int32_t)a) << 2) \
    X(T, S(a & ~0xff0) | S(S((U)b & 0xff) << 4)) X(T, S(a & ~0xf) | S(S((U)b >> 8) & 0xf)) X(T, S(a & ~0xff) | S((uint8_t)b)) \
    X(T, (U)a + S((U)b << 3)) X(T, (U)a - S((U)(b >> 7))) X(T, (U)a + S(S((U)(int8_t)b) << 4)) X(T, S((U)(uint16_t)a) + b) \
    X(T, a & S(~b)) X(T, a | S(~S((U)b >> 2))) X(T, S(~a) ^ b) X(T, -S((U)a << 1)) X(T, a ^ S((U)b << 9 | (U)b >> (8 * sizeof b - 9))) \
    X(T, (U)a + S((U)a * b)) X(T, (U)a - S((U)b * 77)) X(T, (U)a * S(10)) X(T, (U)a * S(15)) X(T, (U)a + S(0x123456)) \
    X(T, (U)a - S(0xfff001)) X(T, (U)a + S(S((int64_t)(int32_t)a) * S((int64_t)(int32_t)b))) \
    X(T, S((uint64_t)(uint32_t)a) * S(0xfffffff1u)) X(T, (U)a << S(b & (8 * sizeof a - 1))) \
    X(T, a < b ? a : S((T)((U)b + 1))) X(T, a < b ? S(~a) : b) X(T, a < 0 ? S((T)-(U)a) : a) X(T, a == b ? S(7) : S(8)) \
    X(T, a > b ? S(-1) : S(0)) X(T, (U)a + S(a < b)) X(T, -S((U)a < (U)b)) X(T, a < S(4097)) X(T, (U)a > S((U)-4097)) \
    X(T, a == S(-4096)) X(T, S(a < b) & S(b != -32)) X(T, S(a == 31) | S((U)b >= 32)) X(T, S(S(a > 0) & S(b > 0)) | S(a == b)) \
    X(T, S(S(a >> 30) & 4) ? a : b) X(T, S(S((U)a >> 5) & 1) ? a : b) X(T, S((int8_t)a) < S((int8_t)b)) \
    X(T, S((uint16_t)a) > S(0x8000)) X(T, S((T)(int8_t)a) < b) X(T, S((int16_t)a) >= 0 ? a : b)
#define ALL(S) SHAPES(int32_t, uint32_t, S) SHAPES(int64_t, uint64_t, S) SHAPES(__int128, unsigned __int128, S)

#define X(T, expression) { T a = left, b = right; if (sizeof a > 8) a *= 0x10001, b *= -3; *results++ = (T)(expression); }
__attribute__((noinline)) static int whole(uint64_t left, uint64_t right, __int128 *results) {
    __int128 *start = results;
    ALL(WHOLE)
    return results - start;
}

__attribute__((noinline)) static void apart(uint64_t left, uint64_t right, __int128 *results) { ALL(APART) }

int main(void) {
    for (int pair = 0; pair < COUNT * COUNT; pair++) {
        __int128 found[200], expected[200];
        shapes = whole(samples[pair / COUNT], samples[pair % COUNT], found);
        apart(samples[pair / COUNT], samples[pair % COUNT], expected);
        for (int shape = 0; shape < shapes; shape++)
            if (found[shape] != expected[shape] && failures++ < 10) printf("shape %d, pair %d\n", shape, pair);
    }
    printf("%d shapes, %d failures\n", shapes, failures);
}

// Expected:
// 156 shapes, 0 failures
