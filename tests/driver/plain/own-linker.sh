# Quad's own linker makes programs that behave as ld's do, and have the same interface to the dynamic linker.
interface() {
    readelf -dW "$1" | grep -E 'NEEDED|PATH|FLAGS' | cut -d' ' -f3- | sort
    # ld makes the ends of sections protected, and lists the other names of a weak variable in its own way.
    readelf --dyn-syms -W "$1" | awk 'NR > 3 { sub(/@@.*/, "", $8); print $4, $5, $6, $7 == "UND", $8 }' |
        grep -Ev ' (__start_.*|__stop_.*|__?environ@.*)$' | sort
}
alike() {
    $CC -fuse-ld=quad "$@" -o own
    $CC -fuse-ld=bfd "$@" -o theirs
    ./own >own.out
    ./theirs >theirs.out
    cmp own.out theirs.out
    interface own >own.names && interface theirs >theirs.names && diff own.names theirs.names >&2
    omits . strip own -o stripped
    ./stripped | cmp - own.out
    omits . objcopy --only-keep-debug own own.debug
    readelf -aW own 2>&1 >/dev/null | (! grep . >&2)
}
declines() {
    pattern=$1 && shift
    refuses "own linker does not take .*$pattern" $CC -fuse-ld=quad "$@"
}

alike hello.c
alike hello.c -Wl,-z,now -Wl,-z,relro -Wl,-O1 -lm
alike hello.c -Wl,--no-as-needed -lm -s
omits symtab readelf -S own
says hello sh -c 'PATH=nothing $CC hello.c && ./a.out'
says 'own linker does the work' $CC -v hello.c
says 'Build ID: [0-9a-f]{32}' readelf -n a.out
$CC hello.c -o again && cmp a.out again

cat >main.c <<'END'
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
extern char **environ, end, etext, edata;
extern int absent __attribute__((weak)), hidden_absent __attribute__((weak, visibility("hidden")));
extern const int __start_table[], __stop_table[];
static const int first __attribute__((used, section("table"))) = 1;
extern __thread int shared_count;
static __thread char zeros[100] __attribute__((aligned(128)));
__thread short own_count = 7;
static char page[10] __attribute__((aligned(16384)));
__attribute__((weak)) int overridden(void) { return 1; }
int from_archive(void), from_library(void), (*chosen)(const char *) = puts;
extern int library_variable;
const char *same_text(void);
int callback(void) { return 40; }
__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor)) static void last(void) { puts("last"); }
__attribute__((destructor)) static void bye(void) { puts("bye"); }
int main(void) {
    void *frames[9];
    setenv("LAST", "1", 1);
    char **entry = environ;
    while (entry[1]) entry++;
    library_variable++, shared_count++, zeros[99]++;
    fprintf(stdout, "%s %d %d %d\n", *entry, !&absent, !&hidden_absent, chosen == puts);
    printf("%d %d %d\n", overridden(), from_archive(), from_library());
    printf("%d %d %d %d\n", own_count, zeros[99], (int)((long)zeros % 128), (int)((long)page % 16384));
    printf("%d %d\n", (int)(__stop_table - __start_table), __start_table[0] + __start_table[1]);
    printf("%d %d\n", (char *)main < &etext && &etext < &edata && &edata <= page && page < &end, backtrace(frames, 9));
    puts(same_text() + 2);
}
END
cat >other.c <<'END'
int puts(const char *);
static const int second __attribute__((used, section("table"))) = 2;
int overridden(void) { return 2; }
const char *same_text(void) { return "a second"; }
__attribute__((constructor(101))) static void first(void) { puts("first"); }
END
cat >library.c <<'END'
__thread int shared_count = 10;
int library_variable = 100, callback(void), deeper(void);
int from_library(void) { return shared_count + library_variable + callback() + deeper(); }
END
echo 'int wanted_below(void); int deeper(void) { return wanted_below(); }' >deeper.c
echo 'int wanted_below(void) { return 1000; }' >below.c
echo 'int ping(int); int from_archive(void) { return ping(3); } ' >entry.c
echo 'int pong(void); int ping(int n) { return n + pong(); }' >ping.c
echo 'int pong(void) { return 4; }' >pong.c
echo 'int absent = 1; int main;' >unwanted.c
$CC -c entry.c ping.c pong.c unwanted.c
ar rc libone.a unwanted.o pong.o entry.o && ar rc libtwo.a ping.o
$CC -shared -fPIC deeper.c -o libdeeper.so -Wl,-soname,libdeeper.so
$CC -shared -fPIC library.c -o libshared.so -L. -ldeeper -Wl,-rpath,'$ORIGIN'
libraries="-L. -Wl,--start-group -lone -ltwo -Wl,--end-group -lshared -Wl,-rpath,$PWD"
for flags in -O0 '-O2 -g' '-O2 -fno-plt -ffunction-sections -fdata-sections' -rdynamic; do
    alike $flags main.c other.c below.c $libraries
