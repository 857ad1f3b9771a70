// Objects that are never alive together may share their room, and no others.
#include <alloca.h>
#include <stdio.h>
#include <string.h>

struct big { long words[16]; };

__attribute__((noinline)) long sum(const long *words) { return words[0] + words[15]; }
__attribute__((noinline)) void spoil(long *words) { memset(words, 0x55, 16 * sizeof *words); }
__attribute__((noinline)) struct big make(long word) { return (struct big){{[0] = word, [15] = word}}; }
__attribute__((noinline)) long add(struct big one, struct big other) { return sum(one.words) + sum(other.words); }
__attribute__((noinline, pure)) long peek(const long *words) { return words[0]; }

static inline __attribute__((always_inline)) long with_buffer(const long *outer) {
    long words[16];
    spoil(words);
    return sum(outer);
}

long jumps_back(int turns) {
    long total = 0;
    {
        long *kept = 0;
    again:;
        {
            long early[16];
            spoil(early);
        }
        if (kept) total += sum(kept);
        long late[16] = {1};
        kept = late;
        if (turns--) goto again;
    }
    return total;
}

// The second turn stores what the first did, and must: another array has had the room since.
long stores_again(void) {
    long total = 0;
    for (int i = 0; i < 2; i++) {
        {
            long first[16];
            first[0] = 7;
            total += peek(first);
        }
        {
            long second[16];
            second[0] = 100;
            total += peek(second);
        }
    }
    return total;
}

long expressions(void) {
    long total = add(({ struct big one = make(1); one; }), ({ struct big other = make(2); other; }));
    {
        long *literal = (long[16]){10};
        total += add(make(3), make(4));
        total += with_buffer(literal) + with_buffer(literal);
    }
    return total;
}

void alloca_outlives_an_array(int length) {
    char *names[3];
    for (int i = 0; i < 3; i++) {
        char scratch[length];
        snprintf(scratch, length, "name%d", i);
        {
            char inner[length];
            names[i] = strcpy(alloca(16), strcpy(inner, scratch));
        }
    }
    printf("%s %s %s\n", names[0], names[1], names[2]);
}

int main(void) {
    printf("%ld %ld %ld\n", jumps_back(2), stores_again(), expressions());
    alloca_outlives_an_array(20);
}

// Expected:
// 2 214 40
// name0 name1 name2
