// flags: -fsanitize=all
// gdb: break 9 | run | continue | info locals | print count
struct point { int x, y; };

static int sum(int *items, int count) {
    int total = 0;
    struct point step = {1, 2};
    for (int i = 0; i <= count; i++)
        total += items[i] + step.y;
    return total;
}

int main(void) {
    int items[3] = {1, 2, 3};
    return sum(items, 3);
}

// Expected:
// Breakpoint 1: file checked.c, line 9.
// Breakpoint 1, sum (items=, count=3) at checked.c:9
// 9	        total += items[i] + step.y;
// Breakpoint 1, sum (items=, count=3) at checked.c:9
// 9	        total += items[i] + step.y;
// i = 1
// total = 3
// step = {x = 1, y = 2}
// $1 = 3
