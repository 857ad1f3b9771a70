int main(int argc, char **argv) {
    double row[argc + 2];
    for (int i = argc + 1; i >= -1; i--) row[i] = 0;
}

// Expected:
// out_of_bounds_vla.c:3:49: error: write of 8 bytes at index -1 of a stack array of 24 bytes, which has room for 3 elements [out-of-bounds]
//   3 |     for (int i = argc + 1; i >= -1; i--) row[i] = 0;
//     |                                                 ^
// out_of_bounds_vla.c:2:12: note: it was allocated here
//   2 |     double row[argc + 2];
//     |            ^
// call stack:
//   main(argc=1, argv=<argv>) at out_of_bounds_vla.c:3
// exit status: 70
