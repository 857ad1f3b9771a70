darwin="$CC --target=x86_64-apple-darwin"
says '^x86_64-apple-darwin$' $darwin -dumpmachine
says '__APPLE__' $darwin -dM -E -x c /dev/null
omits 'linux|__ELF__' $darwin -dM -E -x c /dev/null

cat >a.c <<'END'
#include <stdint.h>
_Static_assert(_Generic((int64_t)0, long long: 1) && sizeof(int_fast16_t) == 2 && INT_FAST16_MAX == 32767, "");
int prefixed(void) __asm__("_other"), bare(void) __asm__("bare");
const char *f(int n) { return n ? "text" : prefixed() + bare() ? "more" : 0; }
END
$darwin -S a.c
for line in '^_f:' 'call _other$' 'call bare$' '^L.*:' 'section __TEXT,__const'; do says "$line" cat a.s; done
omits 'GNU-stack|\.type|\.size|@PLT|\.L[0-9.]' cat a.s
$darwin -c a.c
says 'cf fa ed fe 07 00 00 01' od -An -tx1 -N8 a.o

refuses 'no linker' $darwin hello.c
echo '#include <stdio.h>' | refuses stdio.h $darwin -c -x c -
echo 'void f(void) { __asm__(".section a,b"); }' | refuses "use '-S'" $darwin -c -x c -
echo '__attribute__((section(".mine"))) int v;' | refuses SEGMENT,section $darwin -c -x c -
