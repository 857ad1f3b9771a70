#ifndef __VM___VM_H
#define __VM___VM_H

/* The library's own header: the machine's system calls, and what the library's files share. */
typedef __SIZE_TYPE__ size_t;
typedef struct __file FILE;
#define NULL ((void *)0)
#define EOF (-1)

void __vm_move(void *to, const void *from, size_t size, int may_overlap);
void __vm_fill(void *to, int byte, size_t size);
size_t __vm_length(const char *text, size_t most);
int __vm_compare(const void *left, const void *right, size_t most, int are_strings);
void *__vm_allocate(size_t size, size_t align);
void *__vm_reallocate(void *block, size_t size);
void __vm_free(void *block);

/* On failure, these give minus the value for errno. */
long __vm_open(const char *path, int flags); /* With NULL and -1, a file that has no name. */
long __vm_close(int file);
long __vm_read(int file, void *buffer, size_t size);
long __vm_write(int file, const void *buffer, size_t size);
long __vm_seek(int file, long offset, int whence);
long __vm_rename(const char *from, const char *to); /* To NULL, it removes. */

unsigned long __vm_clock(int clock);
void __vm_sleep(unsigned long nanoseconds);
_Noreturn void __vm_exit(int status);
_Noreturn void __vm_kill(int signal);
void (*__vm_destructor(int position))(void);
_Noreturn void __vm_longjmp(void *context, int value);

void __vm_check_format(const char *format, __builtin_va_list values, int is_scan);
void __vm_check_stream(FILE *stream);
void __vm_check_room(void *buffer, size_t size);
void __vm_check_apart(void *to, size_t written, const void *from, size_t read);

size_t __vm_format_float(char *buffer, size_t room, long double number, int letter, int precision, int flags);
int __vm_parse_float(const char *text, size_t length, void *result, size_t size);
int __vm_math(const char *name, void *three_numbers, size_t size); /* It gives the exceptions that it raises. */
int __vm_fenv(int keep, int set);

struct __file {
    int descriptor;
    _Bool can_read, can_write, is_at_end, has_error;
    /* What is written goes straight to the machine, so none of it is lost at a fault. */
    _Bool is_standard;
    signed char orientation;
    /* The unread bytes are from `next` up to `end`. The first `unwritten` bytes wait to be written. */
    int next, end, unwritten;
    FILE *older;
    unsigned char *buffer;
};

/* A buffer starts with room for `ungetc`. */
enum { __PUSHBACK = 16, __BUFFER = 4096 };

extern int errno;
extern void (*__flush_at_exit)(void);
long __checked(long result);
int __flush(FILE *stream);
size_t __put(FILE *stream, const void *bytes, size_t size);
int __encode(char *bytes, unsigned character);
extern _Bool __is_utf8;

#endif
