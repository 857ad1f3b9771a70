/* Wide strings, and the classes of wide characters, which are those of ASCII.
   Defines: wcslen wcscpy wcsncpy wcscat wcsncat wmemcpy wmemmove wmemset wmemchr wmemcmp wcschr wcsrchr wcspbrk wcsstr
   wcstok wcscmp wcsncmp wcscoll wcsspn wcscspn wcsxfrm iswalnum iswalpha iswblank iswcntrl iswdigit iswgraph iswlower
   iswprint iswpunct iswspace iswupper iswxdigit iswctype wctype towlower towupper towctrans wctrans */
#include <ctype.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static size_t length_up_to(const wchar_t *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length]) length++;
    return length;
}

size_t wcslen(const wchar_t *text) { return length_up_to(text, -1); }
wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count) { return memcpy(to, from, count * sizeof *to); }
wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count) { return memmove(to, from, count * sizeof *to); }
wchar_t *wcscpy(wchar_t *to, const wchar_t *from) { return wmemcpy(to, from, wcslen(from) + 1); }
wchar_t *wcscat(wchar_t *to, const wchar_t *from) { return wcsncat(to, from, -1); }

wchar_t *wmemset(wchar_t *to, wchar_t character, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = character;
    return to;
}

wchar_t *wcsncpy(wchar_t *to, const wchar_t *from, size_t count) {
    size_t length = length_up_to(from, count);
    wmemset(to + length, 0, count - length);
    return wmemcpy(to, from, length);
}

wchar_t *wcsncat(wchar_t *to, const wchar_t *from, size_t most) {
    size_t length = length_up_to(from, most);
    wmemcpy(to + wcslen(to), from, length)[length] = 0;
    return to;
}

size_t wcsxfrm(wchar_t *to, const wchar_t *from, size_t room) {
    size_t length = wcslen(from);
    wmemcpy(to, from, length < room ? length + 1 : room);
    return length;
}

static int compare(const wchar_t *left, const wchar_t *right, size_t most, _Bool are_strings) {
    for (size_t i = 0; i < most; i++) {
        if (left[i] != right[i]) return left[i] < right[i] ? -1 : 1;
        if (are_strings && !left[i]) break;
    }
    return 0;
}

int wmemcmp(const wchar_t *left, const wchar_t *right, size_t count) { return compare(left, right, count, 0); }
int wcsncmp(const wchar_t *left, const wchar_t *right, size_t most) { return compare(left, right, most, 1); }
int wcscmp(const wchar_t *left, const wchar_t *right) { return compare(left, right, -1, 1); }
int wcscoll(const wchar_t *left, const wchar_t *right) { return compare(left, right, -1, 1); }

wchar_t *wmemchr(const wchar_t *text, wchar_t wanted, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text[i] == wanted) return (wchar_t *)text + i;
    return NULL;
}

wchar_t *wcschr(const wchar_t *text, wchar_t wanted) { return wmemchr(text, wanted, wcslen(text) + 1); }

wchar_t *wcsrchr(const wchar_t *text, wchar_t wanted) {
    for (size_t i = wcslen(text) + 1; i-- > 0;)
        if (text[i] == wanted) return (wchar_t *)text + i;
    return NULL;
}

static size_t span(const wchar_t *text, const wchar_t *set, _Bool is_inside) {
    size_t length = 0;
    while (text[length] && (wcschr(set, text[length]) != NULL) == is_inside) length++;
    return length;
}

size_t wcsspn(const wchar_t *text, const wchar_t *set) { return span(text, set, 1); }
size_t wcscspn(const wchar_t *text, const wchar_t *set) { return span(text, set, 0); }

wchar_t *wcspbrk(const wchar_t *text, const wchar_t *set) {
    text += wcscspn(text, set);
    return *text ? (wchar_t *)text : NULL;
}

wchar_t *wcsstr(const wchar_t *text, const wchar_t *wanted) {
    for (size_t length = wcslen(wanted); wcsncmp(text, wanted, length) != 0; text++)
        if (!*text) return NULL;
    return (wchar_t *)text;
}

wchar_t *wcstok(wchar_t *text, const wchar_t *separators, wchar_t **rest) {
    if (!text) text = *rest;
    text += wcsspn(text, separators);
    *rest = text + wcscspn(text, separators);
    if (**rest) *(*rest)++ = 0;
    return *text ? text : NULL;
}

#define CLASSES(X) X(alnum) X(alpha) X(blank) X(cntrl) X(digit) X(graph) X(lower) X(print) X(punct) X(space) X(upper) X(xdigit)
#define FUNCTION(name) int isw##name(wint_t character) { return is##name(character); }
#define ROW(name) {#name, isw##name},
CLASSES(FUNCTION)
static const struct { const char *name; int (*test)(wint_t); } classes[] = {CLASSES(ROW)};

wctype_t wctype(const char *name) {
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (strcmp(classes[i].name, name) == 0) return i + 1;
    return 0;
}

int iswctype(wint_t character, wctype_t class) { return class ? classes[class - 1].test(character) : 0; }
wint_t towlower(wint_t character) { return tolower(character); }
wint_t towupper(wint_t character) { return toupper(character); }
wctrans_t wctrans(const char *name) { return strcmp(name, "tolower") == 0 ? 1 : strcmp(name, "toupper") == 0 ? 2 : 0; }
wint_t towctrans(wint_t character, wctrans_t map) { return map == 1 ? towlower(character) : map ? towupper(character) : character; }
