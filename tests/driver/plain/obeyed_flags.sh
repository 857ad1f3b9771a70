# Flags that are easy to mistake for tuning.
echo 'void use(char *); void f(void) { char small[4]; use(small); }' >small.c
omits stack_chk $CC -O2 -fstack-protector -S small.c -o -
says stack_chk $CC -O2 -fstack-protector --param ssp-buffer-size=4 -S small.c -o -
says stack_chk $CC -O2 --param=ssp-buffer-size=4 -fstack-protector -S small.c -o -

$CC -fcf-protection=branch -c hello.c
says 'feature: IBT$' readelf -n hello.o
$CC -fcf-protection=return -c hello.c
says 'feature: SHSTK$' readelf -n hello.o
echo __CET__ | says '^2$' $CC -fcf-protection=return -E -P -

cat >calls.c <<'END'
int puts(const char *);
struct large { char bytes[5000]; } from = {"hello"}, to;
int say(void) { to = from; return puts(to.bytes); }
int main(void) { char guarded[16] = ""; puts(guarded); return say() < 0; }
END
for level in -O0 -O2; do
    $CC $level -fno-plt -fstack-protector-all -S calls.c
    for input in calls.c calls.s; do
        $CC $level -fno-plt -fstack-protector-all $input
        says hello ./a.out
        omits JUMP_SLOT readelf -rW a.out
    done
    $CC $level -falign-functions=256 -c calls.c
    says '^0+100 T main' nm calls.o
done

$CC -funwind-tables -fno-asynchronous-unwind-tables -c hello.c
says eh_frame readelf -S hello.o

$CC -Wa,--defsym,answer=42 -c hello.c
says '2a a answer' nm hello.o
refuses assembler $CC --target=x86_64-apple-darwin -Wa,--defsym,answer=42 -c hello.c

printf 'int __wrap_puts(const char *text) { return __builtin_printf("wrapped%%c", 10); }\n' >wrap.c
says wrapped $QUAD run --native hello.c wrap.c -Wl,--wrap=puts
says wrapped $QUAD run hello.c wrap.c -Wl,--wrap=puts

# What -Wp, passes comes after the plain flags.
echo A B | says '^2 B$' $CC -Wp,-DA=2 -UA -Xpreprocessor -UB -DB -E -P -
$CC -c hello.c -Xpreprocessor -MD -Xpreprocessor rule
says hello.c cat rule

cat >pragmas.c <<'END'
#pragma pack(0x2);
struct two { char c; long l; };
#pragma pack(push, 1u)
#pragma pack(push, 4)
#pragma pack(pop, unknown)
#pragma pack(pop, 8)
struct one { char c; long l; };
_Static_assert(sizeof(struct two) == 10 && sizeof(struct one) == 9, "");
#pragma weak yielding;
#pragma GCC visibility push(hidden);
int yielding = 1;
END
$CC -w -c pragmas.c
says 'WEAK +HIDDEN.*yielding' readelf -s pragmas.o

printf '#define NOTES *(.notes..early)\n#define DOT .\nNOTES DOT.DOT\n' >script.S
says '^\*\(\.notes\.\.early\) \. \. \.$' $CC -E -P script.S
