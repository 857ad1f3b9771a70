# A precompiled header stands for its source, under any name.
mkdir real made
echo '#define INNER 3' >real/inner.h
printf '#include "inner.h"\nenum { outer = 4 };\n' >real/all.h
printf '#include "made/gone.h"\nint main(void) { return outer + INNER != 7; }\n' >use.c
$CC -x c-header real/all.h -o made/gone.h.gch
$CC use.c && ./a.out
echo 'int main(void) { return outer != 4; }' >forced.c
$CC -include made/gone.h -Winvalid-pch forced.c && ./a.out

# Its source is read afresh. It hides a header beside it or in a later folder, but only from the first '#include'.
echo '#define INNER 5' >real/inner.h
$CC use.c
if ./a.out; then exit 1; fi
echo '#error the stub' | tee made/gone.h >gone.h
$CC use.c
mkdir sources && printf '#include <gone.h>\nint a[outer];\n' >sources/later.c
$CC -c -Imade -I. sources/later.c
refuses 'the stub' $CC -include stddef.h use.c
rm made/gone.h

# It keeps what '-include' gave it.
echo 'enum { extra = 1 };' >extra.h
$CC -include extra.h real/all.h -o made/gone.h.gch
printf '#include "../made/gone.h"\nint a[extra + outer];\n' >sources/both.c
$CC -c sources/both.c

echo 'static int helper(void) { return 1; }' >helper.h
$CC -Wall -Werror helper.h && rm helper.h
refuses "cannot find '.*/helper.h'" $CC -include helper.h -c hello.c
refuses 'not a file' $CC -x c-header - -o made/gone.h.gch <extra.h
$CC -x c-header - -o /dev/null <extra.h

# By default it goes beside the source. A header that is linked with a program gives none.
$CC -c real/all.h && test -s real/all.h.gch
$CC real/inner.h hello.c -o hello && test ! -e real/inner.h.gch
echo 'int broken = ;' >broken.h
refuses 'broken.h:1' $CC broken.h
test ! -e broken.h.gch

printf 'gpch+014\0\0\0\1\1\1' >made/gone.h.gch
refuses "cannot find 'made/gone.h'" $CC use.c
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
sed 's/<limits.h>/"limits.h"/' limits.c >quoted.c && $CC -c -iquote "$folder" quoted.c
echo '#include <limits.h>' >alone.c
$CC -c -ffreestanding -nostdinc -isystem "$folder" alone.c
$CC -c -ffreestanding -nostdinc -I "$folder" alone.c
says . $CC -print-file-name=include
omits damaged cat "$folder/limits.h"

# Another compiler's <limits.h>, or a copy of Quad's, leaves the way open to the C library's.
$CC -c -include "$folder/limits.h" limits.c
cp -r "$folder" copy && $CC -c -I copy limits.c
$CC -c -isystem "$(gcc -print-file-name=include)" limits.c
