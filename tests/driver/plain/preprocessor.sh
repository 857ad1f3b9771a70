for folder in quote user system after path; do
    mkdir $folder
    printf 'in_%s\n#if __has_include_next(<h.h>)\n#include_next <h.h>\n#endif\n' $folder >$folder/h.h
done
echo '#include "h.h"' >a.c
CPATH=path $CC -E -P -idirafter after -isystem system -I user -iquote quote a.c | xargs >order
says '^in_quote in_user in_path in_system in_after$' cat order

echo '#include <stdio.h>' >b.c
refuses stdio.h $CC -nostdinc -fsyntax-only b.c
echo '#define FORCED 3' >forced.h
echo FORCED | says '^3$' $CC -E -P -include forced.h -
says '^#define __x86_64__ 1$' $CC -dM -E -x c /dev/null

echo '"-DTEXT=two words" -P' >arguments
echo TEXT | says '^two words$' $CC @arguments -E -
echo __FILE__ >user/c.c
says '^"elsewhere/c.c"$' $CC -E -P -ffile-prefix-map=user=elsewhere user/c.c

$CC -x c - -o piped <hello.c
says hello ./piped
$CC -fsyntax-only hello.c
[ ! -e a.out ]
[ ! -e hello.o ]

# Some builds make their dependencies from line markers, so each names a real file, or has a name that gcc uses.
echo '#include <stdlib.h>' >marked.c
$CC -E marked.c | sed -n 's/^# [0-9]* "\(.*\)".*/\1/p' | grep -Evx '<(built-in|command-line)>' | xargs ls >/dev/null
