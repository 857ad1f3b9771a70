#ifndef __VM_ALLOCA_H
#define __VM_ALLOCA_H

#define alloca(size) __builtin_alloca(size)

#endif
