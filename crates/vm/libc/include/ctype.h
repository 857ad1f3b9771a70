#ifndef __VM_CTYPE_H
#define __VM_CTYPE_H

int isalnum(int), isalpha(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int), islower(int);
int isprint(int), ispunct(int), isspace(int), isupper(int), isxdigit(int), isascii(int);
int tolower(int), toupper(int), toascii(int);

#endif
