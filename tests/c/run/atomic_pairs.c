// flags: -mcx16
// With cmpxchg16b, these need no library.
// Native only: the VM cannot run the instruction.
// x86-64 only: its flag is that processor's.
#include <stdio.h>

static unsigned __int128 pair;

static void show(unsigned __int128 value) { printf("%lx:%lx\n", (unsigned long)(value >> 64), (unsigned long)value); }

int main(void) {
    unsigned __int128 large = (unsigned __int128)7 << 64 | -1ul;
    printf("%d\n", __sync_bool_compare_and_swap(&pair, 0, large));
    printf("%d\n", __sync_bool_compare_and_swap(&pair, -1ul, 1));
    show(__sync_val_compare_and_swap(&pair, 5, 6));
    show(__sync_add_and_fetch(&pair, 2));
    show(__sync_lock_test_and_set(&pair, 3));
    show(pair);
}

// Expected:
// 1
// 0
// 7:ffffffffffffffff
// 8:1
// 8:1
// 0:3
