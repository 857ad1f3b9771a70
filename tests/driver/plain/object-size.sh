# Each line has the four constant answers, and then the four dynamic ones. They are gcc's.
cat >sizes.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#define FOUR(ask, p) ask(p, 0), ask(p, 1), ask(p, 2), ask(p, 3)
#define SHOW(p) printf("%s: %ld %ld %ld %ld, %ld %ld %ld %ld\n", #p, \
    FOUR(__builtin_object_size, p), FOUR(__builtin_dynamic_object_size, p))
struct user { char name[8]; long id; char tail[4]; } user;
char buffer[32], other[16];
extern char elsewhere[20];
__attribute__((alloc_size(1, 2), noinline)) void *take(int count, int size) { return calloc(count, size); }
__attribute__((noinline)) void show(struct user *p, int one) {
    SHOW(p->name); SHOW(&p->id); SHOW(p->tail); SHOW(&p->name[2]); SHOW(p->name + one);
    SHOW(user.tail); SHOW(buffer + one); SHOW(elsewhere);
    char *either = one ? other : buffer; SHOW(either);
    char *heap = malloc(8 * one); SHOW(heap + 3);
    struct user *longer = malloc(100); SHOW(longer->tail); SHOW(longer->name);
    char varying[one + 3]; SHOW(varying);
    char *taken = take(3, 5); SHOW(taken);
    char *walker = buffer + 4;
    for (int i = 0; i < one; i++) walker++, fflush(stdout);
    SHOW(walker);
    SHOW(p++->name);
}
int main(int count, char **words) { show(&user, count); }
END
cat >expected <<'END'
p->name: -1 8 0 8, -1 8 0 8
&p->id: -1 8 0 8, -1 8 0 8
p->tail: -1 -1 0 0, -1 -1 0 0
&p->name[2]: -1 6 0 6, -1 6 0 6
p->name + one: -1 -1 0 0, -1 7 0 7
user.tail: 8 4 8 4, 8 4 8 4
buffer + one: -1 -1 0 0, 31 31 31 31
elsewhere: 20 20 20 20, 20 20 20 20
either: 32 32 16 16, 16 16 16 16
heap + 3: -1 -1 0 0, 5 5 5 5
longer->tail: 84 84 84 84, 84 84 84 84
longer->name: 100 8 100 8, 100 8 100 8
varying: -1 -1 0 0, 4 4 4 4
taken: 15 15 15 15, 15 15 15 15
walker: 28 28 0 0, 27 27 27 27
p++->name: -1 -1 0 0, -1 -1 0 0
END
$CC -O2 sizes.c
./a.out | diff expected -

cat >fortify.c <<'END'
#include <setjmp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
struct node { long key; char name[8]; long link; char rest[1]; };
static void set(char *to, const char *from) { strcpy(to, from); }
static char *name_of(struct node *node) { return node->name; }
__attribute__((noinline)) void by_value(struct node node, size_t size) { puts(memset(&node, 0, size)); }
__attribute__((noinline)) void with_setjmp(const char *text) {
    jmp_buf context;
    char *block = malloc(8);
    if (!setjmp(context)) puts(strcpy(block, text));
}
int main(int count, char **words) {
    const char *text = words[2];
    struct node *node = calloc(1, 64);
    char local[8];
    switch (words[1][0]) {
    case 'i': set(node->name, text); break;
    case 'n': sprintf(name_of(node), "%s", text); break;
    case 'h': puts(memcpy(malloc(8), text, strlen(text) + 1)); break;
    case 'r': return read(0, local, strlen(text)) < 0;
    case 'v': by_value(*node, 4 * strlen(text)); break;
    case 's': with_setjmp(text); break;
    case 'c': puts(strcat(strcpy(local, "a"), text)); break;
    case 'd': puts(strcpy(malloc(count + 5), text)); break;
    default:
        // These stay inside their objects.
        set(node->rest, text);
        set((char *)&node->link - offsetof(struct node, link), text);
        memcpy(node->name, text, strlen(text));
    }
    return puts(node->name) < 0;
}
END
for flags in '-O2 -D_FORTIFY_SOURCE=2' '-O2 -D_FORTIFY_SOURCE=3'; do
    $CC $flags fortify.c
    ./a.out fits 0123456789
    for kind in inlined named heap read value setjmp chained; do
        ./a.out $kind short </dev/null
        says 'buffer overflow detected' sh -c "! ./a.out $kind 0123456789 </dev/null"
    done
done
./a.out dynamic short
says 'buffer overflow detected' sh -c '! ./a.out dynamic 0123456789'

# A check that cannot fail costs nothing.
cat >fits.c <<'END'
#include <stdio.h>
#include <string.h>
#include <unistd.h>
char buffer[400];
void fits(char *to, const char *from, size_t size) {
    memcpy(to, from, size), strcpy(to, from), strcat(to, from), snprintf(to, size, "%s", from);
    memcpy(buffer, from, size & 255), strcpy(buffer, "text"), size = read(0, to, size) + read(0, buffer, 400);
}
END
omits _chk $CC -O2 -D_FORTIFY_SOURCE=2 -S fits.c -o -
