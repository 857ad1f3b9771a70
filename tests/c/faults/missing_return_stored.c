static int nothing(void) {}
int main(void) {
    int never_read = nothing();
}

// Expected:
// missing_return_stored.c:3:22: error: the result of 'nothing' is used, but it returned none [missing-return]
//   3 |     int never_read = nothing();
//     |                      ^
// missing_return_stored.c:1:27: note: it ended here
//   1 | static int nothing(void) {}
//     |                           ^
// call stack:
//   main() at missing_return_stored.c:3
// exit status: 70
