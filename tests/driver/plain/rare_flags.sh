# Flags and attributes that few programs use, and whose effect those programs count on.

# runs SOURCE FLAGS...: at each level, the program exits with 0.
runs() {
    printf '%s\n' "$1" >case.c && shift
    for level in -O0 -O2; do
        $CC $level case.c "$@" && ./a.out
    done
}

runs '#include <signal.h>
    #include <unistd.h>
    static void stopped(int signal) { _exit(0); }
    int main(int count, char **words) { signal(SIGABRT, stopped); signal(SIGILL, stopped); volatile int sum = count + 2147483647; return 1; }' -ftrapv
runs 'int main(void) { return sizeof L"ab" != 6; }' -fshort-wchar
runs 'struct S { char c; long l; }; int main(void) { return sizeof(struct S) != 10; }' -fpack-struct=2
runs 'struct In { int x; }; struct Out { struct In; } out = {{3}}; int main(void) { return out.x - 3; }' -fms-extensions
runs 'int main(void) { volatile int never_set[4]; return never_set[2] != (int)0xfefefefe; }' -ftrivial-auto-var-init=pattern -w
runs 'int main(void) { int x = 1; __asm__("add %0, %1" : "+r"(x) : "i"(2)); return x - 3; }' -masm=intel
runs 'register long counter __asm__("r12");
    __attribute__((noinline)) static void step(void) { counter++; }
    int main(void) { long saved = counter; counter = 4; step(); step(); int result = counter - 6; counter = saved; return result; }'
runs '__attribute__((naked)) static int seven(void) { __asm__("mov $7, %eax; ret"); } int main(void) { return seven() - 7; }'
runs '__attribute__((force_align_arg_pointer)) long misalignment(void) { _Alignas(16) volatile char a[16]; long at = (long)a; __asm__("" : "+r"(at)); return at % 16; }
    __attribute__((naked)) static long crooked(void) { __asm__("call misalignment; ret"); }
    int main(void) { return crooked(); }'
runs '__attribute__((aligned(64))) int model; __attribute__((copy(model))) int other;
    int main(void) { return !__builtin_has_attribute(other, aligned(64)) || __builtin_has_attribute(other, packed); }'

runs 'long given(void) { register long chain __asm__("r10"); return chain; }
    __attribute__((naked)) static long give(void) { __asm__("mov $7, %r10; jmp given"); }
    int main(void) { register char *top __asm__("rsp"); char here; return give() != 7 || (unsigned long)(&here - top + 4096) > 8192; }'
# An old-style definition takes its arguments as an earlier prototype says.
runs 'float half(float, char); float half(x, by) float x; char by; { return x / by; } int main(void) { return half(3, 2) != 1.5; }'

# A thread that is cancelled runs its cleanups, the innermost first.
runs '#include <pthread.h>
    static int order;
    static void note(int *digit) { order = order * 10 + *digit; }
    static void inner(void) { __attribute__((cleanup(note))) int a = 1; { __attribute__((cleanup(note))) int over = 9; } pthread_exit(0); }
    static void *outer(void *unused) { __attribute__((cleanup(note))) int b = 2; inner(); return 0; }
    int main(void) { pthread_t thread; pthread_create(&thread, 0, outer, 0); pthread_join(thread, 0); return order != 912; }' -fexceptions -pthread

echo '__attribute__((symver("open_it@OLD"))) int old_open(void) { return 1; }' >versions.c
$CC -c versions.c
says 'open_it@OLD' nm versions.o

echo '__attribute__((used)) static const char version[] = "1";' >used.c
says 'no_dead_strip _version' $CC --target=x86_64-apple-darwin -O2 -S used.c -o -

lax='typedef int Words __attribute__((vector_size(16))); typedef char Bytes __attribute__((vector_size(16)));
    static int fifth(Bytes bytes) { return bytes[4]; }
    int main(void) { Words words = {1, 2, 3, 4}; Bytes bytes = words; return fifth(words) != 2 || bytes[8] != 3; }'
runs "$lax" -flax-vector-conversions
refuses 'incompatible types' $CC case.c

# The flags of C++ get a warning, and leave C as it is.
says "'-fno-rtti' is for another language" $CC -fno-rtti -fvisibility-inlines-hidden -static-libstdc++ hello.c
says '__STDC_VERSION__ 199901' $CC -std=c99 -std=c++11 -E -dM hello.c

echo 'int from_header = VALUE;' >forced.h
$CC --compile --optimize=2 --debug --std=c99 --define-macro VALUE=1 --include forced.h --output=long.o hello.c
says 'D from_header' nm long.o

