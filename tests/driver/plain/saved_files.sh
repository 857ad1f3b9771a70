# Files as people save them work, or get a message that names the cause.
runs() {
    printf "$2" >'我的 程序.c'
    $CC -Werror '我的 程序.c' -o '我的 程序'
    [ "$('./我的 程序')" = "$(printf "$1")" ]
}
start='#include <stdio.h>\nint main(void) { puts('
runs ab '\357\273\277#include <stdio.h>\r\n#define A "a" \\\r\n"b"\r\nint main(void) {\r\n\tputs(A); \f\r\n}'
runs ab '#include <stdio.h>\r#define A "ab"\rint main(void) { puts(A); }\r'
runs '\326\320\351' "$start"'"\326\320\351"); /* \316\304 */ } // caf\351\n'
printf '#define A 1 + \\ \t\n2\nint main(void) { return A - 3; }\n' >blank.c
$CC -w blank.c && ./a.out

explains() {
    printf "$2" >bad.c
    refuses "$1" $CC -c bad.c
}
explains UTF-16 '\377\376i\0n\0t\0'
explains 'bad.c:1:6: .*full-width semicolon' 'int x；\n'
explains 'curly quote' "$start"'“a”); }\n'
explains 'no-break space' 'int\302\240x;\n'
explains 'C\+\+' '#include <iostream>\n'
explains 'C\+\+' 'using namespace std;\n'
cp a.out binary.c
refuses 'binary file' $CC -c binary.c
refuses 'binary file' $CC -c -x ir binary.c
mkdir empty
refuses 'empty' $QUAD build empty

printf '\357\273\277-DA=1\r\n"-DB=2 + 3"\r\n\t-E\f-P' >arguments
echo A B | says '^1 2 \+ 3$' $CC @arguments -
printf '\377\376-\0E\0' >arguments
refuses UTF-16 $CC @arguments hello.c

$QUAD build --emit ir hello.c -o clean.ir
{ printf '\357\273\277' && sed 's/$/\r/' clean.ir; } >saved.ir
$CC saved.ir && says hello ./a.out
