#ifndef __VM_GETOPT_H
#define __VM_GETOPT_H

extern char *optarg;
extern int optind, opterr, optopt;
int getopt(int, char *const[], const char *);

#endif
