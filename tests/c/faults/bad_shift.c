int main(void) {
    int mask = 0;
    for (int bit = 0; bit < 32; bit++) mask |= 1 << bit;
}

// Expected:
// bad_shift.c:3:50: error: 1 << 31 does not fit in 'int' [bad-shift]
//   3 |     for (int bit = 0; bit < 32; bit++) mask |= 1 << bit;
//     |                                                  ^
// call stack:
//   main() at bad_shift.c:3
// exit status: 70
