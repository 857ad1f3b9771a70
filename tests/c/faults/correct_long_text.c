// Each loop takes minutes if a call costs as much as the whole text.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SIZE = 32 << 20, STEP = 512 };

int main(void) {
    char *text = memset(malloc(SIZE + 1), 'a', SIZE), *rest = text;
    for (int at = 0; at < SIZE; at += STEP) text[at] = ' ';
    text[SIZE] = 0;
    char *mapped = memcpy(mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), text, SIZE);

    int less = 0, spaces = 0, words = 0;
    for (int at = 0; at < SIZE; at += STEP) {
        wchar_t character;
        less += strcmp(text + at, text + at + 1) < 0;
        less += memcmp(mapped + at, mapped + at + 1, SIZE - at - 1) < 0;
        spaces += mbtowc(&character, text + at, 1) == 1 && character == ' ';
    }
    while (strtok_r(rest, " ", &rest)) words++;
    for (int size = SIZE; size > 0; size -= STEP) text = realloc(text, size);
    printf("%d %d %d %c\n", less, spaces, words, text[STEP - 1]);
    free(text);
}

// Native only: it maps memory.

// Expected:
// 131072 65536 65536 a
// exit status: 0
