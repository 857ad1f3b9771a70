#include <pthread.h>
#include <search.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static sigjmp_buf back;
static volatile sig_atomic_t rang;
static _Thread_local int own = 5;
static _Atomic int started;
static long total;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int give_up(const void *a, const void *b) { siglongjmp(back, 7); }
static void ring(int signal) { rang = signal; }
static void escape(int signal) { siglongjmp(back, signal); }
static void say(void *text) { puts(text); }
static void goodbye(void) { puts("goodbye"); }

static void *count(void *step) {
    for (started++; started < 2;) {}
    for (int i = 0; i < 1000; i++) {
        pthread_mutex_lock(&lock);
        total += *(int *)step + own++;
        pthread_mutex_unlock(&lock);
    }
    pthread_cleanup_push(say, "cleaned up");
    pthread_exit(step);
    pthread_cleanup_pop(0);
}

int main(void) {
    atexit(goodbye);
    int items[2] = {0};
    if (!sigsetjmp(back, 0)) qsort(items, 2, sizeof *items, give_up);
    if (!sigsetjmp(back, 0)) lfind(items, items, &(size_t){2}, sizeof *items, give_up);

    signal(SIGALRM, ring);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 2000}, NULL);
    while (!rang) {}
    signal(SIGUSR1, escape);
    for (volatile int round = 0; round < 2; round++)
        if (sigsetjmp(back, 1)) puts("escaped");
        else raise(SIGUSR1);

    pthread_t threads[2];
    int steps[2] = {1, 2}, *result, status;
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, count, &steps[i]);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], (void **)&result);
    printf("%ld %d %d\n", total, own, *result);

    fflush(stdout);
    if (!fork()) exit(9);
    wait(&status);
    printf("child %d\n", WEXITSTATUS(status));
}

// Native only: it has threads.

// Expected:
// escaped
// escaped
// cleaned up
// cleaned up
// 1012000 5 2
// goodbye
// child 9
// goodbye
// exit status: 0
