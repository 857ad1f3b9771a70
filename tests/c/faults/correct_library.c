// flags: -lm
#define _GNU_SOURCE
#include <complex.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static int by_text(const void *a, const void *b) { return strcmp(a, b); }
static void show(const void *node, VISIT visit, int depth) {
    if (visit == postorder || visit == leaf) printf("%s ", *(char *const *)node);
}

int main(void) {
    ldiv_t parts = ldiv(47, 5);
    long double complex root = csqrtl(-4);
    printf("%ld %ld %.1Lf %.2Lf\n", parts.quot, parts.rem, cimagl(root), powl(2, 0.5L));

    void *tree = NULL;
    char words[] = "pear fig apple";
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " ")) tsearch(strdup(word), &tree, by_text);
    twalk(tree, show);
    tdestroy(tree, free);

    int ends[2];
    char head[2], tail[8];
    pipe(ends);
    write(ends[1], "abcde", 6);
    readv(ends[0], (struct iovec[]){{head, sizeof head}, {tail, sizeof tail}}, 2);
    printf("%c%s\n", toupper(head[1]), tail);

    char *text, *line = malloc(2), *end;
    size_t size, capacity = 2;
    FILE *stream = open_memstream(&text, &size);
    fprintf(stream, "99999999999999999999 rest\nsecond");
    fclose(stream);
    stream = fmemopen(text, size, "r");
    while (getline(&line, &capacity, stream) > 0) {
        errno = 0;
        strtol(line, &end, 10);
        printf("%td %d %d\n", end - line, errno == ERANGE, !!isalpha(*end));
    }
    fclose(stream);
    free(line);
    free(text);

    char **page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    asprintf(page, "%d", gmtime(&(time_t){0})->tm_year);
    puts(*page);
}

// Native only: it uses more of glibc than the VM has.

// Expected:
// 9 2 2.0 1.41
// apple fig pear Bcde
// 20 1 0
// 0 0 1
// 70
// exit status: 0
