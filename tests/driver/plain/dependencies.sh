mkdir sub
echo '#include <stdio.h>' >'my header.h'
echo '#include "my header.h"' >a.c
says '^a.o: a.c my\\ header.h$' $CC -MM a.c
says /usr/include/stdio.h $CC -M a.c
says '^one two\$\$: a.c' $CC -MM -MT one -MQ 'two$' a.c
says '^my\\ header.h:$' $CC -MM -MP a.c

$CC -MD -c a.c -o sub/b.o
says '^sub/b.o: a.c' cat sub/b.d
says stdio.h cat sub/b.d
$CC -MMD -MF rule -c a.c
omits stdio.h cat rule
$CC -Wp,-MD,kernel.d -c a.c
says '^a.o: a.c' cat kernel.d

echo '#include "generated.h"' >b.c
says generated.h $CC -MM -MG b.c

# glibc's build has its own <limits.h>, and would install that over the system's if a rule named both.
mkdir own && printf '#define _LIBC_LIMITS_H_\n#include_next <limits.h>\nint most = INT_MAX;\n' >own/limits.h
echo '#include <limits.h>' >limited.c && omits /usr/include/limits.h $CC -Iown -M limited.c
