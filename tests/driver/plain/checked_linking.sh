# Checked code works with unchecked code, in archives, shared libraries and plug-ins, and at every level.
cat >peek.c <<'END'
int peek(const int *items, int index) { return items[index]; }
void fill(int *items, int count) { while (count--) items[count] = count; }
END
cat >main.c <<'END'
#include <stdlib.h>
int peek(const int *, int);
void fill(int *, int);
int main(int argc, char **argv) {
    int *items = malloc(4 * sizeof *items), local[4];
    fill(items, 4);
    fill(local, 4);
    int sum = items[3] + local[3] + peek(argc > 2 ? local : items, 2 + 2 * (argc > 1));
    free(items);
    return sum != 8;
}
END
for level in -O0 -O1 -O2 -Os; do
    $CC $level -fsanitize=all -c peek.c main.c
    rm -f libpeek.a && ar rc libpeek.a peek.o
    $CC -fsanitize=all main.o libpeek.a
    ./a.out
    stops 'peek.c:1:.*heap block.*\[out-of-bounds\]' ./a.out heap
    stops "peek.c:1:.*'int local\[4\]'" ./a.out local array
done
refuses "give the same '-fsanitize=' when linking" $CC main.o peek.o

$CC -c peek.c -o plain.o
$CC -fsanitize=all main.c plain.o
./a.out
$CC -fsanitize=all -r main.o peek.o -o both.o
$CC -fsanitize=all -no-pie both.o
stops 'out-of-bounds' ./a.out heap
$CC -fsanitize=all -S main.c peek.c
$CC -fsanitize=all main.s peek.s
stops 'out-of-bounds' ./a.out heap

$CC -fsanitize=all -fPIC -shared peek.c -o libpeek.so
$CC -fsanitize=all main.c -L. -lpeek -Wl,-rpath,"$PWD"
./a.out
stops "peek.c:1:.*'int local\[4\]'" ./a.out local array
$CC main.c -L. -lpeek -Wl,-rpath,"$PWD"
./a.out

# A plug-in is checked whether or not its host is, and can be opened again.
cat >plugin.c <<'END'
static int table[3] = {1, 2, 3};
static int at(const int *items, int index) { return items[index]; }
int look_up(int index) { return at(table, index); }
END
cat >host.c <<'END'
#include <dlfcn.h>
int main(int argc, char **argv) {
    for (int round = 0; round < 3; round++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        int (*look_up)(int) = (int (*)(int))dlsym(plugin, "look_up");
        if (look_up(round == 2 ? 1 + argc : 2) != 3) return 1;
        dlclose(plugin);
    }
}
END
$CC -fsanitize=all -fPIC -shared plugin.c -o plugin.so
for checks in -fsanitize=all ''; do
    $CC $checks host.c
    ./a.out
    stops "plugin.c:2:.*'int table\[3\]'" ./a.out past
done

# There can be many more of them than the dynamic linker has room for thread-locals.
cat >many.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
    while (--argc)
        if (!dlopen(argv[argc], RTLD_NOW)) return puts(dlerror()), 1;
}
END
$CC -fsanitize=all many.c
for number in $(seq 150); do cp plugin.so copy$number.so; done
./a.out ./copy*.so

# IR text that has checks does not get them again.
$QUAD build --emit ir -fsanitize=all peek.c -o peek.ir
$CC -O2 -fsanitize=all main.c peek.ir
./a.out
stops 'peek.c:1:.*out-of-bounds' ./a.out heap

# The program's own allocator serves the C library too.
cat >own.c <<'END'
#include <stdio.h>
#include <string.h>
static _Alignas(16) char pool[1 << 16];
static size_t used;
void *malloc(size_t size) { used += (size + 15) & ~15; return pool + used - ((size + 15) & ~15); }
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) { return old ? memmove(malloc(size), old, size) : malloc(size); }
void free(void *block) {}
int main(void) {
    char *copy = strdup("mine");
    printf("%s %d\n", copy, (unsigned long)copy - (unsigned long)pool < sizeof pool);
}
END
$CC -fsanitize=all own.c
says '^mine 1$' ./a.out

# A limit on address space is either enough, or named.
$CC -fsanitize=all main.c peek.c
(ulimit -v 2000000 && ./a.out && stops 'out-of-bounds' ./a.out heap)
(ulimit -v 40000 && ! ./a.out 2>said && grep -q "raise 'ulimit -v'" said)
refuses "cannot be used with '-static'" $CC -fsanitize=address -static hello.c
refuses 'supported only for Linux' $CC -fsanitize=address --target=x86_64-apple-darwin -c hello.c
