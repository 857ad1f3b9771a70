#ifndef __VM_STDLIB_H
#define __VM_STDLIB_H

typedef __SIZE_TYPE__ size_t;
typedef __WCHAR_TYPE__ wchar_t;
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;

#define NULL ((void *)0)
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
size_t __mb_cur_max(void);
#define MB_CUR_MAX __mb_cur_max()

double atof(const char *), strtod(const char *, char **);
float strtof(const char *, char **);
long double strtold(const char *, char **);
int atoi(const char *), abs(int), rand(void);
long atol(const char *), strtol(const char *, char **, int), labs(long);
long long atoll(const char *), strtoll(const char *, char **, int), llabs(long long);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);
void srand(unsigned), free(void *);
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), *aligned_alloc(size_t, size_t);
_Noreturn void abort(void), exit(int), _Exit(int), quick_exit(int);
int atexit(void (*)(void)), at_quick_exit(void (*)(void)), system(const char *);
char *getenv(const char *);
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
int mblen(const char *, size_t), mbtowc(wchar_t *, const char *, size_t), wctomb(char *, wchar_t);
size_t mbstowcs(wchar_t *, const char *, size_t), wcstombs(char *, const wchar_t *, size_t);

#if !defined __STRICT_ANSI__ || defined _GNU_SOURCE || defined _DEFAULT_SOURCE || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE
#include <alloca.h>
#include <sys/types.h>
long random(void);
void srandom(unsigned), *reallocarray(void *, size_t, size_t);
int posix_memalign(void **, size_t, size_t);
#endif

#endif
