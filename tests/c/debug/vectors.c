// flags: -mavx
// Needs: avx
// gdb: break 14|run|print narrow|print wide
typedef int Four __attribute__((vector_size(16)));
typedef float Eight __attribute__((vector_size(32)));

static float first(Four narrow, Eight wide) { return narrow[0] + wide[0]; }

int main(void) {
    Four narrow = {1, 2, 3, 4};
    Eight wide = {1, 2, 3, 4, 5, 6, 7, 8};
    wide += wide;
    narrow <<= 1;
    return first(narrow, wide) != 4;
}

// Expected:
// Breakpoint 1: file vectors.c, line 14.
// Breakpoint 1, main () at vectors.c:14
// 14	    return first(narrow, wide) != 4;
// $1 = {2, 4, 6, 8}
// $2 = {2, 4, 6, 8, 10, 12, 14, 16}
