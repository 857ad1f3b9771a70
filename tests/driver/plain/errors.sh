# Each mistake on a command line has its message.

# misused PATTERN COMMAND...: like `refuses`, for the exit status of a wrong use of `quad`.
misused() {
    pattern=$1 && shift
    status=0 && "$@" >said 2>&1 || status=$?
    [ $status = 2 ] && grep -Eq -e "$pattern" said || complain
}

echo 'int other;' >other.c
echo nop >plain.s
echo 'quad-ir 1' >empty.ir
mkdir folder nothing

refuses 'no input files' $CC -c
refuses "'-o' needs an argument" $CC hello.c -o
refuses "'-m32' is not supported for C" $CC -m32 hello.c
refuses "'a.cpp' is named as C\+\+ or another language that Quad does not compile" $CC a.cpp
refuses "Quad does not compile the language 'ada'" $CC -x ada hello.c
refuses "reading standard input needs '-E' or '-x c'" $CC -c -
refuses "'-MG' needs '-M' or '-MM'" $CC -MG -c hello.c
refuses "'-o' cannot name one output for several source files, unless they are linked" $CC -c hello.c other.c -o a.o
refuses "cannot read 'folder': it is a folder" $CC hello.c folder
refuses 'SOURCE_DATE_EPOCH must be a number of seconds' env SOURCE_DATE_EPOCH=today $CC -c hello.c
echo @again >again
refuses "'@again' takes the arguments past the limit of 2000 files or 16 MB" $CC @again
printf 'int a\001;' >control.c
refuses 'stray control character \(U\+0001\) in program' $CC -c control.c

darwin=--target=x86_64-apple-darwin
refuses 'Quad runs no linker or assembler for Darwin' $CC $darwin other.c
refuses "'-fstack-protector' is not supported for Darwin" $CC $darwin -fstack-protector -c other.c
refuses "'-Wa,-al' needs the system's assembler, which is not run here" $CC $darwin -Wa,-al -c other.c

echo 'no such instruction' >wrong.s
refuses "the assembler failed on 'wrong.s'" $CC -c wrong.s
refuses 'linking failed' $CC other.c
refuses "cannot find the program 'ld'" env PATH=nothing $CC hello.c -static
refuses "cannot find 'Scrt1.o', which linking needs" $CC --sysroot=nothing hello.c

$CC -c other.c
refuses "the VM cannot run the assembly in 'plain.s'" $QUAD run --trace hello.c plain.s
refuses "the VM cannot load 'other.o'" $QUAD run --trace hello.c other.o
refuses "the VM has no linker or libraries for '-lmissing'" $QUAD run --trace hello.c -lmissing
refuses "the VM has no linker or libraries for '--wrap=puts'" $QUAD run --trace hello.c -Wl,--wrap=puts
misused "'odd' is no kind of fault; the kinds are" $QUAD run --allow odd hello.c
misused "'--native' cannot confine a program" $QUAD run --native --dir . hello.c
misused "'--native' has no steps to trace or count" $QUAD run --native --trace hello.c
refuses "a program needs a function called 'main'" $QUAD run --native other.c
cp hello.c twice.c
refuses "multiple definition of .main'" $QUAD run --native hello.c twice.c

refuses 'there is no C source to show' $QUAD show ir plain.s
refuses 'IR text has no syntax tree and no symbol table' $QUAD show ast empty.ir
refuses "there is no pass 'odd'; the passes are split, " $QUAD show ir --after odd hello.c
refuses "there is no function 'odd' to show" $QUAD show ir --function odd hello.c
refuses "there is no function 'odd' to show" $QUAD show bytecode --function odd hello.c
misused "C's stages are tokens, ast, symbols, ir, bytecode, frame and asm" $QUAD show hack hello.c
misused 'from C, Quad makes exe, obj, asm and ir' $QUAD build --emit hack hello.c
mv other.o folder
refuses "the folder 'folder' has no .c file in it" $QUAD build folder
misused "'--table' is for the stages ir and chip" $QUAD show asm --table hello.c
misused "'--after' is for the stage ir" $QUAD show asm --after tidy hello.c
misused "'--before' takes a pass for the stage ir, and 'allocation' for asm" $QUAD show asm --before tidy hello.c
touch Main.jack notes.txt
misused 'give either C files or Jack files, not both' $QUAD check hello.c Main.jack
refuses "cannot tell the language of 'notes.txt': its name should end in .c, " $QUAD check notes.txt
printf '#if ODD\n#endif\n' >undefined.c
says "'ODD' is not defined, and counts as 0" $CC -Wundef -E undefined.c
