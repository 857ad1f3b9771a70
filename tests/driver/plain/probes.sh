says '^12$' $CC -dumpversion
echo __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__ | says "^$($CC -dumpfullversion | tr . " ")$" $CC -E -P -
says '^x86_64-linux-gnu$' $CC -dumpmachine
says '^quadcc ' $CC --version
says 'gcc version 12' $CC -v
test "$($CC -v 2>&1 | grep -c 'version ')" = 1
says '^libraries: =/' $CC -print-search-dirs
says '^ld$' $CC -print-prog-name=ld
test -f "$($CC -print-file-name=crti.o)"
test -f "$($CC -print-libgcc-file-name)"
says ' ld .* hello.o' $CC -### hello.c
test ! -e a.out

$CC -Werror -pipe -march=x86-64 -mtune=generic -flto -funroll-loops -Wno-such-warning -g3 -gdwarf-5 hello.c
says hello ./a.out
for flag in -fno-such-thing -mno-such-thing -march=z80 -mx32 -mamx-tile -fopenacc -fsanitize=thread -fsplit-stack \
    -gdwarf-6 --target=arm64-apple-darwin; do
    refuses "option '$flag'" $CC $flag -c hello.c
done

# An exception can pass through Quad's frames.
$CC -fexceptions -fno-asynchronous-unwind-tables -c hello.c
says eh_frame readelf -S hello.o
echo 'void end(int *); void f(void) { __attribute__((cleanup(end))) int v; }' >cleanup.c
$CC -c cleanup.c
$CC -fexceptions -c cleanup.c && says __quad_personality nm cleanup.o

# A probe under -Werror fails if a macro has an open quote. SDL_mixer's exported symbols depend on that.
refuses 'missing terminating " character' $CC -Werror '-DPLACE=\"/usr/share\"' -c hello.c
echo "#define REMARK don't" >quote.S
$CC -Werror -c quote.S
