// flags: -pthread
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static _Atomic int count;
static _Atomic double sum;
static _Atomic unsigned char bits;
static long legacy;
static _Thread_local int own = 5;

static void *work(void *argument) {
    for (int turn = 0; turn < 10000; turn++) {
        count++;
        sum += 0.5;
        __sync_fetch_and_sub(&legacy, 2);
        own++;
    }
    atomic_fetch_or(&bits, 1 << (long)argument);
    return (void *)(long)own;
}

int main(void) {
    pthread_t threads[3];
    void *result;
    for (long index = 0; index < 3; index++) pthread_create(&threads[index], NULL, work, (void *)index);
    for (int index = 0; index < 3; index++) pthread_join(threads[index], &result);
    printf("%d %g %d %ld %ld %d\n", count, sum, bits, legacy, (long)result, own);

    int expected = 1;
    int first = atomic_compare_exchange_strong(&count, &expected, 2), second = atomic_compare_exchange_strong(&count, &expected, 2);
    printf("%d %d %d %d\n", first, second, expected, atomic_exchange(&count, 0));
    struct Pair { short a, b; } pair = {1, 2};
    _Atomic struct Pair shared = pair;
    pair.a = 9;
    pair = shared;
    printf("%d\n", pair.a);
}

// Native only: it has threads.

// Expected:
// 30000 15000 7 -60000 10005 5
// 0 1 30000 2
// 1
