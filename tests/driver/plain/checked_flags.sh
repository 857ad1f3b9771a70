# gcc's names for sanitizers have gcc's meanings.
cat >a.c <<'END'
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef EXEMPT
#define EXEMPT
#endif
static void *volatile kept;
__attribute__((returns_nonnull)) static void *same(void *pointer) { return pointer; }
EXEMPT int main(int argc, char **argv) {
    int *block = malloc(8), zero = argc - 2, row[2] = {0};
    union { char byte; _Bool flag; } pun = {2};
    for (int round = 0; round < 2; round++) {
        switch (argv[1][0]) {
        case 'a': printf("%d\n", INT_MAX - 1 + argc); break;
        case 'b': printf("%d\n", pun.flag); break;
        case 'c': printf("%d\n", __builtin_ctz(zero)); break;
        case 'f': printf("%f\n", 1.0 / zero); break;
        case 'h': kept = (void *)(long)block[argc]; break;
        case 'l': kept = malloc(5), kept = 0; break;
        case 'n': memcpy(row, kept, zero); break;
        case 'p': kept = argv + (-1L << 59) * argc / 2; break;
        case 'r': kept = same(kept); break;
        case 's': printf("%d\n", 1 << (30 + argc)); break;
        case 'u': if (block[1]) puts("set"); break;
        case 'v': { char empty[zero]; kept = empty; } break;
        case 'x': printf("%d\n", row[argc] & 0); break;
        case 'z': __builtin_unreachable();
        }
    }
    free(block);
    puts("done");
}
END
$CC -O2 -fsanitize=undefined,float-divide-by-zero a.c
says 'signed-overflow' ./a.out a
[ "$(grep -c error said)" = 1 ] && grep -q done said
says "a 'bool' holds 2" ./a.out b
says 'zeros of 0 are counted' ./a.out c
says 'number is divided by zero' ./a.out f
says "argument 2 is null" ./a.out n
says 'a pointer wraps around' ./a.out p
says "the result is null" ./a.out r
says 'bad-shift' ./a.out s
says 'the length 0' ./a.out v
says "index 2 of 'int row" ./a.out x
stops 'marked unreachable' ./a.out z
for right in h l u; do omits 'error|warning' ./a.out $right; done
stops 'signed-overflow' env UBSAN_OPTIONS=print_stacktrace=1:halt_on_error=1 ./a.out a
$CC -fsanitize=undefined -fno-sanitize-recover=all a.c
stops 'signed-overflow' ./a.out a
$CC -fsanitize=undefined -fno-sanitize=shift a.c
omits error ./a.out s

$CC -fsanitize=undefined -fsanitize-trap a.c
omits __quad nm a.out
status=0 && ./a.out a || status=$?
[ $status = 132 ]
refuses 'unsupported option' $CC -fsanitize=address -fsanitize-trap=address a.c

$CC -fsanitize=address a.c
stops 'out-of-bounds' ./a.out h
stops '10 bytes in 2 blocks never freed' ./a.out l
for right in a u; do omits error ./a.out $right; done
omits error env ASAN_OPTIONS=detect_leaks=0 ./a.out l
status=0 && ASAN_OPTIONS=exitcode=3,log_path=log ./a.out h 2>said || status=$?
[ $status = 3 ] && [ ! -s said ] && grep -q out-of-bounds log.*
status=0 && ASAN_OPTIONS=abort_on_error=1 ./a.out h 2>said || status=$?
[ $status = 134 ]
$CC -fsanitize=address -fsanitize-recover=address a.c
says '^done' ./a.out h
$CC -fsanitize=leak a.c
stops 'never freed' ./a.out l
omits error ./a.out h
$CC -fsanitize=memory a.c
stops 'uninitialized' ./a.out u

$CC -fsanitize=all a.c
says 'warning: .*never freed' ./a.out l
for right in f n v; do omits error ./a.out $right; done
says '^done' env QUAD_OPTIONS=halt_on_error=0 ./a.out h
omits error env QUAD_OPTIONS=allow=out-of-bounds ./a.out h
omits warning env QUAD_OPTIONS=detect_leaks=0 ./a.out l
stops 'never freed' env QUAD_OPTIONS=leaks_fail=1 ./a.out l
refuses out-of-bounds env QUAD_OPTIONS=exitcode=1 ./a.out h
for turn in 1 2; do omits error env QUAD_OPTIONS=log_file=log.txt:exitcode=0 ./a.out h; done
[ "$(grep -c 'error.*out-of-bounds' log.txt)" = 2 ]
says "no setting 'odd=1'" env QUAD_OPTIONS=odd=1 ./a.out f
stops '^\{"severity":"error","kind":"out-of-bounds","ending":"fault"' env QUAD_OPTIONS=json=1 ./a.out h
printf '\357\273\277out-of-bounds:^ma*n$\r\n# A comment\r\nleak: a.c\r\n' >quiet.txt
for fault in h l; do omits 'error|warning' env QUAD_OPTIONS=suppressions=quiet.txt ./a.out $fault; done
stops 'signed-overflow' env QUAD_OPTIONS=suppressions=quiet.txt ./a.out a
printf 'l\0e\0a\0k\0' >wide.txt
for pair in 'wide.txt:save it as UTF-8' 'missing.txt:cannot be read'; do
    ! QUAD_OPTIONS=suppressions=${pair%:*} ./a.out h 2>said
    grep -q "${pair#*:}" said
done
$CC -fsanitize=all -fno-sanitize=out-of-bounds,uninitialized a.c
for fault in h u; do omits error ./a.out $fault; done
$CC -fsanitize=all '-DEXEMPT=__attribute__((no_sanitize_address, no_sanitize("shift")))' a.c
for fault in h s; do omits error ./a.out $fault; done
stops 'signed-overflow' ./a.out a

cat >features.c <<'END'
#ifdef __has_feature
features __has_feature(address_sanitizer) __has_feature(memory_sanitizer) __has_feature(thread_sanitizer) __SANITIZE_ADDRESS__
#endif
END
says 'features 1 0 0 1' $CC -E -fsanitize=all features.c
says 'features 0 1 0 __SANITIZE' $CC -E -fsanitize=memory features.c
omits 'features [01]' $CC -E -fsanitize=address -fno-sanitize=all -fno-sanitize=thread features.c
refuses 'the sanitizers are all, address' $CC -fsanitize=address,thread -c hello.c
