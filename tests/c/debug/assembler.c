// The asm sends the file to the system's assembler, with some functions already encoded.
// gdb: break encoded | run | backtrace | next | print twice | finish | next | next | print after
static int encoded(int n) {
    int twice = 2 * n;
    return twice;
}

int main(void) {
    int before = encoded(21);
    __asm__(".pushsection .rodata\n.byte 1\n.popsection");
    int after = before + 1;
    return after != 43;
}

// Expected:
// Breakpoint 1: file assembler.c, line 4.
// Breakpoint 1, encoded (n=21) at assembler.c:4
// 4	    int twice = 2 * n;
// #0  encoded (n=21) at assembler.c:4
// #1  main () at assembler.c:9
// 5	    return twice;
// $1 = 42
// main () at assembler.c:9
// 9	    int before = encoded(21);
// Value returned is $2 = 42
// 11	    int after = before + 1;
// 12	    return after != 43;
// $3 = 43
