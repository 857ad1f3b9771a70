# What gcc expands in place needs no library.
cat >a.c <<'END'
int classes(int c) { return __builtin_isdigit(c) + __builtin_isascii(c) + __builtin_toascii(c); }
double whole(double x) { return __builtin_floor(x) + __builtin_ceil(x) + __builtin_truncf(x) + __builtin_rint(x); }
void bytes(char *to, char *from) { __builtin_bzero(to, 8), __builtin_bcopy(from, to, 4); }
END
$CC -O2 -ffreestanding -c a.c
omits ' U ' nm a.o

# A wrapper that says inline goes even into cold code. glibc's loader has no other definition of it.
echo 'extern void (*release)(void *); _Noreturn void fail(void);
    extern inline __attribute__((gnu_inline)) void drop(void *p) { release(p); }
    void f(void *p) { if (p) { drop(p); fail(); } }' >wrapper.c
omits drop $CC -O2 -S -o - wrapper.c
