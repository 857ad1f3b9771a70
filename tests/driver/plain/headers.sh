# A precompiled header stands for its source, under any name.
mkdir real made
echo '#define INNER 3' >real/inner.h
printf '#include "inner.h"\nenum { outer = 4 };\n' >real/all.h
printf '#include "made/gone.h"\nint main(void) { return outer + INNER != 7; }\n' >use.c
$CC -x c-header real/all.h -o made/gone.h.gch
$CC use.c && ./a.out
echo 'int main(void) { return outer != 4; }' >forced.c
$CC -include made/gone.h -Winvalid-pch forced.c && ./a.out

# It is never stale, and a real header comes first.
echo '#define INNER 5' >real/inner.h
$CC use.c
if ./a.out; then exit 1; fi
printf '#define INNER 6\nenum { outer = 1 };\n' >made/gone.h
$CC use.c && ./a.out
rm made/gone.h

# By default it goes beside the source. A header that is linked with a program gives none.
$CC -c real/all.h && test -s real/all.h.gch
$CC real/inner.h hello.c -o hello && test ! -e real/inner.h.gch
echo 'int broken = ;' >broken.h
refuses 'broken.h:1' $CC broken.h
test ! -e broken.h.gch

printf 'gpch+014\0\0\0\1\1\1' >made/gone.h.gch
refuses "only a '.gch' file, which Quad did not make" $CC use.c
cp real/inner.h 'a"b.h'
refuses 'quotation mark' $CC 'a"b.h'

# Other programs can read Quad's headers where it says that they are.
export XDG_CACHE_HOME="$PWD/cache"
folder=$($CC -print-file-name=include)
grep -q __builtin_va_list "$folder/stdarg.h"
test "$($CC -print-file-name=include/stddef.h)" = "$folder/stddef.h"
says "^ $folder\$" $CC -v -E hello.c
omits "^ $folder\$" $CC -v -E -nostdinc hello.c

# Damaged copies change nothing, and the next question mends them.
echo '#error damaged' >"$folder/limits.h"
printf '#include <limits.h>\nint a[INT_MAX > PATH_MAX];\n' >limits.c
$CC -c -I "$folder" limits.c
$CC -c -isystem "$folder" limits.c
echo '#include <limits.h>' >alone.c
$CC -c -ffreestanding -nostdinc -isystem "$folder" alone.c
$CC -c -ffreestanding -nostdinc -I "$folder" alone.c
says . $CC -print-file-name=include
omits damaged cat "$folder/limits.h"
