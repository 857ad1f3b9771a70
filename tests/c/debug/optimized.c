// flags: -O2
// gdb: break leaf | run | backtrace | up 2 | info locals | up | print counts | delete | break 14 | continue | backtrace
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

// Expected:
// Breakpoint 1: file optimized.c, line 6.
// Breakpoint 1, leaf (counts=) at optimized.c:6
// 6	    sink = counts[sink];
// #0  leaf (counts=) at optimized.c:6
// #1  inner (counts=) at optimized.c:10
// #2  outer (counts=) at optimized.c:20
// #3  main () at optimized.c:26
// #2  outer (counts=) at optimized.c:20
// 20	    inner(copy);
// lost = <optimized out>
// copy = {20, 0}
// #3  main () at optimized.c:26
// 26	    outer(counts);
// $1 = {10, 20, 30}
// Breakpoint 2: file optimized.c, line 14.
// Breakpoint 2, last () at optimized.c:14
// 14	    sink = 7;
// #0  last () at optimized.c:14
// #1  main () at optimized.c:27
