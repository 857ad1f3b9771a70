int main(void) {
    int status;
    return status;
}

// Expected:
// uninitialized_status.c:3:5: error: the exit status depends on an uninitialized value from 'status' [uninitialized]
//   3 |     return status;
//     |     ^
// uninitialized_status.c:2:9: note: 'status' is declared here
//   2 |     int status;
//     |         ^
// call stack:
//   main() at uninitialized_status.c:3
// exit status: 70
