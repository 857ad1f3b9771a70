// flags: -Og
// gdb: break 7 | run | print left
unsigned short lengths[400];
unsigned used;

__attribute__((noinline)) void repeat(unsigned left, unsigned length) {
    while (left--)
        lengths[used++] = length;
}

int main(void) { repeat(10, 3); }

// Expected:
// Breakpoint 1: file loop_test.c, line 7.
// Breakpoint 1, repeat (left=10, length=3) at loop_test.c:7
// 7	    while (left--)
// $1 = 10
