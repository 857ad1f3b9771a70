// flags: -std=c23
#include <stdckdint.h>
#include <stddef.h>
#include <stdio.h>

#define LIST(first, ...) first __VA_OPT__(+ __VA_ARGS__)
enum Small : unsigned char { LAST = 255 };
constexpr int LENGTH = 0b1'01;

[[nodiscard]] static int unnamed(int, [[maybe_unused]] int second) { return LENGTH; }

int main() {
    auto ratio = 1.5f;
    typeof_unqual(const int) array[LENGTH] = {};
    nullptr_t nothing = nullptr;
    int *pointer = nothing, sum;
    static_assert(sizeof(enum Small) == 1);
    printf("%zu %zu %d %d %d\n", sizeof ratio, sizeof array, !pointer, LIST(1) + LIST(2, 3), unnamed(0, 0));
    printf("%d\n", ckd_add(&sum, 0x7fffffff, true));

    unsigned _BitInt(5) narrow = 31;
    _BitInt(100) wide = (_BitInt(100))1 << 98;
    narrow += 3uwb;
    printf("%d %ld %zu\n", (int)narrow, (long)(-wide >> 90), sizeof wide);
}

// Expected:
// 4 20 1 6 5
// 1
// 2 -256 16
