#ifndef __VM_SETJMP_H
#define __VM_SETJMP_H

typedef long jmp_buf[4];
typedef jmp_buf sigjmp_buf;

__attribute__((__returns_twice__)) int __vm_setjmp(jmp_buf);
#define setjmp(context) __vm_setjmp(context)
#define _setjmp(context) __vm_setjmp(context)
#define sigsetjmp(context, saves_mask) __vm_setjmp(context)
_Noreturn void longjmp(jmp_buf, int), _longjmp(jmp_buf, int), siglongjmp(sigjmp_buf, int);

#endif
