// flags: -w
// Every atomic operation, at every width, in both families of builtins.
#include <stdatomic.h>
#include <stdio.h>

#define TRY(call) sum = sum * 31 + (unsigned long)(call), sum = sum * 31 + (unsigned long)object
#define OPERATION(op) \
    TRY(__atomic_fetch_##op(&object, -77, __ATOMIC_RELAXED)), TRY(__atomic_##op##_fetch(&object, 0x1234567, __ATOMIC_SEQ_CST)), \
    TRY(__sync_fetch_and_##op(&object, 201)), TRY(__sync_##op##_and_fetch(&object, -3))
#define WIDTH(Type) { \
        Type object = 100, expected = 1, other = 9; \
        unsigned long sum = 0; \
        OPERATION(add), OPERATION(sub), OPERATION(or), OPERATION(xor), OPERATION(nand), OPERATION(and); \
        TRY(__atomic_exchange_n(&object, -2, __ATOMIC_ACQ_REL)), TRY(__sync_lock_test_and_set(&object, -5)); \
        TRY(__atomic_compare_exchange_n(&object, &expected, 7, 0, 5, 5)), TRY(__atomic_compare_exchange(&object, &expected, &other, 0, 5, 5)); \
        TRY(__sync_val_compare_and_swap(&object, 9, -1)), TRY(__sync_bool_compare_and_swap(&object, 9, 3)); \
        _Atomic(Type) whole = 50; \
        TRY(whole++), TRY(--whole), TRY(whole *= 3), TRY(whole >>= 1), TRY(whole %= 7), TRY(whole -= 200), TRY(whole += 1.5); \
        printf("%s %lx\n", #Type, sum); \
    }

int main(void) {
    WIDTH(signed char) WIDTH(unsigned char) WIDTH(short) WIDTH(unsigned short) WIDTH(int) WIDTH(long)
    int array[4];
    _Atomic(int *) pointer = array;
    pointer += 2;
    pointer--;
    atomic_flag flag = ATOMIC_FLAG_INIT;
    int first = atomic_flag_test_and_set(&flag), second = atomic_flag_test_and_set(&flag);
    printf("%td %d %d\n", pointer - array, first, second);
}

// Expected:
// signed char 1f94497efea0ecbe
// unsigned char e245bc5c6ddbde43
// short a5350605989c562
// unsigned short a454bdb1a4b1c543
// int 6a3c4410da32c562
// long 6a3c4410da32c562
// 1 0 1
