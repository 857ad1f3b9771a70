# Counts for gcov, and calls for gprof.

cat >count.c <<'END'
static int odd(int n) {
    if (n % 2)
        return 1;
    return 0;
}
int main(void) {
    int total = 0;
    for (int i = 0; i < 7; i++)
        total += odd(i);
    if (total > 100)
        total = 0;
    return total - 3;
}
END
for level in -O0 -O2; do
    rm -f count.gcda
    $CC $level --coverage -c count.c
    $CC --coverage count.o
    ./a.out
    says 'Lines executed:90.91% of 11' gcov count.c
    says '^ +7: +2:' cat count.c.gcov
    says '^ +3: +3:' cat count.c.gcov
    says '^ +8: +8:' cat count.c.gcov
    says '^ +#####: +11:' cat count.c.gcov
    ./a.out
    says '^ +8: +4:' gcov -t count.c
done

$CC -pg count.c
./a.out
says ' 7 .* odd$' gprof -b -p a.out

# A build that optimises from a profile goes through both of its rounds.
rm count.gcda
$CC -O2 -fprofile-generate -c count.c
$CC -fprofile-generate count.o
./a.out
test -s count.gcda
$CC -O2 -fprofile-use -fprofile-correction count.c
./a.out
$CC -fprofile-generate=counts count.c
./a.out
says '^#.*#a-count.gcda$' ls counts
