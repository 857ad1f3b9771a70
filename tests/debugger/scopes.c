enum colour { RED, GREEN };
static int twice(int x) { return 2 * x; }

int main(void) {
    int i = 100, n = 2;
    int (*function)(int) = twice;
    for (int i = 0; i < 2; i++) {
        enum colour colour = i;
        int m[n][n + 1];
        m[1][2] = function(colour);
    }
    return i;
}
