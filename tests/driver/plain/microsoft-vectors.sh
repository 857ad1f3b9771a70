# Under ms_abi, small vectors travel as they do with the system's compiler.
cat >shared.h <<'END'
typedef double One __attribute__((vector_size(8)));
typedef float Small __attribute__((vector_size(4))), Two __attribute__((vector_size(8)));
__attribute__((ms_abi)) One sum(One one, Small small, Two two)
END
(cat shared.h && echo '{ return (One){ one[0] + small[0] + two[1] }; }') >callee.c
(cat shared.h && echo '; int main(void) { return sum((One){ 1.5 }, (Small){ 2 }, (Two){ 0, 4 })[0] != 7.5; }') >caller.c
cc -c callee.c caller.c
$CC caller.c callee.o
./a.out
$CC caller.o callee.c
./a.out
