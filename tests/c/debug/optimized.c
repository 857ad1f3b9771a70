// flags: -O2
// gdb: break leaf | run | backtrace | up 2 | info locals | up | print counts | break 14 | continue | backtrace
volatile int sink;

__attribute__((noinline)) void leaf(int *counts) {
    sink = counts[sink];
}

static inline void inner(int *counts) {
    leaf(counts);
}

static inline void last(void) {
    sink = 7;
}

static void outer(int *counts) {
    int lost = sink * 3;
    int copy[2] = {counts[1], lost};
    inner(copy);
    leaf(counts);
}

int main(void) {
    int counts[3] = {10, 20, 30};
    outer(counts);
    last();
    return 0;
}
