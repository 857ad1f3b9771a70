#ifndef __VM_UNISTD_H
#define __VM_UNISTD_H

#include <getopt.h>
#include <sys/types.h>

#define NULL ((void *)0)
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

ssize_t read(int, void *, size_t), write(int, const void *, size_t);
off_t lseek(int, off_t, int);
int close(int), unlink(const char *), isatty(int), usleep(useconds_t);
unsigned sleep(unsigned);
pid_t getpid(void);
_Noreturn void _exit(int);

#endif
