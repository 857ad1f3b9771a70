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
