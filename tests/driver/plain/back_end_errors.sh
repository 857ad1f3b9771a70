# What the back end and the writer of objects refuse, and in what words.

# rejects PATTERN SOURCE FLAGS...
rejects() {
    pattern=$1 && printf '%s\n' "$2" >case.c && shift 2
    refuses "$pattern" $CC -c case.c "$@"
}

rejects "this function's stack frame is larger than 2 GB" \
    'void g(char *, char *); void f(void) { char a[1500000000], b[1500000000]; g(a, b); }'

# Symbols and sections.
rejects "'x' is not zero, but its section can hold nothing else" 'int x __attribute__((section(".bss.mine"))) = 1;'
rejects "'x' is of the wrong kind for the section 'mixed'" \
    '__attribute__((section("mixed"))) void f(void) {} int x __attribute__((section("mixed"))) = 1;'
rejects "the name 'a.nb' cannot be written as assembly" 'int x __asm__("a\nb") = 1;' -S
rejects "'x' is an alias of something that this file does not define" \
    'int y __attribute__((common)); extern int x __attribute__((alias("y")));'

# Darwin.
darwin=--target=x86_64-apple-darwin
rejects "'f' is an 'ifunc', which Darwin does not have" \
    'static void *pick(void) { return 0; } void f(void) __attribute__((ifunc("pick")));' $darwin
rejects "'x' is thread-local, so on Darwin it cannot choose its section" \
    '_Thread_local int x __attribute__((section("__DATA,mine"))) = 1;' $darwin
rejects "'x' needs a section of the form 'SEGMENT,section' on Darwin" \
    'int x __attribute__((section("mine"))) = 1;' $darwin
rejects "there is asm here that needs an assembler for Darwin" '__asm__("nop");' $darwin
rejects "there is asm here that needs an assembler for Darwin" 'void f(void) { __asm__("named: nop"); }' $darwin

# Asm statements.
rejects "this asm statement clobbers 'rbp', which holds the frame pointer" 'void f(void) { __asm__("" ::: "rbp"); }'
rejects "a condition can only be an output of an asm statement" 'void f(int x) { __asm__("" :: "@ccz"(x)); }'
rejects "the operands of this asm statement need more registers than it leaves them" \
    'void f(int x) { __asm__("" :: "a"(x) : "rax"); }'
rejects "unknown condition '@ccq'" 'void f(int x) { __asm__("" : "=@ccq"(x)); }'
rejects "unknown register 'r99'" 'void f(void) { register int x __asm__("r99") = 1; __asm__("" :: "r"(x)); }'
rejects "unknown register 'r99' among the clobbers of an asm statement" 'void f(void) { __asm__("" ::: "r99"); }'
rejects "the asm constraint 't' is not supported for an operand of 4 bytes" 'void f(int x) { __asm__("" :: "t"(x)); }'
rejects "invalid operand '%y0' in an asm template" 'void f(int x) { __asm__("%y0" :: "r"(x)); }'
