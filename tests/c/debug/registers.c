// flags: -O2
// gdb: break 14 | run | info locals | continue | info locals | delete | break 7 | continue | info locals | backtrace | up 2 | info locals
volatile int sink;

__attribute__((noinline)) void show(int number) {
    double next = number + 0.5;
    sink = next;
}

static int total(const int *numbers, int count) {
    int sum = 0, step = 3;
    for (int i = 0; i < count; i++) {
        int scaled = numbers[i] * step;
        show(scaled);
        sum += scaled;
    }
    return sum;
}

int main(int argc, char **argv) {
    int numbers[] = {10, 20, 30, 40};
    int count = argc + 3;
    return total(numbers, count) != 300;
}

// Expected:
// Breakpoint 1: file registers.c, line 14.
// Breakpoint 1, total (numbers=, count=4) at registers.c:14
// 14	        show(scaled);
// scaled = 30
// i = 0
// sum = 0
// step = 3
// Breakpoint 1, total (numbers=, count=4) at registers.c:14
// 14	        show(scaled);
// scaled = 60
// i = 1
// sum = 30
// step = 3
// Breakpoint 2: file registers.c, line 7.
// Breakpoint 2, show (number=60) at registers.c:7
// 7	    sink = next;
// next = 60.5
// #0  show (number=60) at registers.c:7
// #1  total (numbers=, count=4) at registers.c:14
// #2  main (argc=<optimized out>, argv=<optimized out>) at registers.c:23
// #2  main (argc=<optimized out>, argv=<optimized out>) at registers.c:23
// 23	    return total(numbers, count) != 300;
// numbers = {10, 20, 30, 40}
// count = 4
