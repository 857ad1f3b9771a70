/* The two locales, "C" and "C.UTF-8", which differ only in their multibyte characters.
   Defines: setlocale localeconv __mb_cur_max mbsinit mbrtowc mbrlen wcrtomb mbsrtowcs wcsrtombs mblen mbtowc wctomb
   mbstowcs wcstombs btowc wctob mbrtoc16 c16rtomb mbrtoc32 c32rtomb */
#include <__vm.h>
#include <errno.h>
#include <locale.h>
#include <uchar.h>

static _Bool is(const char *name, const char *other) { return __vm_compare(name, other, -1, 1) == 0; }

char *setlocale(int category, const char *name) {
    if (name) {
        _Bool is_utf8 = is(name, "") || is(name, "C.UTF-8") || is(name, "C.utf8");
        if (!is_utf8 && !is(name, "C") && !is(name, "POSIX")) return NULL;
        if (category == LC_ALL || category == LC_CTYPE) __is_utf8 = is_utf8;
    }
    return __is_utf8 ? "C.UTF-8" : "C";
}

struct lconv *localeconv(void) {
    static struct lconv conventions = {".", "", "", "", "", "", "", "", "", "",
                                       127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127, 127};
    return &conventions;
}

size_t __mb_cur_max(void) { return __is_utf8 ? 6 : 1; }
int mbsinit(const mbstate_t *state) { return !state || (!state->__missing && !state->__half); }
wint_t btowc(int byte) { return byte >= 0 && byte < 0x80 ? byte : WEOF; }
int wctob(wint_t character) { return character < 0x80 ? (int)character : EOF; }

static size_t invalid(mbstate_t *state) {
    if (state) *state = (mbstate_t){0};
    return __checked(-EILSEQ);
}

static _Bool is_valid(unsigned character) {
    return character < 0x80 || (__is_utf8 && character <= 0x10ffff && character >> 11 != 0xd800 >> 11);
}

static mbstate_t hidden;

size_t mbrtowc(wchar_t *result, const char *bytes, size_t size, mbstate_t *state) {
    if (!state) state = &hidden;
    if (!bytes) return mbrtowc(NULL, "", 1, state);
    for (size_t used = 1; used <= size; used++) {
        unsigned char byte = bytes[used - 1];
        if (state->__missing) {
            if (byte >> 6 != 2) return invalid(state);
            state->__value = state->__value << 6 | (byte & 0x3f);
        } else {
            if (byte >= 0x80 && (!__is_utf8 || byte < 0xc2 || byte > 0xf4)) return invalid(state);
            state->__missing = state->__length = byte < 0x80 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
            state->__value = byte < 0x80 ? byte : byte & 0x7f >> state->__length;
        }
        if (--state->__missing) continue;
        char shortest[4];
        if (!is_valid(state->__value) || __encode(shortest, state->__value) != state->__length) return invalid(state);
        if (result) *result = state->__value;
        return state->__value ? used : 0;
    }
    return -2;
}

size_t wcrtomb(char *bytes, wchar_t character, mbstate_t *state) {
    if (!bytes) return 1;
    return is_valid(character) ? __encode(bytes, character) : invalid(state);
}

size_t mbsrtowcs(wchar_t *result, const char **text, size_t room, mbstate_t *state) {
    const char *next = *text;
    size_t count = 0;
    for (; !result || count < room; count++) {
        size_t used = mbrtowc(result ? result + count : NULL, next, 4, state);
        if (used == (size_t)-1) count = -1;
        if (used == 0) next = NULL;
        if (used == 0 || used == (size_t)-1) break;
        next += used;
    }
    if (result) *text = next;
    return count;
}

size_t wcsrtombs(char *result, const wchar_t **text, size_t room, mbstate_t *state) {
    size_t count = 0;
    for (const wchar_t *next = *text; !result || count < room; next++) {
        char bytes[4];
        size_t size = wcrtomb(bytes, *next, state);
        if (size == (size_t)-1) return -1;
        if (result && count + size > room) break;
        if (result) __vm_move(result + count, bytes, size, 0), *text = *next ? next + 1 : NULL;
        if (!*next) break;
        count += size;
    }
    return count;
}

int mbtowc(wchar_t *result, const char *bytes, size_t size) {
    int used = mbrtowc(result, bytes, size, &(mbstate_t){0});
    return used < 0 ? -1 : used;
}

int mblen(const char *bytes, size_t size) { return mbtowc(NULL, bytes, size); }
int wctomb(char *bytes, wchar_t character) { return bytes ? wcrtomb(bytes, character, NULL) : 0; }
size_t mbrlen(const char *bytes, size_t size, mbstate_t *state) { return mbrtowc(NULL, bytes, size, state); }
size_t mbstowcs(wchar_t *result, const char *text, size_t room) { return mbsrtowcs(result, &text, room, &(mbstate_t){0}); }
size_t wcstombs(char *result, const wchar_t *text, size_t room) { return wcsrtombs(result, &text, room, NULL); }
size_t c32rtomb(char *bytes, char32_t character, mbstate_t *state) { return wcrtomb(bytes, character, state); }
size_t mbrtoc32(char32_t *result, const char *bytes, size_t size, mbstate_t *state) { return mbrtowc((wchar_t *)result, bytes, size, state); }

/* A character above 0xffff is two halves in UTF-16. The state holds the one that waits. */
size_t mbrtoc16(char16_t *result, const char *bytes, size_t size, mbstate_t *state) {
    if (!state) state = &hidden;
    wchar_t character = state->__half;
    state->__half = 0;
    size_t used = character ? -3 : mbrtowc(&character, bytes, size, state);
    if (used == (size_t)-1 || used == (size_t)-2) return used;
    if (character > 0xffff) {
        state->__half = 0xdc00 | (character & 0x3ff);
        character = 0xd7c0 + (character >> 10);
    }
    if (result) *result = character;
    return used;
}

size_t c16rtomb(char *bytes, char16_t half, mbstate_t *state) {
    if (!state) state = &hidden;
    wchar_t first = state->__half;
    state->__half = !first && half >> 10 == 0xd800 >> 10 ? half : 0;
    if (state->__half) return 0;
    if (first && half >> 10 != 0xdc00 >> 10) return invalid(state);
    return wcrtomb(bytes, first ? (first - 0xd7c0) << 10 | (half & 0x3ff) : half, state);
}
