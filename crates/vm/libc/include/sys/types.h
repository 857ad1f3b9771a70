#ifndef __VM_SYS_TYPES_H
#define __VM_SYS_TYPES_H

typedef __SIZE_TYPE__ size_t;
typedef long ssize_t, off_t, time_t, clock_t, suseconds_t;
typedef int pid_t, clockid_t;
typedef unsigned mode_t, uid_t, gid_t, useconds_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;

#endif
