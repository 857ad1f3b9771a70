#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

int main(void) {
    char empty[4], date[26], address[INET_ADDRSTRLEN], host[256];
    struct tm *epoch = gmtime(&(time_t){0});
    strftime(empty, sizeof empty, "", epoch);
    printf("[%s] %s", empty, asctime_r(epoch, date));

    unsigned word;
    for (int i = 0; i < 4; i++) sscanf(&"7f000001"[2 * i], "%2hhx", (unsigned char *)&word + i);
    puts(inet_ntop(AF_INET, &word, address, sizeof address));

    struct utsname system;
    struct rusage usage;
    uname(&system);
    gethostname(host, sizeof host);
    getrusage(RUSAGE_SELF, &usage);
    printf("%d %d\n", strcmp(host, system.nodename), usage.ru_maxrss > 0);

    int ends[2];
    struct pollfd wanted;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    wanted.fd = ends[0], wanted.events = POLLOUT;
    poll(&wanted, 1, 0);
    printf("%d\n", wanted.revents == POLLOUT);
}

// Native only: it uses sockets.

// Expected:
// [] Thu Jan  1 00:00:00 1970
// 127.0.0.1
// 0 1
// 1
// exit status: 0
