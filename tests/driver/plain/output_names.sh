# Text goes to the file that a link names.
mkdir far
ln -s ../real far/near
ln -s far/near link
for flags in -S -E -M; do
    echo stale >real
    $CC $flags hello.c -o link
    test -L link
    test -L far/near
    says hello cat real
done
ln real twin
$CC -S hello.c -o twin
says main cat real
rm real twin
$CC -c hello.c -MD -MF link
says hello.c cat real
ln -s loop loop
refuses 'cannot write' $CC -S hello.c -o loop

# As with the GNU tools, an object or a program replaces a link to an older one, and goes through any other.
for flags in -c -pie -Wl,-O1; do
    rm real link
    ln -s real link
    $CC $flags hello.c -o link
    test -L link
    says ELF head -c 4 real
    echo cached >real
    $CC $flags hello.c -o link
    says ELF head -c 4 link
    says cached cat real
done

ln -s /dev/stdout standard
(echo first && $CC -E -P hello.c -o standard) | says hello cat
mkfifo pipe
for flags in -c -pie; do
    cat pipe >piped &
    $CC $flags hello.c -o pipe
    wait
    test -p pipe
    says ELF head -c 4 piped
done

# What the linker records is the output's own name.
$CC -c hello.c
$CC hello.o -o far/program -Wl,--dependency-file=program.d,-Map=%.map
says '^far/program:' cat program.d
says 'OUTPUT\(far/program ' cat far/program.map
$CC hello.o -o far/program -Wl,--version >/dev/null
says hello far/program

TMPDIR="$PWD/gone" $CC hello.c
says hello ./a.out
