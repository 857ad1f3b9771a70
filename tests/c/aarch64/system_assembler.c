// flags: -march=armv8.1-a+crc
// An instruction that Quad's table lacks sends the file to GNU as, with the functions that are already encoded.
#include <stdio.h>

static _Thread_local int calls;
static const double scales[] = {0.1, 0.2};

static double before(int which) {
    calls++;
    switch (which) {
    case 0: return scales[0];
    case 1: return scales[1] * 1.1;
    case 2: return puts("two");
    case 3: return calls;
    case 4: return -calls;
    default: return 0;
    }
}

int main(void) {
    unsigned crc;
    long total = 5, old;
    asm("crc32cb %w0, %w1, %w2" : "=r"(crc) : "r"(0), "r"('a'));
    asm("ldaddal %2, %0, %1" : "=r"(old), "+Q"(total) : "r"(3L));
    const double *address;
    asm("adrp %0, %1\nadd %0, %0, :lo12:%1" : "=r"(address) : "S"(scales));
    printf("%x %ld %ld %g\n", crc, old, total, address[1]);
    for (volatile int which = 0; which < 6; which++) printf("%g\n", before(which));
}

// Expected:
// 93ad1061 5 8 0.2
// 0.1
// 0.22
// two
// 4
// 4
// -5
// 0
