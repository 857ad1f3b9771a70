# What a kernel asks of its compiler.

# code SOURCE FLAGS...: the instructions and relocations of its object.
code() (
    set +x
    printf '%s\n' "$1" >case.c && shift
    $CC -O2 -c case.c "$@" && objdump -dr case.o
)
kernel='-fno-pie -mcmodel=kernel -mno-red-zone -mno-sse -mno-mmx -mno-80387'

says R_X86_64_32S code 'extern int x; int *f(void) { return &x; }' $kernel
omits GOT code 'void g(void); void *f(void) { return g; }' -fno-pie
says '%gs:0x28' code 'void g(char *); void f(void) { char a[64]; g(a); }' $kernel -fstack-protector-strong
refuses "needs '-fno-pie'" $CC -mcmodel=kernel -c hello.c

# No vector register is touched: not by a copy, a fill, a loop or a variadic function.
omits xmm code 'struct S { long a[6]; };
    void copy(struct S *to, struct S *from) { to[0] = *from; to[1] = (struct S){0}; }
    void bytes(char *to, char *from) { __builtin_memcpy(to, from, 16); __builtin_memmove(to + 20, from, 16); }
    void loop(int *restrict a, int *restrict b) { for (int i = 0; i < 64; i++) a[i] += b[i]; }
    void pair(long *restrict a, long *restrict b) { a[0] = b[0] + 1; a[1] = b[1] + 1; }
    int first(int n, ...) { __builtin_va_list l; __builtin_va_start(l, n); return __builtin_va_arg(l, int); }' $kernel -O3
refuses 'need the SSE' code 'double f(double x) { return x + 1; }' -mno-sse

says __x86_indirect_thunk_r code 'int f(int (*g)(void)) { return g() + 1; }' -mindirect-branch=thunk-extern
says __x86_return_thunk code 'int f(void) { return 1; }' -mfunction-return=thunk-extern
says int3 code 'int f(void) { return 1; }' -mharden-sls=all
says __fentry__ code 'void f(void) {}' -pg -mfentry
says 'xor +%edi,%edi' code 'int f(int x) { return x + 1; }' -fzero-call-used-regs=used-gpr
code 'void f(void) {}' -fpatchable-function-entry=3,1 >/dev/null
says __patchable_function_entries readelf -SW case.o
omits rbx code 'void g(void); int f(int x) { g(); return x; }' -ffixed-rbx
omits 'jmp +\*' code 'void g(int); void f(int x) {
    switch (x) { case 0: g(5); case 1: g(1); case 2: g(7); case 3: g(2); case 4: g(9); case 5: g(3); } }' -fno-jump-tables

# Tools that check a kernel's objects want no code that nothing reaches, and its links fail on a call that should have gone.
omits after code 'void after(void); _Noreturn void stop(void);
    __attribute__((noinline)) static void die(void) { stop(); }
    void f(void) { die(); after(); }'
says after code 'void after(void); _Noreturn void stop(void);
    __attribute__((weak)) void die(void) { stop(); }
    void f(void) { die(); after(); }'
omits impossible code 'void impossible(void), g(int);
    void f(int x) { if (x) switch (x) { case 0: impossible(); break; case 1: g(4); break; case 5: g(2); break; } }'

# Boot code is 16-bit and 32-bit assembly.
printf '#ifdef __i386__\npushl %%eax\n#endif\n' >boot.S
$CC -m32 -c boot.S
says 'push +%eax' objdump -d boot.o
refuses 'not supported for aarch64' $CC --target=aarch64-linux-gnu -pg -c hello.c

# The code models for large programs.
echo 'static char big[3L << 30]; int after = 5;
    int main(int count, char **) { big[(2L << 30) + count] = 2; return big[(2L << 30) + 1] + after - 7; }' >big.c
for flags in -mcmodel=medium -mcmodel=large '-mcmodel=large -fno-pie -O2'; do
    $CC -std=c2x $flags big.c && ./a.out
done
