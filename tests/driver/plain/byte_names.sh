# A file's name is bytes, which need not be UTF-8.
name=$(printf 'caf\351')
holds() { grep -qaF -e "$1" "$2"; }
mkdir "$name"
cd "$name"
mkdir "$name"
echo 'static const char *header(void) { return __FILE__; }' >"$name/$name.h"
echo '#include "beside.h"' >"$name/first.h"
echo '#include <stdio.h>' >"$name/beside.h"
cat >"$name.c" <<END
#include <$name.h>
int main(void) { printf("%s %s %s %s\n", __FILE__, __builtin_FILE(), header(), TEXT); }
END
printf '%s\n' "-I$name" "-DTEXT='\"$name\"'" -include "$name/first.h" >"$name.flags"
expected="$name.c $name.c $name/$name.h $name"

$CC "@$name.flags" "$name.c" "-o$name.out" "-Wl,-Map=$name.map"
[ "$("./$name.out")" = "$expected" ]
test -f "$name.map"
[ "$($QUAD run "$name.c" "-I$name" "-DTEXT=\"$name\"" -include "$name/first.h")" = "$expected" ]

$CC "@$name.flags" -MM "$name.c" >rule
holds "$name.o: $name.c" rule
holds "$name/$name.h" rule

$CC "@$name.flags" -E "$name.c" -o text.i
holds "# 1 \"$name/$name.h\" 1" text.i
$CC text.i
[ "$(./a.out)" = "$expected" ]

$CC "@$name.flags" -g -S "$name.c" -o text.s
as text.s -o through_text.o
$CC "@$name.flags" -g -c "$name.c" -o direct.o
for object in direct.o through_text.o; do
    objcopy --dump-section .debug_line=lines $object
    holds "$name.h" lines
    holds "$PWD" $object
done

ar rc "$name/lib$name.a" direct.o
$CC "-L$name" "-l$name"
[ "$(./a.out)" = "$expected" ]

$CC "@$name.flags" "$name.c" "-ffile-prefix-map=$name=x"
[ "$(./a.out)" = "x.c x.c x/$name.h $name" ]

$CC -c "$name.c" 2>said && exit 1
holds "$name.c:1:" said

# JSON can hold only Unicode.
echo 'int main(void) { int a[1], i = 1; return a[i]; } int f(void) { return 1 / 0; }' >"$name.c"
for command in check run 'show tokens'; do
    $QUAD $command --json "$name.c" >json 2>&1 || true
    holds "$(printf 'caf\357\277\275.c')" json
    iconv -f UTF-8 -t UTF-8 json >/dev/null
done
