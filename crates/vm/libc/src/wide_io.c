/* Wide input, output and conversions. Each turns its text into bytes, and calls the narrow function.
   Defines: fputwc putwc putwchar fputws fgetwc getwc getwchar ungetwc fgetws fwide wprintf fwprintf swprintf vwprintf
   vfwprintf vswprintf wscanf fwscanf swscanf vwscanf vfwscanf vswscanf wcstod wcstof wcstold wcstol wcstoll wcstoul
   wcstoull wcstoimax wcstoumax wcsftime */
#define _GNU_SOURCE
#include <__vm.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

int fwide(FILE *stream, int mode) {
    __vm_check_stream(stream);
    if (!stream->orientation) stream->orientation = (mode > 0) - (mode < 0);
    return stream->orientation;
}

/* A character that the locale lacks becomes a question mark. */
static int encode(char *bytes, wchar_t character) { return __encode(bytes, __is_utf8 || character < 0x80 ? character : '?'); }

wint_t fputwc(wchar_t character, FILE *stream) {
    char bytes[4];
    return fwide(stream, 1) > 0 && __put(stream, bytes, encode(bytes, character)) ? character : WEOF;
}

int fputws(const wchar_t *text, FILE *stream) {
    while (*text)
        if (fputwc(*text++, stream) == WEOF) return EOF;
    return 1;
}

wint_t fgetwc(FILE *stream) {
    mbstate_t state = {0};
    fwide(stream, 1);
    for (int byte; (byte = fgetc(stream)) != EOF;) {
        wchar_t character;
        int used = mbrtowc(&character, &(char){byte}, 1, &state);
        if (used != -2) return used < 0 ? WEOF : character;
    }
    return WEOF;
}

wint_t ungetwc(wint_t character, FILE *stream) {
    char bytes[4];
    if (character == WEOF) return WEOF;
    for (int i = encode(bytes, character); i-- > 0;) ungetc((unsigned char)bytes[i], stream);
    return character;
}

wchar_t *fgetws(wchar_t *line, int room, FILE *stream) {
    int length = 0;
    for (wint_t next = 0; next != '\n' && length < room - 1 && (next = fgetwc(stream)) != WEOF;) line[length++] = next;
    if (length == 0 && room != 1) return NULL;
    line[length] = 0;
    return line;
}

wint_t putwc(wchar_t character, FILE *stream) { return fputwc(character, stream); }
wint_t putwchar(wchar_t character) { return fputwc(character, stdout); }
wint_t getwc(FILE *stream) { return fgetwc(stream); }
wint_t getwchar(void) { return fgetwc(stdin); }

static char *narrow(char *bytes, const wchar_t *text) {
    char *end = bytes;
    while (*text) end += encode(end, *text++);
    *end = 0;
    return bytes;
}

/* A copy in bytes, which lasts until the function returns. */
#define NARROW(text) narrow(__builtin_alloca(4 * wcslen(text) + 1), text)

/* Gives a new string, or NULL. */
static wchar_t *format_wide(const wchar_t *format, va_list values) {
    _Bool was_utf8 = __is_utf8;
    __is_utf8 = 1;
    char *bytes;
    wchar_t *text = NULL;
    int length = vasprintf(&bytes, NARROW(format), values);
    if (length >= 0) {
        text = calloc(length + 1, sizeof *text);
        if (text) mbstowcs(text, bytes, length);
        free(bytes);
    }
    __is_utf8 = was_utf8;
    return text;
}

int vfwprintf(FILE *stream, const wchar_t *format, va_list values) {
    wchar_t *text = format_wide(format, values);
    int result = text && fputws(text, stream) != EOF ? wcslen(text) : -1;
    free(text);
    return result;
}

int vswprintf(wchar_t *buffer, size_t room, const wchar_t *format, va_list values) {
    wchar_t *text = format_wide(format, values);
    int result = text && wcslen(text) < room ? wcslen(text) : -1;
    if (text && room) *buffer = 0, wcsncat(buffer, text, room - 1);
    free(text);
    return result;
}

int vwprintf(const wchar_t *format, va_list values) { return vfwprintf(stdout, format, values); }
int vfwscanf(FILE *stream, const wchar_t *format, va_list values) { return fwide(stream, 1), vfscanf(stream, NARROW(format), values); }
int vwscanf(const wchar_t *format, va_list values) { return vfwscanf(stdin, format, values); }
int vswscanf(const wchar_t *text, const wchar_t *format, va_list values) { return vsscanf(NARROW(text), NARROW(format), values); }

#define WITH_VALUES(call) { va_list values; va_start(values, format); return call; }
int wprintf(const wchar_t *format, ...) WITH_VALUES(vwprintf(format, values))
int fwprintf(FILE *stream, const wchar_t *format, ...) WITH_VALUES(vfwprintf(stream, format, values))
int swprintf(wchar_t *buffer, size_t room, const wchar_t *format, ...) WITH_VALUES(vswprintf(buffer, room, format, values))
int wscanf(const wchar_t *format, ...) WITH_VALUES(vwscanf(format, values))
int fwscanf(FILE *stream, const wchar_t *format, ...) WITH_VALUES(vfwscanf(stream, format, values))
int swscanf(const wchar_t *text, const wchar_t *format, ...) WITH_VALUES(vswscanf(text, format, values))

/* A number is all ASCII, so it ends after as many characters as bytes. */
#define CONVERT(T, call) { \
        char *bytes = NARROW(text), *after = bytes; \
        T result = call; \
        if (end) *end = (wchar_t *)text + (after - bytes); \
        return result; \
    }
#define FLOATING(T, name, same) T name(const wchar_t *text, wchar_t **end) CONVERT(T, same(bytes, &after))
#define INTEGER(T, name, same) T name(const wchar_t *text, wchar_t **end, int base) CONVERT(T, same(bytes, &after, base))
FLOATING(float, wcstof, strtof)
FLOATING(double, wcstod, strtod)
FLOATING(long double, wcstold, strtold)
INTEGER(long, wcstol, strtol)
INTEGER(long long, wcstoll, strtoll)
INTEGER(long, wcstoimax, strtol)
INTEGER(unsigned long, wcstoul, strtoul)
INTEGER(unsigned long long, wcstoull, strtoull)
INTEGER(unsigned long, wcstoumax, strtoul)

size_t wcsftime(wchar_t *text, size_t room, const wchar_t *format, const struct tm *t) {
    char bytes[4 * room + 1];
    if (strftime(bytes, sizeof bytes, NARROW(format), t) == 0) return 0;
    size_t length = mbstowcs(text, bytes, room);
    return length < room ? length : 0;
}
