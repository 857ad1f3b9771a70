# A signal that ends a build leaves the older output and nothing else. One that is ignored stays ignored.
mkdir out tmp slow
export TMPDIR="$PWD/tmp"
is_untouched() { [ "$(ls -A out) $(cat out/x) $(ls -A tmp)" = 'x old ' ]; }
echo old >out/x
ulimit -c 0

printf '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\necho half >"$2"\nkill -$SIGNAL $PPID $$\n' >slow/ld
chmod +x slow/ld
for SIGNAL in HUP INT QUIT TERM ALRM USR1 USR2 XCPU XFSZ; do
    export SIGNAL
    for flag in -lm -Wl,-O1; do
        status=0 && env --default-signal $CC -Bslow hello.c $flag -o out/x || status=$?
        [ "$(kill -l $status)" = $SIGNAL ]
        is_untouched
    done
    (trap '' $SIGNAL && $CC -Bslow hello.c -o finished)
    says half cat finished
done

echo 'char a[100000] = {[0 ... 99999] = 1}; int main(void) {}' >large.c
for goal in -c -S -pie; do
    (ulimit -f 8 && exec $CC $goal large.c -o out/x) && exit 1
    is_untouched
done
