# A probe for a warning gets gcc's answer.
refuses 'Wpurple' $CC -Wpurple -c hello.c
refuses 'Werror=purple' $CC -Werror=purple -c hello.c
refuses 'Wformat=many' $CC -Wformat=many -c hello.c
omits . $CC -Werror -Wno-purple -Wlogical-op -Wformat=2 -Wimplicit-fallthrough=5 -Wframe-larger-than=4KiB -c hello.c
says 'for another language' $CC -Werror -Wold-style-cast -c hello.c
cp hello.c other.c
says "'-Werror=logical-op' is not enforced" $CC -Werror=logical-op -Werror=logical-op -c hello.c other.c
[ "$(wc -l <said)" = 1 ]

echo '#include <stdio.h>
void say(char *text) { printf(text); }' >say.c
refuses 'format-security' $CC -Wformat -Werror=format-security -c say.c

printf '// A comment that goes on \\\nand on.\nint x;\n' >spliced.c
says 'takes in the next line' $CC -Wall -c spliced.c

# Flow gives the same answers at every level, and the default warnings need no flag.
for level in -O0 -O2; do
    $CC $level -Wall -c "$TESTS/c/check/warn_lifetimes.c" 2>"said$level"
done
grep -q maybe-uninitialized said-O0
cmp said-O0 said-O2
echo 'char *name(void) { char text[4] = ""; return text; } int unset(void) { int x; return x; }' >plain.c
says 'return-local-addr' $CC -c plain.c
omits 'uninitialized' $CC -c plain.c

# 'quad check' finds bugs unasked, but does not make them fatal.
says 'uninitialized' "$QUAD" check plain.c
says 'warning.*uninitialized' "$QUAD" check -Werror -Wno-return-local-addr plain.c
omits 'uninitialized' "$QUAD" check -Wno-uninitialized plain.c

# A certain cure is an edit in the JSON.
echo '#include <stdio.h>
void ask(int age) { scanf("%d", age); }' >ask.c
"$QUAD" check --json ask.c | tr -d ' \n' >json
grep -Fq '"edit":{"location":{"column":33,"file":"ask.c","length":0,"line":2},"text":"&"}' json

# A folder with a 'main' must link.
mkdir game
echo 'int puts(const char *), roll(void); int main(void) { puts(""); return roll(); }' >game/main.c
echo 'int Roll(void) { return 4; }' >game/dice.c
refuses "'roll' is used, but no file of the program defines it" "$QUAD" check game
grep -q "did you mean 'Roll'" said
omits . "$QUAD" check game/main.c
echo 'int roll(void) { return 4; }' >game/dice.c
omits . "$QUAD" check game
cp game/dice.c game/more.c
refuses "'roll' is defined here and at game/dice.c:1" "$QUAD" check game

# 'quad' takes these flags as 'quadcc' does.
cp hello.c HELLO.C
says hello "$QUAD" run -x c HELLO.C
"$QUAD" build -shared -fPIC game/dice.c -o libdice.so
says '_roll:' "$QUAD" show asm --target=x86_64-apple-darwin game/dice.c

# A macro cannot know that its argument is an array, on whichever line that stands.
printf '#define TEXT(unused, s) ((s) ? (s) : "")\nchar name[4];\nchar *f(void) { return TEXT(0,\nname); }\n' >argument.c
$CC -Wall -Werror -c argument.c

# Before '?:' with no middle, a product is wanted for its value.
echo 'int f(int a) { return a * 100 ?: 7; }' >product.c
$CC -Wall -Werror -c product.c

# An extension whose own warning is switched off passes -pedantic.
printf '#define ALL(...) __VA_ARGS__\n#define REST(rest...) rest\nlong f(int n, void *p) { char a[n]; return sizeof a + (long)(p + 1); }\n' >allowed.c
refuses variadic $CC -std=c89 -pedantic -Werror -c allowed.c
$CC -std=c89 -pedantic -Werror -Wno-variadic-macros -Wno-vla -Wno-pointer-arith -c allowed.c
