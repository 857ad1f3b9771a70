int main(void) {
    _Alignas(4) char packet[8] = {0};
    return *(int *)(packet + 1);
}

// Expected:
// misaligned.c:3:12: error: read of 4 bytes at an address that is 1 byte past a multiple of 4 [misaligned]
//   3 |     return *(int *)(packet + 1);
//     |            ^
// help: 'memcpy' works at any address
// call stack:
//   main() at misaligned.c:3
// exit status: 70
