// flags: -Og
// gdb: break 13 | run | info locals | info args
struct point {
    int x, y;
};

volatile int sink;

__attribute__((noinline)) int area(int width, int height) {
    struct point corner = {width + 1, height + 1};
    int unused = width * 100;
    int folded = corner.x * corner.y;
    sink = 1;
    return folded + 1;
}

int main(void) {
    return area(sink + 3, sink + 4) != 21;
}

// Expected:
// Breakpoint 1: file for_debugging.c, line 13.
// Breakpoint 1, area (width=3, height=4) at for_debugging.c:13
// 13	    sink = 1;
// corner = {x = 4, y = 5}
// unused = 300
// folded = 20
// width = 3
// height = 4
