int main(void) {
    int *target;
    *target = 1;
}

// Expected:
// uninitialized_pointer.c:3:13: error: the address of this write of 4 bytes depends on an uninitialized value from 'target' [uninitialized]
//   3 |     *target = 1;
//     |             ^
// uninitialized_pointer.c:2:10: note: 'target' is declared here
//   2 |     int *target;
//     |          ^
// call stack:
//   main() at uninitialized_pointer.c:3
// exit status: 70
