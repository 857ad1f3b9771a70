# The flags that show a maintainer what the compiler did.

printf '#include <stdio.h>\n/* kept */\nint f(void) { volatile char a[100]; return a[1] = 1; } // too\n' >a.c
$CC -save-temps -c a.c
says 'int f' cat a.i
says '^f:' cat a.s
says '^\. .*stdio.h' $CC -H -c a.c
$CC -fstack-usage -c a.c
says '^a.c:3:5:f	[0-9]+	static$' cat a.su
says '^/\* kept \*/' $CC -E -C a.c
says '// too' $CC -E -C a.c
omits kept $CC -E a.c

printf '#define LIMIT 7\nint dropped;\n' >macros.h
echo LIMIT >use.c
says '^7$' $CC -E -P -imacros macros.h use.c
omits dropped $CC -E -P -imacros macros.h use.c

$CC -g3 -c -include macros.h a.c
says 'LIMIT 7' readelf --debug-dump=macro a.o
$CC -g -gsplit-dwarf -c a.c
says 'debug_info.dwo' readelf -SW a.dwo
$CC -g3 -gz -c a.c
says ZLIB readelf -t a.o

# Each source has one entry, which a later compilation replaces.
$CC --compile-commands -c a.c hello.c
$CC --compile-commands -DAGAIN -c a.c
says '^2$' grep -c '"file"' compile_commands.json
says AGAIN cat compile_commands.json
echo 'not json' >broken.json
refuses broken.json $CC --compile-commands=broken.json -c a.c
says 'not json' cat broken.json

# Distributions add their flags through files of specs.
printf '*cc1_options:\n+ %%{!fno-pie:-DFROM_SPECS}\n' >extra.specs
says FROM_SPECS $CC -specs=extra.specs -dM -E a.c
omits FROM_SPECS $CC -specs=extra.specs -fno-pie -dM -E a.c
refuses missing.specs $CC -specs=missing.specs -c a.c
