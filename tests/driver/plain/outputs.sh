# An output appears whole or not at all, and nothing else is left behind.
mkdir out tmp
export TMPDIR="$PWD/tmp"
is_untouched() { [ "$(ls -A out) $(cat out/x) $(ls -A tmp)" = 'x old ' ]; }
echo old >out/x

echo 'int f(void) { return g; }' >wrong.c
refuses "'g'" $CC -c wrong.c -o out/x
echo 'int g(void); int main(void) { return g(); }' >unlinked.c
refuses undefined $CC unlinked.c -o out/x
is_untouched

# A limit on the size of files stands in for a full disk.
echo 'char a[100000] = {[0 ... 99999] = 1}; int main(void) {}' >large.c
for goal in -c -S -pie; do
    (trap '' XFSZ && ulimit -f 8 && refuses 'cannot write' $CC $goal large.c -o out/x)
    is_untouched
done
refuses 'no space' $CC -c hello.c -o /dev/full

# This linker is interrupted with its output half written.
mkdir slow
printf '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\necho half >"$2"\nkill -$SIGNAL $PPID $$\n' >slow/ld
chmod +x slow/ld
SIGNAL=TERM $CC -Bslow hello.c -o out/x && exit 1
is_untouched

$CC hello.c -o /dev/null
test -c /dev/null
$CC -c hello.c -o /dev/stdout | cat >piped.o
$CC piped.o && says hello ./a.out

echo 'int x;' >part.h
echo '#include "part.h"' >whole.c
ln -s whole.c link.c
for output in whole.c ./link.c part.h; do
    refuses overwrite $CC -c whole.c -o $output
    refuses overwrite $CC -c whole.c -MD -MF $output
    refuses overwrite $QUAD explain whole.c -o $output
done
[ "$(cat part.h whole.c)" = "$(printf 'int x;\n#include "part.h"')" ]

for flags in '' --textbook ''; do $QUAD build $flags -e '6 * 7'; done
says '^42' ./snippet

seq -f 'int v%g;' 50000 >long.c
for command in "$CC -E" "$CC -S -o -" "$QUAD show tokens"; do
    $command long.c 2>said | head -n 1 >/dev/null
    test ! -s said
done
