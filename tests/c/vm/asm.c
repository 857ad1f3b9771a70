int main(void) {
    int value = 1;
    __asm__("" : "+r"(value));
    if (value == 1) __asm__("bswap %0" : "+r"(value));
}

// Expected:
// asm.c:4:21: error: the VM cannot run assembly
//   4 |     if (value == 1) __asm__("bswap %0" : "+r"(value));
//     |                     ^
// help: plain 'quad run' runs a program on the processor
// call stack:
//   main() at asm.c:4
// exit status: 1
