cat >library.c <<'END'
#define PUBLIC __attribute__((visibility("default")))
PUBLIC _Thread_local int exported = 5;
PUBLIC int data = 1;
static _Thread_local int own = 7;
extern PUBLIC _Thread_local int from_program;
int helper(void) { return own++; }
PUBLIC int replaced(void) { return -1; }
PUBLIC int sum(void) { return exported + helper() + from_program + replaced() + data; }
PUBLIC void *address(void) { return sum; }
END
cat >program.c <<'END'
#include <pthread.h>
#include <stdio.h>
extern _Thread_local int exported;
extern int data;
_Thread_local int from_program = 100;
int sum(void);
void *address(void);
int replaced(void) { return 1000; }
static void *other(void *result) { *(int *)result = sum(); return 0; }
int main(void) {
    exported = 6, data = 20000;
    int first = sum(), second = sum(), fresh;
    pthread_t thread;
    pthread_create(&thread, 0, other, &fresh);
    pthread_join(thread, 0);
    printf("%d %d %d %d\n", first, second, fresh, address() == (void *)sum);
}
END
for library in cc "$CC" "$CC -O2 -g" "$CC -O2 -ftls-model=initial-exec"; do
    $library -shared -fPIC -fvisibility=hidden library.c -Wl,-soname,libsum.so -o libsum.so
    omits helper nm -D libsum.so
    omits TEXTREL readelf -d libsum.so
    for program in cc "$CC" "$CC -O2 -fno-pie -no-pie" "$CC -O2 -fPIC"; do
        $program -pthread program.c -L. -lsum -Wl,-rpath,'$ORIGIN'
        says '^21113 21114 21112 1$' ./a.out
    done
done

# A weak reference to a symbol does not hide it.
echo '__attribute__((visibility("default"))) int shown(void) { return 1; }' >shown.c
echo 'static int other(void) __attribute__((weakref("shown"))); int call(void) { return other(); }' >weakly.c
$CC -fPIC -fvisibility=hidden -shared shown.c weakly.c -o libshown.so && says 'T shown' nm -D libshown.so
