/* Files by their descriptors, and sleep.
   Defines: open creat close read write lseek unlink isatty getpid sleep usleep */
#include <__vm.h>
#include <errno.h>
#include <fcntl.h>

int open(const char *path, int flags, ...) { return __checked(__vm_open(path, flags & 0xffff)); }
int creat(const char *path, mode_t mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC); }
int close(int file) { return __checked(__vm_close(file)); }
ssize_t read(int file, void *buffer, size_t size) { return __checked(__vm_read(file, buffer, size)); }
ssize_t write(int file, const void *buffer, size_t size) { return __checked(__vm_write(file, buffer, size)); }
off_t lseek(int file, off_t offset, int whence) { return __checked(__vm_seek(file, offset, whence)); }
int unlink(const char *path) { return __checked(__vm_rename(path, NULL)); }
unsigned sleep(unsigned seconds) { return __vm_sleep(seconds * 1000000000ul), 0; }
int usleep(useconds_t microseconds) { return __vm_sleep(microseconds * 1000ul), 0; }

/* A run does not depend on where its streams lead, and its program is the machine's only one. */
int isatty(int file) { return errno = ENOTTY, 0; }
pid_t getpid(void) { return 1; }
