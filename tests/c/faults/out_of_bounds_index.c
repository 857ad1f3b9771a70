int main(void) {
    int scores[10];
    for (int i = 0; i <= 10; i++)
        scores[i] = i;
}

// Expected:
// out_of_bounds_index.c:4:19: error: write of 4 bytes at index 10 of 'int scores[10]' [out-of-bounds]
//   4 |         scores[i] = i;
//     |                   ^
// out_of_bounds_index.c:2:9: note: 'scores' is declared here
//   2 |     int scores[10];
//     |         ^
// call stack:
//   main() at out_of_bounds_index.c:4
// exit status: 70
