#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct record { char kind; long id; char name[6]; unsigned mark : 1; };
struct link { uintptr_t both; int value; };

static struct __attribute__((packed)) { char kind; void *block; } still_reachable;

static int by_id(const void *a, const void *b) { return ((struct record *)a)->id - ((struct record *)b)->id; }
static void swap(void *a, void *b, size_t size) {
    for (char *p = a, *q = b, spare; size--; p++, q++) spare = *p, *p = *q, *q = spare;
}

int main(void) {
    still_reachable.block = malloc(1);

    // Padding, and the unused ends of strings, may be copied, sorted and written out.
    struct record records[3];
    for (int i = 0; i < 3; i++) {
        records[i].kind = 'a' + i, records[i].id = 3 - i, records[i].mark = i & 1;
        strcpy(records[i].name, "x");
    }
    qsort(records, 3, sizeof *records, by_id);
    swap(&records[0], &records[1], sizeof *records);
    FILE *sink = fopen("/dev/null", "w");
    fwrite(records, sizeof records, 1, sink);
    fclose(sink);
    printf("%c%c%c %d\n", records[0].kind, records[1].kind, records[2].kind, records[0].mark);

    struct link *first = malloc(sizeof *first), *second = malloc(sizeof *second);
    *first = (struct link){(uintptr_t)second, 1}, *second = (struct link){(uintptr_t)first, 2};
    for (struct link *at = first, *before = NULL, *next; at; before = at, at = next) {
        next = (struct link *)(at->both ^ (uintptr_t)before);
        printf("%d ", at->value);
    }
    union { void *pointer; uintptr_t bits; } word = {first};
    printf("%d\n", (int)(word.bits & 7));
    free(first), free(second);

    int numbers[3] = {4, 5, 6}, *from_one = numbers - 1, grid[2][2] = {{1, 2}, {3, 4}}, unused, sum = unused + 1;
    printf("%d %d\n", from_one[3], (&grid[0][0])[3]);
}

// Expected:
// bca 1
// 1 2 0
// 6 4
// exit status: 0
