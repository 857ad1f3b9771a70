/* The end of a program.
   Defines: exit _exit _Exit quick_exit atexit at_quick_exit errno __checked __flush_at_exit */
#include <__vm.h>

int errno;
void (*__flush_at_exit)(void);

/* Takes the result of a system call, and gives that of a POSIX function. */
long __checked(long result) {
    if (result >= 0) return result;
    errno = -result;
    return -1;
}

struct handlers {
    int count;
    void (*functions[256])(void);
};
static struct handlers usual, quick;

static int add(struct handlers *handlers, void (*function)(void)) {
    if (handlers->count == 256) return -1;
    handlers->functions[handlers->count++] = function;
    return 0;
}

static void call(struct handlers *handlers) {
    while (handlers->count > 0) handlers->functions[--handlers->count]();
}

int atexit(void (*function)(void)) { return add(&usual, function); }
int at_quick_exit(void (*function)(void)) { return add(&quick, function); }
void _Exit(int status) { __vm_exit(status); }
void _exit(int status) { __vm_exit(status); }

void quick_exit(int status) {
    call(&quick);
    __vm_exit(status);
}

void exit(int status) {
    static int destructors;
    call(&usual);
    for (void (*destructor)(void); (destructor = __vm_destructor(destructors++));) destructor();
    if (__flush_at_exit) __flush_at_exit();
    __vm_exit(status);
}
