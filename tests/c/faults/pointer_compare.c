int left[4], right[4];
int main(void) {
    int *p = left, *q = right;
    return p < q;
}

// Expected:
// pointer_compare.c:4:14: error: ordering of pointers into different objects: 'int left[4]' and 'int right[4]' [pointer-compare]
//   4 |     return p < q;
//     |              ^
// pointer_compare.c:1:5: note: 'left' is declared here
//   1 | int left[4], right[4];
//     |     ^
// pointer_compare.c:1:14: note: 'right' is declared here
//   1 | int left[4], right[4];
//     |              ^
// call stack:
//   main() at pointer_compare.c:4
// exit status: 70
