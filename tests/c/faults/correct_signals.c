// Signals arrive in the middle of checked calls, and control changes stacks.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static volatile sig_atomic_t ticks;
static sigjmp_buf way_out;
static ucontext_t outer, inner;
static int *shared;

int *middle(int *items, int count) { return items + count / 2; }

static void tick(int number, siginfo_t *information, void *context) {
    int own[3] = {0, information->si_signo == number, 0};
    ticks += *middle(own, 3);
    if (ticks == 200) siglongjmp(way_out, 1);
}

static void count_up(void) {
    int counts[3] = {0};
    for (shared = middle(counts, 3);; ++*shared) swapcontext(&inner, &outer);
}

int main(void) {
    struct sigaction action = {.sa_sigaction = tick, .sa_flags = SA_SIGINFO};
    sigaction(SIGALRM, &action, NULL);
    if (!sigsetjmp(way_out, 0)) {
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
        for (;;) {
            int items[5] = {0};
            *middle(items, 5) += items[1];
        }
    }
    printf("%d ticks\n", ticks);

    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
    makecontext(&inner, count_up, 0);
    for (int i = 0; i < 4; i++) swapcontext(&outer, &inner);
    printf("%d turns\n", *middle(shared, 0));
    free(inner.uc_stack.ss_sp);

    int status;
    if (vfork() == 0) _exit(*middle((int[]){1, 2, 3}, 3));
    wait(&status);
    printf("status %d\n", WEXITSTATUS(status));
}

// Native only: it has timers and processes.

// Expected:
// 200 ticks
// 3 turns
// status 2
// exit status: 0
