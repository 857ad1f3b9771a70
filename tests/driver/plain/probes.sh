says '^12$' $CC -dumpversion
says '^x86_64-linux-gnu$' $CC -dumpmachine
says '^quadcc ' $CC --version
says 'gcc version 12' $CC -v
says '^libraries: =/' $CC -print-search-dirs
says '^ld$' $CC -print-prog-name=ld
test -f "$($CC -print-file-name=crti.o)"
test -f "$($CC -print-libgcc-file-name)"
says ' ld .* hello.o' $CC -### hello.c
test ! -e a.out

$CC -Werror -pipe -march=x86-64 -mtune=generic -flto -funroll-loops -Wno-such-warning -g3 -gdwarf-5 hello.c
says hello ./a.out
for flag in -fno-such-thing -mno-such-thing -march=z80 -m32 -mavx2 -fopenmp -fsanitize=address -ftrapv \
    -gsplit-dwarf -gdwarf-6 --target=arm64-apple-darwin; do
    refuses "option '$flag'" $CC $flag -c hello.c
done
