// gdb: break main | run | next | next | print i | step | backtrace | next | next | print value | next | print value
// gdb: break 17 | continue | continue | backtrace | up | info locals | delete | break one_line | continue | print n
#define DOUBLE(x) do { int old = (x); (x) = old + old; } while (0)

static int one_line(int n) { return n + 1; }

static int shadow(int value) {
    int result = value + 100;
    {
        int value = -5;
        result += value;
    }
    DOUBLE(result);
    if (value > 0)
        result++;
    else
        result--;
    return result;
}

int main(void) {
    int total = 0;
    for (int i = -1; i < 2; i++)
        total += shadow(i);
    return one_line(total) == 0;
}

// Expected:
// Breakpoint 1: file stepping.c, line 22.
// Breakpoint 1, main () at stepping.c:22
// 22	    int total = 0;
// 23	    for (int i = -1; i < 2; i++)
// 24	        total += shadow(i);
// $1 = -1
// shadow (value=-1) at stepping.c:8
// 8	    int result = value + 100;
// #0  shadow (value=-1) at stepping.c:8
// #1  main () at stepping.c:24
// 10	        int value = -5;
// 11	        result += value;
// $2 = -5
// 13	    DOUBLE(result);
// $3 = -1
// Breakpoint 2: file stepping.c, line 17.
// Breakpoint 2, shadow (value=-1) at stepping.c:17
// 17	        result--;
// Breakpoint 2, shadow (value=0) at stepping.c:17
// 17	        result--;
// #0  shadow (value=0) at stepping.c:17
// #1  main () at stepping.c:24
// #1  main () at stepping.c:24
// 24	        total += shadow(i);
// i = 0
// total = 187
// Breakpoint 3: file stepping.c, line 5.
// Breakpoint 3, one_line (n=569) at stepping.c:5
// 5	static int one_line(int n) { return n + 1; }
// $4 = 569
