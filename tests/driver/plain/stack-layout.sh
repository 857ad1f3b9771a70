# Blocks, temporaries and inlined calls that are never alive together share their room.
cat >share.c <<'END'
struct page { char bytes[4096]; };
void use(void *);
struct page make(void);
static inline __attribute__((always_inline)) void helper(void) { char page[4096]; use(page); }
void blocks(int k) { if (k) { char a[4096]; use(a); } else { char b[4096]; use(b); } { use(&(struct page){0}); } }
int temporaries(void) { int sum = make().bytes[0]; sum += make().bytes[1]; return sum + make().bytes[2]; }
void calls(void) { helper(); helper(); helper(); }
END
for level in -O0 -O2 -Os; do
    omits 'subq?\s+\$([5-9][0-9]{3}|[0-9]{5}), %rsp' $CC $level -S share.c -o -
    says 'subq?\s+\$12[0-9]{3}, %rsp' $CC $level -fstack-reuse=none -S share.c -o -
done

# The protector puts arrays of bytes first, then other arrays, then the rest.
cat >order.c <<'END'
#include <stdint.h>
__attribute__((noinline)) int is_sorted(void *low, void *middle, void *high) {
    return (uintptr_t)low < (uintptr_t)middle && (uintptr_t)middle < (uintptr_t)high;
}
int main(void) {
    long scalar = 0;
    int numbers[2] = {0};
    struct { char name[4]; } record = {""};
    return !is_sorted(&scalar, numbers, &record);
}
END
for level in -O0 -O2; do
    $CC $level -fstack-protector-strong order.c
    ./a.out
done

# guarded FLAG ATTRIBUTES: says whether the function that ends up with the array has a canary.
guarded() {
    echo "void use(char *); static __attribute__(($2)) void f(void) { char a[16]; use(a); } void g(void) { f(); }" >f.c
    $CC -O2 $1 -S f.c
    grep -q __stack_chk_fail f.s && echo yes || echo no
}
says yes guarded -fstack-protector ''
says no guarded -fstack-protector-strong no_stack_protector
says no guarded -fstack-protector-strong 'optimize("no-stack-protector")'
says yes guarded '' 'optimize("stack-protector-all")'
says no guarded -fstack-protector-explicit ''
says yes guarded -fstack-protector-explicit stack_protect
says yes guarded -fstack-protector-explicit stack_protect,always_inline
says no guarded '' stack_protect
