/* Signals, which come only from the program itself, and long jumps.
   Defines: signal raise abort longjmp _longjmp siglongjmp */
#include <__vm.h>
#include <errno.h>
#include <signal.h>

static void (*handlers[65])(int);

void (*signal(int number, void (*handler)(int)))(int) {
    if (number < 1 || number > 64 || number == SIGKILL) return errno = EINVAL, SIG_ERR;
    void (*old)(int) = handlers[number];
    handlers[number] = handler;
    return old;
}

int raise(int number) {
    if (number < 0 || number > 64) return __checked(-EINVAL);
    if (number == 0 || handlers[number] == SIG_IGN) return 0;
    if (handlers[number] == SIG_DFL) __vm_kill(number);
    handlers[number](number);
    return 0;
}

void abort(void) {
    raise(SIGABRT);
    __vm_kill(SIGABRT);
}

void longjmp(long *context, int value) { __vm_longjmp(context, value ? value : 1); }
void _longjmp(long *context, int value) { longjmp(context, value); }
void siglongjmp(long *context, int value) { longjmp(context, value); }
