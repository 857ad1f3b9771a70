int main(void) {
    int total = 0;
    for (int i = 0; i < 3; i++)
        total += i;
    }
    return total;
}

// Expected:
// brace_extra.c:5:5: error: this '}' is one too many, or its '{' is missing
//   5 |     }
//     |     ^
// brace_extra.c:1:16: note: it closes this, which is indented less
//   1 | int main(void) {
//     |                ^
