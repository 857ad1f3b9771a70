# Builds for AArch64 with Debian's cross toolchain, and runs under QEMU.
cross="$CC --target=aarch64-linux-gnu"
run="qemu-aarch64 -L /usr/aarch64-linux-gnu"

# The program's name may give the target.
ln -s "$CC" aarch64-linux-gnu-quadcc
says '^aarch64-linux-gnu$' ./aarch64-linux-gnu-quadcc -dumpmachine
for link in -pie -no-pie -static -static-pie; do
    ./aarch64-linux-gnu-quadcc $link hello.c && says hello $run ./a.out
done
refuses 'install the package binutils-aarch64-linux-gnu' env PATH=/nowhere $cross hello.c
mkdir empty
refuses 'install libc6-dev-arm64-cross' $cross --sysroot=empty hello.c
refuses 'cannot link checked programs for aarch64-linux-gnu' $cross -fsanitize=address hello.c

# Each processor has its own flags and headers, wherever the target is named.
$CC -march=armv8.2-a -mtune=cortex-a72 --target=aarch64-linux-gnu -c hello.c
for flag in -mavx2 -march=x86-64 -mgeneral-regs-only -mstrict-align -mbig-endian -march=armv8-a+nofp \
    -mbranch-protection=pac-ret+b-key -fcf-protection; do
    refuses 'unsupported option' $cross $flag -c hello.c
done
refuses 'unsupported option' $CC -mbranch-protection=standard -c hello.c
for header in immintrin.h arm_neon.h; do
    echo "#include <$header>" >header.c
    refuses 'does not have this header' $cross -c header.c
done
omits '__ARM_NEON|__x86_64__|__SSE' $cross -dM -E hello.c
echo '_Static_assert((char)-1 < 0, "");' >signed.c
$cross -fsigned-char -c signed.c
refuses 'static assertion' $cross -c signed.c
says 'only for x86-64' sh -c "! '$QUAD' show asm --textbook --target=aarch64-linux-gnu hello.c"

# What an asm statement cannot have.
while IFS='|' read -r message statement; do
    echo "void f(int x, __int128 wide) { $statement; }" >asm.c
    refuses "$message" $cross -c asm.c
done <<'END'
'rax' is not a register|asm("" ::: "rax")
holds the frame pointer|asm("" ::: "x29")
constraint 'a' is not supported|asm("" :: "a"(x))
cannot meet the constraint 'r'|asm("" :: "r"(wide))
only be an output|asm("" :: "@cceq"(x))
invalid operand '%k0'|asm("%k0" :: "r"(x))
END

# Thread-locals by every model, in a library and in a program, beside gcc's code.
echo '_Thread_local int shared = 1; static _Thread_local long own[600] = {2}; int next(void) { return ++shared + own[0]++ + own[599]; }' >library.c
echo 'extern _Thread_local int shared; int next(void); int main(void) { next(); return next() + shared != 9; }' >user.c
for model in global-dynamic initial-exec; do
    $cross -O2 -fPIC -shared -ftls-model=$model library.c -o libnext.so
    $cross -fno-plt user.c ./libnext.so && $run ./a.out
    aarch64-linux-gnu-gcc user.c ./libnext.so && $run ./a.out
done
$cross -O2 -static library.c user.c && $run ./a.out
$cross -fPIC library.c user.c && $run ./a.out

# An overrun meets the canary. With no library, every object has landing pads, so QEMU insists on them.
echo 'int main(int count) { volatile char bytes[8]; for (int at = 0; at < 24 * count; at++) bytes[at] = 1; }' >smash.c
$cross -fstack-protector smash.c
says 'stack smashing' sh -c "ulimit -c 0; ! $run ./a.out"
cat >pads.c <<'END'
static int twice(int n) { return 2 * n; }
int (*volatile pointer)(int) = twice;
__attribute__((noinline)) int choose(int n) {
    static void *const labels[] = {&&zero, &&one};
    switch (n) {
    case 0: case 1: goto *labels[n];
    case 2: return pointer(1) + 1;
    case 3: return pointer(2);
    case 4: n = pointer(n);
    case 5: n += pointer(n);
    case 6: return n * n;
    }
zero: return 7;
one: return pointer(n);
}
void _start(void) {
    int sum = 0;
    for (int n = 0; n < 7; n++) sum += choose(n);
    asm volatile("mov w0, %w0; mov x8, #93; svc #0" :: "r"(sum != 853) : "x0", "x8");
}
END
for level in -O0 -O2; do
    $cross $level -mbranch-protection=standard -nostdlib -static pads.c && $run ./a.out
    says 'BTI, PAC' aarch64-linux-gnu-readelf -n a.out
