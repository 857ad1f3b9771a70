$CC -pie hello.c
says hello ./a.out
says 'Type: +DYN' readelf -h a.out
$CC -fno-pie -no-pie hello.c
says hello ./a.out
says 'Type: +EXEC' readelf -h a.out
$CC -static hello.c
says hello ./a.out
omits INTERP readelf -l a.out
$CC -rdynamic hello.c
says ' T main' nm -D a.out
$CC hello.c -Wl,-Map,map -Xlinker -z -Xlinker now
says BIND_NOW readelf -d a.out
says main cat map

echo 'int shared; int first(void) { return shared = 4; } int unused(void) { return 1; }' >a.c
echo 'int shared; int first(void); int main(void) { first(); return shared != 4; }' >b.c
refuses 'multiple definition' $CC -fno-common a.c b.c
$CC -fcommon -r a.c b.c -o both.o
$CC both.o
./a.out
$CC -fcommon -ffunction-sections -fdata-sections a.c b.c -Wl,--gc-sections
omits unused nm a.out

mkdir libraries
$CC -fcommon -c a.c
ar rc libraries/liba.a a.o
LIBRARY_PATH=libraries $CC -fcommon b.c -la
./a.out

printf '#include <sys/syscall.h>\n.globl _start\n_start: mov $SYS_exit, %%eax; mov $STATUS, %%edi; syscall\n' >start.S
$CC -nostdlib -static -DSTATUS=1 start.S
refuses '^$' sh -c 'echo; ./a.out'
echo 'void _exit(int); void _start(void) { _exit(0); }' >start.c
$CC -nostartfiles start.c
./a.out

refuses "function called 'main'" $CC a.c
echo 'double cbrt(double); int main(int n, char **v) { return cbrt(n); }' >root.c
refuses "undefined reference to .cbrt" $CC root.c
refuses "add '-lm'" $CC root.c
refuses 'install the package binutils' env PATH=/nowhere $CC hello.c -static
refuses 'install libc6-dev' $CC --sysroot=libraries hello.c
