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
