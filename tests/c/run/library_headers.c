// flags: -O2 -D_FORTIFY_SOURCE=2 -D_GNU_SOURCE
// x86-64 only: the layout of an epoll_event is that processor's.
#include <ctype.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <tgmath.h>
#include <threads.h>
#include <unistd.h>
#include <wchar.h>

static jmp_buf point;
static int triple(void *number) { return *(int *)number * 3; }

int main(void) {
    char buffer[16];
    volatile size_t length = 3;
    memcpy(buffer, "abcdef", length);
    strcpy(buffer + length, "42");
    snprintf(buffer + 5, sizeof buffer - 5, "%c", toupper(buffer[0]));
    int file = open("/dev/null", O_RDONLY);
    printf("%s %d %zd %x %zu\n", buffer, atoi(buffer + 3), read(file, buffer, length), btowc(buffer[0]), sizeof(struct epoll_event));
    close(file);

    struct sockaddr address;
    socklen_t size = sizeof address;
    printf("%d %zu %zu %g\n", getsockname(-1, &address, &size), sizeof sqrt(2.0f), sizeof pow(2, 3.0L), creal(sqrt(-4 + 0 * I) * I));

    thrd_t thread;
    int result, number = 5;
    thrd_create(&thread, triple, &number);
    thrd_join(thread, &result);
    volatile int turns = 0;
    if (setjmp(point) < 3) longjmp(point, ++turns);
    printf("%d %d\n", result, turns);
}

// Native only: it uses the system's headers.

// Expected:
// abc42A 42 0 61 12
// -1 4 16 -2
// 15 3
