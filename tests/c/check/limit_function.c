// Each return has its own copy of each cleanup, so the function grows as their product.
#define TWICE(x) x x
#define TIMES_16(x) TWICE(TWICE(TWICE(TWICE(x))))
#define MANY(x) TIMES_16(TIMES_16(TIMES_16(x)))
void release(int *);

void vast(int n) {
    MANY({ int guarded __attribute__((cleanup(release)));)
    MANY(if (n) return;)
    MANY(})
}

// Expected:
// limit_function.c:7:6: error: this function is past the limit of 8388608 instructions
//   7 | void vast(int n) {
//     |      ^