done
says '__ARM_FEATURE_PAC_DEFAULT 1' $cross -mbranch-protection=standard -dM -E hello.c

# The text is what the object holds, relocations and all.
code() {
    aarch64-linux-gnu-objdump -d "$1" | tail -n +4
}
for source in "$TESTS"/c/aarch64/patterns.c "$TESTS"/c/aarch64/frames.c "$TESTS"/c/run/control.c "$TESTS"/c/run/atomics.c; do
    $cross -w -Os -S "$source" -o text.s && $cross text.s -lm -o through-text
    $cross -w -Os "$source" -lm -o direct
    [ "$(code through-text | grep -v 'nop\|udf\|\.\.\.' | cut -f3 | cksum)" = "$(code direct | grep -v 'nop\|udf\|\.\.\.' | cut -f3 | cksum)" ]
done

# Idioms become their instructions.
while IFS='|' read -r expected source; do
    echo "$source" >idiom.c
    [ "$($cross -O2 -S -o - idiom.c | sed -n 's/^\t\([a-z][a-z0-9.]*\).*/\1/p' | xargs)" = "$expected" ]
done <<'END'
ldr ret|int f(int *p, int i) { return p[i]; }
add ret|long f(long x, int y) { return x + ((long)y << 2); }
ldp madd ret|long f(long *p, long x) { return p[0] * x + p[1]; }
ubfx ret|unsigned f(unsigned x) { return x >> 5 & 63; }
and ret|long f(long x) { return x & 0x00ff00ff00ff00ff; }
cmp cinc ret|int f(int x, int y) { return x + (y > 9); }
fmadd ret|double f(double x, double y, double z) { return x * y + z; }
frintm ret|double f(double x) { return __builtin_floor(x); }
add ret|typedef int V __attribute__((vector_size(16))); V f(V x, V y) { return x + y; }
END

# gdb finds arguments, locals and callers.
cat >debugged.c <<'END'
struct large { long words[3]; };
struct point { float x, y; };
_Thread_local int counter = 4;
int inner(struct large large, struct point point, long double wide) {
    char local[5000] = "text";
    return local[0];
}
int main(void) { return inner((struct large){{1, 2, 3}}, (struct point){4, 5}, 6.5); }
END
$cross -g -static debugged.c -o debugged
qemu-aarch64 -g socket ./debugged &
until [ -S socket ]; do sleep 0.1; done
gdb-multiarch -batch -nx -ex 'target remote socket' -ex 'break 6' -ex continue -ex 'print large' -ex 'print point' \
    -ex 'print wide' -ex 'print local[1]' -ex backtrace -ex kill debugged >session 2>&1 || true
for expected in 'words = .1, 2, 3' 'x = 4, y = 5' '= 6.5' "101 'e'" '#1 .* in main'; do
    says "$expected" cat session
done

# The views name its registers.
says 'address of a copy of argument large arrives in x0' "$QUAD" show frame --target=aarch64-linux-gnu debugged.c
says '\[sp, #[0-9]+\] .+ return address' "$QUAD" show frame --target=aarch64-linux-gnu debugged.c
says 'ldrb w[0-9]+, \[sp.*# local' "$QUAD" show asm --target=aarch64-linux-gnu debugged.c
says 'ldrb w%[0-9]+, \[slot' "$QUAD" show asm --before allocation --target=aarch64-linux-gnu debugged.c
