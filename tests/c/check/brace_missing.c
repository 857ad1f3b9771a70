int sum(int n) {
    int total = 0; /* } */
    for (int i = 0; i < n; i++) {
        total += i;
    return total;
}

int main(void) {
    return sum('{');
}

// Expected:
// brace_missing.c:3:33: error: this '{' is never closed
//   3 |     for (int i = 0; i < n; i++) {
//     |                                 ^
// brace_missing.c:5:5: note: by the indentation, its '}' belongs before this
//   5 |     return total;
//     |     ^
