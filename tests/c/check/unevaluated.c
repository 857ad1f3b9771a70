// flags: -Wall -Wextra
// An operand that is never evaluated gets no warning about what it would compute.
int quiet(int a, unsigned u, char c) {
    __typeof__(a < u) sum = sizeof(long) > 4 || a < u;
    sum += 0 && a && a / 0;
    sum += (1 ? 1 : a < u) + (0 ? a < u : 1) + (1 ?: a < u);
    sum += sizeof(c = 300) + sizeof(char[1 + (a < u)]) + _Generic(a < u, int: 1);
    return sum;
}

int loud(int a, unsigned u) { return (0 && a) || a < u; }

// Expected:
// unevaluated.c:11:52: warning: comparison of 'int' with 'unsigned int', which treats a negative value as a huge one [-Wsign-compare]
//   11 | int loud(int a, unsigned u) { return (0 && a) || a < u; }
//      |                                                    ^
