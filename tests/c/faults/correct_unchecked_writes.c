// The kernel writes single bytes through pointers in a struct. Each value is one that fresh memory may hold.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void) {
    int ends[2], right = 0;
    socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    for (int value = 0; value < 256; value++) {
        unsigned char sent = value, *got = malloc(1);
        struct iovec piece = {got, 1};
        struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};
        write(ends[0], &sent, 1);
        recvmsg(ends[1], &message, 0);
        if (*got == sent) right++;
        free(got);
    }
    printf("%d\n", right);

    // Padding may be written out, also from an array of characters.
    struct { char kind; int count; } record;
    char packet[sizeof record] = "";
    record.kind = 1, record.count = 2;
    memcpy(packet, &record, sizeof record);
    write(ends[0], packet, sizeof packet);
}

// Native only: it uses sockets.

// Expected:
// 256
// exit status: 0