# The variable arguments of Microsoft's convention, from registers, from the stack, and by reference.
microsoft='struct Pair { int a, b; }; struct Large { long a, b, c; };
    static double rest(__builtin_ms_va_list list) {
        double sum = __builtin_va_arg(list, struct Pair).b;
        sum += __builtin_va_arg(list, struct Large).c;
        sum += __builtin_va_arg(list, long double);
        return sum + __builtin_va_arg(list, int);
    }
    __attribute__((ms_abi)) static struct Large total(int first, ...) {
        __builtin_ms_va_list list, again;
        __builtin_ms_va_start(list, first);
        __builtin_ms_va_copy(again, list);
        double sum = __builtin_va_arg(list, double);
        sum += rest(list) + __builtin_va_arg(again, double);
        __builtin_ms_va_end(list);
        return (struct Large){first, sum};
    }
    __attribute__((ms_abi)) static int sixth(int a, int b, int c, int d, int e, ...) {
        __builtin_ms_va_list list;
        __builtin_ms_va_start(list, e);
        return __builtin_va_arg(list, int);
    }
    int main(void) {
        struct Large sum = total(7, 0.5, (struct Pair){9, 10}, (struct Large){9, 9, 100}, 1000.0L, 10000);
        return sum.a != 7 || sum.b != 11111 || sixth(1, 2, 3, 4, 5, 6) != 6;
    }'
runs "$microsoft"
runs "$microsoft" -fchecking -fstack-protector-all
refuses 'not supported in a checked program' $CC -fsanitize=address case.c

# A name with two dashes may stand for any -f, -m or -W flag.
says '__PIC__ 2' $CC --PIC -dM -E hello.c
says __AVX__ $CC --machine-avx --debug-prefix-map=a=b -dM -E hello.c
refuses "'--no-such-thing'" $CC --no-such-thing hello.c

# OpenMP's pragmas have their macros replaced, and a named lock is the one that gcc's objects use.
printf '%s\n' '#define N 3' 'int n; int main(void) {' '#pragma omp parallel num_threads(N)' '#pragma omp critical(count)' \
    'n++; return n != 3 || _OPENMP < 201107; }' >team.c
$CC -fopenmp -E team.c -o team.i && $CC -fopenmp -std=c89 -pedantic-errors team.i && ./a.out
$CC -fopenmp -c team.c && says 'C .gomp_critical_user_count' nm team.o

runs '#include <float.h>
    int main(void) { return sizeof 1.0 != 4 || sizeof DBL_MAX != 8 || DBL_MAX < 1e300L; }' -fsingle-precision-constant
runs 'int main(void) { unsigned short pair[2] = {0xffff, 0}; int old = __sync_fetch_and_add_4(pair, 1), zero = 0;
    __atomic_store_1(pair, 7, 5); return old != 0xffff || __atomic_load_2(pair + 1, 5) != 1 || pair[0] != 7
    || __atomic_compare_exchange_4(pair, &zero, 1, 0, 5, 5) || __builtin_popcountimax(-1) != 64 || __builtin_towupper(97) != 65; }'

# An asm output may have a cast that changes no bit.
runs 'int main(void) { long high, low;
    __asm__("mulq %3" : "=a"((unsigned long)(low)), "=d"((unsigned long long)high) : "%0"(1ul << 63), "rm"(6ul)); return low + high - 3; }'
echo 'void f(int n) { __asm__("" : "=r"((long)n)); }' >widened.c && refuses 'not an lvalue' $CC -c widened.c

# gcc's own names for intrinsics need no header, and have its types.
runs 'typedef char Bytes __attribute__((vector_size(16))); typedef double Pair __attribute__((vector_size(16)));
    int main(void) { Bytes text = __builtin_ia32_loaddqu("a b c d e f g h "), same = __builtin_ia32_pcmpeqb128(text, (Bytes){0, 32});
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000), __builtin_ia32_lfence();
    return __builtin_ia32_pmovmskb128(same) != 2 || __builtin_ia32_cvtpd2ps((Pair){1, 2})[1] != 2 || !(__builtin_ia32_stmxcsr() & 0x8000); }'
says __EXCEPTIONS $CC -fexceptions -dM -E hello.c

echo 'void f(double x) { __asm__ volatile("%vdivsd %1, %d0 # %%dx" : "+x"(x) : "x"(x)); }' >either.c
says '[^v]divsd %xmm[0-9]+, %xmm[0-9]+ # %dx' $CC -S -o - either.c
says 'vdivsd %xmm[0-9]+, %xmm[0-9]+, %xmm[0-9]+ # %dx' $CC -mavx -S -o - either.c
