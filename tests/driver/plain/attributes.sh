# Attributes that speak to the linker, or that change the calling convention.

cat >kept.c <<'END'
__attribute__((used, retain)) static const char version[] = "release 1.2.3";
__attribute__((used)) static const char dropped[] = "release 4.5.6";
int main(void) { return 0; }
END
$CC -S -O2 -fdata-sections kept.c
for input in kept.c kept.s; do
    $CC -O2 -fdata-sections -Wl,--gc-sections $input -o kept
    grep -q 'release 1.2.3' kept
    test "$(grep -c 'release 4.5.6' kept)" = 0
done

relocation() {
    echo "__thread int n __attribute__((tls_model(\"$1\"))); int next(void) { return ++n; }" >local.c
    $CC -fPIC -ftls-model="$2" -c local.c
    readelf -rW local.o | grep -q "$3"
}
relocation initial-exec global-dynamic GOTTPOFF
relocation local-exec global-dynamic TPOFF32
relocation global-dynamic initial-exec TLSGD
cat >late.c <<'END'
extern __thread int n;
int next(void) { return ++n; }
__thread int n __attribute__((tls_model("initial-exec")));
END
refuses 'give it to the first declaration' $CC -fPIC -c late.c

cat >shared.c <<'END'
extern int one, other;
int sum(void) { return one + other; }
extern int one __asm__("other");
END
refuses 'must come before any use' $CC -c shared.c