done
says '^2 7 1152$' ./own
# The system's compiler reads a library's variables directly, so the program needs copies of them.
cc -O2 -g -c main.c other.c below.c
alike main.o other.o below.o $libraries -Wl,--disable-new-dtags
says R_X86_64_COPY readelf -r own

# Equal strings are kept once.
echo 'const char *f(void) { return "twice over"; }' >f.c
echo 'const char *f(void); int main(void) { return f() != (const char *)"twice over"; }' >g.c
cc -O2 -w -c f.c g.c && alike f.o g.o

echo 'char *gets(char *); int main(int count) { return count > 5 && gets(0); }' >gets.c
says "gets.c: warning: the .gets' function is dangerous" $CC -w -fuse-ld=quad gets.c

# Mistakes, and all that it does not know, are left to ld.
declines "'pong'" main.c other.c below.c -L. -ltwo entry.o -ltwo -lshared
declines "'wanted_below'" main.c other.c $libraries
refuses "undefined reference to .wanted_below" $CC main.c other.c $libraries
declines 'defined twice' hello.c unwanted.c
declines 'gc-sections' hello.c -Wl,--gc-sections
declines '' hello.c -static
declines 'lnothing' hello.c -lnothing
echo 'int common; int main(void) { return common; }' >common.c
declines "'common'" -fcommon common.c
$CC -fcommon common.c && ./a.out
printf '.text\n' >silent.s && $CC -c silent.s
declines 'stack' hello.c silent.o
$CC -c hello.c && head -c 300 hello.o >short.o
declines 'cannot read' short.o

# A library needs a version of a function that the newer build of another has lost.
echo 'int kept(void) { return 1; } int lost(void) { return 2; }' >old.c
echo 'int kept(void) { return 1; }' >new.c
echo 'int lost(void); int kept(void) { return lost(); }' >user.c
echo 'int kept(void); int main(void) { return !kept(); }' >keeps.c
echo 'V1 { global: *; };' >versions
$CC -shared -fPIC old.c -Wl,--version-script=versions -o libbase.so
$CC -shared -fPIC user.c -L. -lbase -Wl,-rpath,"$PWD" -o libuser.so
alike keeps.c -L. -luser -Wl,-rpath,"$PWD"
$CC -shared -fPIC new.c -Wl,--version-script=versions -o libbase.so
declines "'lost'" keeps.c -L. -luser -Wl,-rpath,"$PWD"

mkdir inner && $CC -shared -fPIC new.c -o inner/nameless.so
alike keeps.c -L. -l:inner/nameless.so

# A copy of a variable's first word cannot stand for the whole.
echo 'int whole[4] = { 1, 2, 3, 4 }; __asm__(".globl word; .type word, @object; word = whole; .size word, 4");' >parts.c
echo 'extern int word; int main(void) { return word; }' >word.c
cc -shared -fPIC parts.c -o libparts.so && cc -O2 -c word.c
declines "'word'" word.o -L. -lparts

echo 'int shared_count, callback, wanted_below, from_library(void); int main(void) { return from_library(); }' >clash.c
declines "'shared_count'" clash.c -L. -lshared

# An ld that comes before the system's is obeyed.
mkdir wrapper && printf '#!/bin/sh\necho wrapped\n' >wrapper/ld && chmod +x wrapper/ld
says wrapped env PATH="$PWD/wrapper:$PATH" $CC hello.c
