# -g changes no byte of code or data.
for level in -O0 -O2; do
    for flag in -g0 -g; do
        $CC $level $flag -c "$TESTS/c/debug/optimized.c" -o a.o
        objdump -s -j .text -j .data -j .rodata a.o >dump$flag
    done
    cmp dump-g0 dump-g
done
omits debug_info sh -c '$CC -g -g0 -c hello.c && readelf -S hello.o'

for version in 2 3 4 5; do
    $CC -gdwarf-$version hello.c
    says "Version: +$version" readelf --debug-dump=info a.out
    says 'hello.c:1$' addr2line -e a.out "$(nm a.out | sed -n 's/ T main//p')"
done

$CC -g -ffile-prefix-map="$PWD=/build" -c "$PWD/hello.c"
omits "$PWD" strings hello.o
says 'DW_AT_name .*/build/hello.c' readelf --debug-dump=info hello.o

printf '.globl f\nf:\n\tret\n' >f.s
$CC -g -c f.s
says '/f.s:3$' addr2line -e f.o 0

# A file with no functions, or with nothing at all.
echo 'struct s { int m; } v;' | $CC -g -c -x c - -o data.o
says 'DW_AT_name +: v$' readelf --debug-dump=info data.o
$CC -g -S -x c /dev/null -o empty.s
$CC -g data.o empty.s hello.c

# One file under two names does not shift the numbers of the others.
printf 'int a;\n#line 1 "%s/two.c"\nint b;\n#line 1 "last.c"\nint c;\n' "$PWD" >two.c
$CC -g -c two.c
says '^  3.*last.c$' readelf --debug-dump=rawline two.o
