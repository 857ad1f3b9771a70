int main(void) {
    float level = 300;
    unsigned char byte = level;
}

// Expected:
// float_cast_narrow.c:3:26: error: 300.0 does not fit in 'unsigned char' [float-cast]
//   3 |     unsigned char byte = level;
//     |                          ^
// call stack:
//   main() at float_cast_narrow.c:3
// exit status: 70
