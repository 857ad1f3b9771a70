#ifndef __VM_STRING_H
#define __VM_STRING_H

typedef __SIZE_TYPE__ size_t;
#define NULL ((void *)0)

void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t), *memchr(const void *, int, size_t);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t);
char *strcat(char *, const char *), *strncat(char *, const char *, size_t);
int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *);
int strncmp(const char *, const char *, size_t), strcoll(const char *, const char *);
char *strchr(const char *, int), *strrchr(const char *, int), *strpbrk(const char *, const char *);
char *strstr(const char *, const char *), *strtok(char *, const char *), *strerror(int);
size_t strlen(const char *), strspn(const char *, const char *), strcspn(const char *, const char *);
size_t strxfrm(char *, const char *, size_t);

#if !defined __STRICT_ANSI__ || defined _GNU_SOURCE || defined _DEFAULT_SOURCE || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE || __STDC_VERSION__ > 201710L
#include <strings.h>
char *strdup(const char *), *strndup(const char *, size_t), *stpcpy(char *, const char *);
char *stpncpy(char *, const char *, size_t), *strtok_r(char *, const char *, char **), *strsep(char **, const char *);
size_t strnlen(const char *, size_t);
void *memccpy(void *, const void *, int, size_t);
#endif
#ifdef _GNU_SOURCE
void *mempcpy(void *, const void *, size_t);
#endif

#endif
