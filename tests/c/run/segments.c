// Native only: it uses the processor's segments.
// x86-64 only: no other processor has them.
#include <asm/prctl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

struct Block { char tag; short pair[2]; unsigned low : 3, high : 11; double real; long double wide; struct { char text[7]; } name; };
static struct Block blocks[2];

int main(void) {
    /* The C library keeps the thread's own address at the start of its segment. */
    printf("%d\n", *(void *__seg_fs *)0 == __builtin_thread_pointer());

    /* With this base, the address of the first block leads to the second. */
    syscall(SYS_arch_prctl, ARCH_SET_GS, sizeof *blocks);
    struct Block __seg_gs *block = (struct Block __seg_gs *)(unsigned long)blocks;
    blocks[1].tag = 5;
    block->tag += 2, block->pair[1] = -3, block->low = 1, block->high = 2000, block->high++;
    block->real = 1.5, block->wide = block->real * 3;
    block->name = (__typeof__(blocks->name)){"second"};
    __asm__("addw %1, %0" : "+m"(block->pair[0]) : "i"(40));
    __asm__("incw %[first]" : [first] "+m"(*block->pair));
    struct Block copy = *block;
    printf("%d %d %d %d %d %g %Lg %s\n", copy.tag, copy.pair[0], copy.pair[1], copy.low, copy.high, copy.real, copy.wide, copy.name.text);
    printf("%d %d %d\n", blocks[0].tag, blocks[1].tag, block->high);

    char tag;
    __asm__("inc%z0 %0; inc%z[low] %[low]" : "+m"(block->pair[1]), [low] "+m"(blocks[0].tag));
    /* A known address would be printed as a bare symbol, which a position-independent program cannot use. */
    __asm__("" : "+r"(block));
    __asm__("movb %p1, %0" : "=q"(tag) : "m"(block->tag), "m"(blocks[0].tag));
    printf("%d %d\n", blocks[1].pair[1], tag);
}

// Expected:
// 1
// 7 41 -3 1 2001 1.5 4.5 second
// 0 7 2001
// -2 1
