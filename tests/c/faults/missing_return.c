static int sign(int n) {
    if (n) return n < 0 ? -1 : 1;
}
int main(void) {
    sign(0);
    return sign(0);
}

// Expected:
// missing_return.c:6:12: error: the result of 'sign' is used, but it returned none [missing-return]
//   6 |     return sign(0);
//     |            ^
// missing_return.c:3:1: note: it ended here
//   3 | }
//     | ^
// call stack:
//   main() at missing_return.c:6
// exit status: 70
