// Threads run side by side, and free each other's blocks, which they pass through an atomic pointer.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct letter { long number; char text[16]; };
static _Atomic(struct letter *) box;
static _Thread_local char scratch[16];
static atomic_long total;
static atomic_int started;

static long open_letter(struct letter *letter) {
    if (!letter) return 0;
    long number = letter->number + strlen(strcpy(scratch, letter->text)) - 5;
    free(letter);
    return number;
}

static void *post(void *count) {
    // This ends only if they all run at once.
    for (started++; started < 4;) {}
    for (long number = 1; number <= *(long *)count; number++) {
        struct letter *letter = malloc(sizeof *letter);
        letter->number = number;
        strcpy(letter->text, "hello");
        total += open_letter(atomic_exchange(&box, letter));
    }
    return strdup("sent");
}

static void *wait_for_ever(void *unused) {
    char *block = malloc(8);
    pthread_cleanup_push(free, block);
    for (;;) pause();
    pthread_cleanup_pop(0);
}

int main(void) {
    pthread_t threads[4];
    long count = 50000;
    void *result;
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, post, &count);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], &result);
        printf("%s ", (char *)result);
        free(result);
    }
    printf("%ld\n", total + open_letter(box));

    pthread_create(&threads[0], NULL, wait_for_ever, NULL);
    pthread_cancel(threads[0]);
    pthread_join(threads[0], &result);
    printf("%d\n", result == PTHREAD_CANCELED);
}

// Native only: it has threads.

// Expected:
// sent sent sent sent 5000100000
// 1
// exit status: 0
