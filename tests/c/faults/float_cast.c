int main(void) {
    double debt = -2.5;
    return (unsigned)debt;
}

// Expected:
// float_cast.c:3:22: error: -2.5 does not fit in 'unsigned int' [float-cast]
//   3 |     return (unsigned)debt;
//     |                      ^
// call stack:
//   main() at float_cast.c:3
// exit status: 70
