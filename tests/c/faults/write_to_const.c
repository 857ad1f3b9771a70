static void reset(int *value) { *value = 0; }
int main(void) {
    const int limit = 3;
    reset((int *)&limit);
}

// Expected:
// write_to_const.c:1:40: error: write of 4 bytes to 'const int limit', which is read-only [write-to-const]
//   1 | static void reset(int *value) { *value = 0; }
//     |                                        ^
// write_to_const.c:3:15: note: 'limit' is declared here
//   3 |     const int limit = 3;
//     |               ^
// call stack:
//   reset(value=&limit) at write_to_const.c:1
//   main() at write_to_const.c:4
// exit status: 70
