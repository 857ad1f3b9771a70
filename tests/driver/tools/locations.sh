# gdb finds a variable in a register in every format of DWARF, and -g changes no instruction.
cat >scale.c <<'END'
volatile int sink;
__attribute__((noinline)) int scale(int number) {
    int tripled = number * 3;
    sink = tripled;
    return tripled + sink;
}
int main(void) { return scale(sink + 7) != 42; }
END
for format in -gdwarf-3 -gdwarf-4 -gdwarf-5 '-g -gsplit-dwarf'; do
    $CC -O2 $format -c scale.c
    $CC scale.o -o scale
    says '^\$1 = 21$' gdb -nx -batch -ex 'break 4' -ex run -ex 'print tripled' ./scale
done
$CC -O2 -g -S scale.c
$CC scale.s -o scale
says '^\$1 = 21$' gdb -nx -batch -ex 'break 4' -ex run -ex 'print tripled' ./scale

for level in -O2 -Og; do
    $CC $level -c scale.c -o plain.o
    $CC $level -g -c scale.c -o described.o
    objcopy -O binary -j .text plain.o plain.bin
    objcopy -O binary -j .text described.o described.bin
    cmp plain.bin described.bin
done
