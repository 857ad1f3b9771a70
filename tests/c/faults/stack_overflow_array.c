int main(void) {
    double grid[10000][20000];
    grid[0][0] = 1;
}

// Expected:
// stack_overflow_array.c:2:12: error: the stack of 8192 KB is full: 'double grid[10000][20000]' takes 1600000000 bytes [stack-overflow]
//   2 |     double grid[10000][20000];
//     |            ^
// help: make 'grid' static, or allocate it with 'malloc'
// exit status: 70
