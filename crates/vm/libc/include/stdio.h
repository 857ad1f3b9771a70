#ifndef __VM_STDIO_H
#define __VM_STDIO_H

typedef __SIZE_TYPE__ size_t;
typedef struct __file FILE;
typedef struct { long __offset; } fpos_t;

#define NULL ((void *)0)
#define EOF (-1)
#define BUFSIZ 8192
#define FOPEN_MAX 16
#define FILENAME_MAX 4096
#define L_tmpnam 20
#define TMP_MAX 238328
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2

extern FILE *stdin, *stdout, *stderr;
#define stdin stdin
#define stdout stdout
#define stderr stderr

FILE *fopen(const char *, const char *), *freopen(const char *, const char *, FILE *), *tmpfile(void);
int fclose(FILE *), fflush(FILE *), setvbuf(FILE *, char *, int, size_t);
int remove(const char *), rename(const char *, const char *);
char *tmpnam(char *);
void setbuf(FILE *, char *), clearerr(FILE *), rewind(FILE *), perror(const char *);
int fgetc(FILE *), getc(FILE *), getchar(void), ungetc(int, FILE *);
int fputc(int, FILE *), putc(int, FILE *), putchar(int), fputs(const char *, FILE *), puts(const char *);
char *fgets(char *, int, FILE *);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
int fseek(FILE *, long, int), fgetpos(FILE *, fpos_t *), fsetpos(FILE *, const fpos_t *), feof(FILE *), ferror(FILE *);
long ftell(FILE *);

#define __FORMAT(family, format, first) __attribute__((__format__(__##family##__, format, first)))
int printf(const char *, ...) __FORMAT(printf, 1, 2);
int fprintf(FILE *, const char *, ...) __FORMAT(printf, 2, 3);
int sprintf(char *, const char *, ...) __FORMAT(printf, 2, 3);
int snprintf(char *, size_t, const char *, ...) __FORMAT(printf, 3, 4);
int scanf(const char *, ...) __FORMAT(scanf, 1, 2);
int fscanf(FILE *, const char *, ...) __FORMAT(scanf, 2, 3);
int sscanf(const char *, const char *, ...) __FORMAT(scanf, 2, 3);
int vprintf(const char *, __builtin_va_list), vfprintf(FILE *, const char *, __builtin_va_list);
int vsprintf(char *, const char *, __builtin_va_list), vsnprintf(char *, size_t, const char *, __builtin_va_list);
int vscanf(const char *, __builtin_va_list), vfscanf(FILE *, const char *, __builtin_va_list);
int vsscanf(const char *, const char *, __builtin_va_list);

#if !defined __STRICT_ANSI__ || defined _GNU_SOURCE || defined _DEFAULT_SOURCE || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE
typedef long ssize_t;
typedef long off_t;
typedef __builtin_va_list va_list;
ssize_t getline(char **, size_t *, FILE *), getdelim(char **, size_t *, int, FILE *);
FILE *fdopen(int, const char *);
int fileno(FILE *), dprintf(int, const char *, ...) __FORMAT(printf, 2, 3);
#endif
#ifdef _GNU_SOURCE
int asprintf(char **, const char *, ...) __FORMAT(printf, 2, 3);
int vasprintf(char **, const char *, __builtin_va_list);
#endif
#undef __FORMAT

#endif
