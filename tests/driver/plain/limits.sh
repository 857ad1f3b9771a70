# Past a limit comes a short, located error. Below them, nothing takes exponential time.
repeat() { awk -v count="$1" -v text="$2" 'BEGIN { while (count--) printf "%s", text }'; }
# chain COUNT TEXT: TEXT for each number, with NEXT and THIS standing for it and the one before.
chain() { seq "$1" | awk -v text="$2" '{ line = text; gsub(/NEXT/, $1, line); gsub(/THIS/, $1 - 1, line); print line }'; }
stops() {
    cat >big.c
    refuses "^big.c:[0-9]+:[0-9]+: error: .*$1" $CC -c big.c
    [ "$(wc -l <said)" -lt 40 ]
}

{ echo 'int x =' && repeat 1000000 '('; } | stops 'nested more than 5000'
{ printf '#if ' && repeat 1000000 '('; } | stops 'nested more than 5000'
{ echo int && repeat 1000000 '*' && echo 'p;'; } | stops 'nested more than 5000'
{ echo '#define m0' && chain 40 '#define mNEXT mTHIS mTHIS' && echo m40; } | stops 'macro expansion'
repeat 2 '#include "big.c"\n' | stops 200
echo '#include "/dev/zero"' | stops '512 MB'
echo 'char a[1L << 40] = {[1L << 39] = 1};' | stops "'a' is larger"
echo 'char a[1 << 30] = {1}, b[1 << 30] = {1};' | stops 'initialized data'
{ echo 'quad-ir 1' && chain 2 'data @aNEXT size 2000000000 = "a"'; } >big.ir
refuses 'big.ir:3:.*initialized data' $CC -c big.ir
{ echo 'typedef void t0(void);' && chain 40 'typedef void tNEXT(tTHIS *, tTHIS *);'; } | stops parts
inline='extern inline __attribute__((always_inline, gnu_inline)) int'
{
    echo "$inline f0(int x) { return x + 1; }"
    chain 40 "$inline fNEXT(int x) { return fTHIS(fTHIS(x)); }"
    echo 'int g(int x) { return f40(x); }'
} | stops instructions

{
    echo 'char zeros[1 << 30] = {0}; const char more[1 << 29] = {0}; union u0 { int x; };'
    chain 60 'union uNEXT { union uTHIS a, b; };'
    echo 'union u60 same(union u60 u) { return u; } int all(int x) { return' && repeat 50000 'x && ' && echo 'x; }'
    echo 'void flood(int *p) {' && repeat 2000 'p = 1;' && echo '}'
} >big.c
says 'only the first 1000 warnings' $CC -Wall -c big.c
[ "$(wc -c <big.o)" -lt 10000000 ]

# A long constant inside thousands of conditions.
{ echo 'int main(void) { return !' && repeat 4000 '(' && repeat 100000 '1 + ' && echo 1 && repeat 3999 ') && 1' && echo '); }'; } >big.c
$CC big.c -o nested
./nested
