# Needs clang and lld. The text must assemble, and both it and Quad's own object must link.
darwin=--target=x86_64-apple-darwin
linker=$(clang -print-prog-name=ld64.lld)
link() { $linker -arch x86_64 -platform_version macos 11.0 11.0 -dylib -undefined dynamic_lookup "$@"; }

cat >symbols.c <<'END'
extern _Thread_local int elsewhere;
_Thread_local int first = 4;
static _Thread_local long second[3];
__attribute__((common, aligned(16))) int common;
__attribute__((weak)) int maybe(void), weak_zero;
__attribute__((weak)) int fallback(void) { return weak_zero; }
__attribute__((section("__DATA,__mine"))) int placed = 1;
const char *const names[] = {"one", "two"};
static char zeroed[1000];
__attribute__((constructor)) static void start(void) { zeroed[first] = 1; }
__attribute__((destructor)) static void stop(void) { second[1]++; }
__attribute__((visibility("hidden"))) int all(void) { return first + second[common] + zeroed[5] + (maybe ? maybe() : 0); }
int other(void) __attribute__((alias("all")));
END
echo '_Thread_local int elsewhere; int get(void) { return elsewhere; }' >other.c

for source in symbols.c other.c "$TESTS"/c/debug/[osv]*.c "$TESTS"/c/run/aggregates.c "$TESTS"/c/run/control.c \
    "$TESTS"/c/run/numbers.c "$TESTS"/c/run/initializers.c; do
    for flags in -O0 '-O2 -g'; do
        # Linux's headers do for code that is never run.
        $CC $darwin $flags -isysroot / -S "$source" -o text.s
        clang $darwin -Werror -c text.s
        $CC $darwin $flags -isysroot / -c "$source" -o direct.o
        for object in text direct; do
            link $object.o -o $object.dylib
            llvm-nm -gm $object.o | cut -c18- | sort >$object.symbols
            says 'No errors' llvm-dwarfdump --verify $object.o
        done
        cmp text.symbols direct.symbols
    done
done
