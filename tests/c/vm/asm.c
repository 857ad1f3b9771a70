#include <stdio.h>
int main(void) {
    unsigned value = 0x11223344;
    __asm__("bswap %0" : "+r"(value));
    __asm__("" : "+r"(value));
    printf("%x\n", value);
    __asm__ goto("jmp %l0" :::: out);
out:;
}

// Expected:
// 44332211
// asm.c:7:5: error: the VM cannot run 'asm goto'
//   7 |     __asm__ goto("jmp %l0" :::: out);
//     |     ^
// help: run the program with '--native'
// call stack:
//   main() at asm.c:7
// exit status: 1
