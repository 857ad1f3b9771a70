/* Formatted input (C17 7.21.6.2). A number is collected a byte at a time, and then converted as `strtol` or `strtod` would.
   Defines: scanf fscanf sscanf vscanf vfscanf vsscanf */
#include <__vm.h>
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* Where the bytes come from: a stream, or else a string. */
struct source {
    FILE *stream;
    const char *text;
    size_t count;
    /* How many more bytes the current field may take. */
    size_t width;
    /* The bytes of the current field, with a zero after them. */
    char *field;
    size_t length, room;
};

static int peek(struct source *source) {
    if (source->stream) return ungetc(fgetc(source->stream), source->stream);
    return source->text[source->count] ? (unsigned char)source->text[source->count] : EOF;
}

static void skip(struct source *source) {
    if (source->stream) fgetc(source->stream);
    source->count++;
}

static void skip_spaces(struct source *source) {
    while (isspace(peek(source))) skip(source);
}

/* Adds the next byte to the field. */
static _Bool take(struct source *source) {
    if (source->length + 2 > source->room) source->field = __vm_reallocate(source->field, source->room = 2 * source->room + 64);
    source->field[source->length++] = peek(source);
    source->field[source->length] = 0;
    source->width--;
    skip(source);
    return 1;
}

/* The same, if it is one of these, in either case. */
static _Bool accept(struct source *source, const char *set) {
    if (source->width == 0) return 0;
    int byte = peek(source);
    return byte > 0 && strchr(set, tolower(byte)) && take(source);
}

static _Bool accept_word(struct source *source, const char *word) {
    for (; *word; word++)
        if (!accept(source, (char[]){*word, 0})) return 0;
    return 1;
}

static _Bool accept_digits(struct source *source, int base) {
    size_t before = source->length;
    while (accept(source, "fedcba9876543210" + 16 - base)) continue;
    return source->length > before;
}

static _Bool integer(struct source *source, char letter, void *result, int size) {
    int base = letter == 'i' ? 0 : letter == 'o' ? 8 : letter == 'd' || letter == 'u' ? 10 : 16;
    accept(source, "+-");
    _Bool has_zero = accept(source, "0");
    if (has_zero && base % 16 == 0 && accept(source, "x")) base = 16;
    if (base == 0) base = has_zero ? 8 : 10;
    if (!accept_digits(source, base) && !has_zero) return 0;
    long number = letter == 'd' || letter == 'i' ? strtol(source->field, NULL, base) : strtoul(source->field, NULL, base);
    if (result) __vm_move(result, &number, size < 8 ? size : 8, 0);
    return 1;
}

static _Bool collect_float(struct source *source) {
    accept(source, "+-");
    if (accept(source, "n")) return accept_word(source, "an");
    if (accept(source, "i")) return accept_word(source, "nf") && (!accept(source, "i") || accept_word(source, "nity"));
    _Bool has_digits = accept(source, "0");
    int base = has_digits && accept(source, "x") ? 16 : 10;
    if (base == 16) has_digits = 0;
    has_digits |= accept_digits(source, base);
    if (accept(source, ".")) has_digits |= accept_digits(source, base);
    if (has_digits && accept(source, base == 16 ? "p" : "e")) {
        accept(source, "+-");
        accept_digits(source, 10);
    }
    return has_digits;
}

static _Bool floating(struct source *source, void *result, int size) {
    if (!collect_float(source)) return 0;
    if (result && size == 16) *(long double *)result = strtold(source->field, NULL);
    else if (result && size == 8) *(double *)result = strtod(source->field, NULL);
    else if (result) *(float *)result = strtof(source->field, NULL);
    return 1;
}

/* Reads what follows `%[`, and gives the place of the closing bracket. */
static const char *read_set(const char *format, _Bool is_member[256]) {
    _Bool is_inverted = *format == '^';
    const unsigned char *first = (const unsigned char *)format + is_inverted, *next = first;
    memset(is_member, is_inverted, 256);
    for (; *next && (*next != ']' || next == first); next++) {
        if (*next == '-' && next != first && next[1] && next[1] != ']' && next[-1] <= next[1])
            memset(is_member + next[-1], !is_inverted, next[1] - next[-1] + 1);
        else
            is_member[*next] = !is_inverted;
    }
    return (const char *)next - !*next;
}

/* For `%c`, `%s` and `%[`. */
static _Bool text(struct source *source, char letter, const _Bool *is_member, void *result, _Bool is_wide, _Bool allocates) {
    while (source->width > 0) {
        int byte = peek(source);
        if (byte == EOF || (letter == 's' && isspace(byte)) || (letter == '[' && !is_member[byte])) break;
        take(source);
    }
    if (source->length == 0) return 0;
    size_t size = source->length + (letter != 'c');
    if (result && allocates) result = *(void **)result = malloc(is_wide ? size * sizeof(wchar_t) : size);
    if (result && is_wide) mbstowcs(result, source->field, mbstowcs(NULL, source->field, 0) + (letter != 'c'));
    else if (result) __vm_move(result, source->field, size, 0);
    return 1;
}

static int follow(struct source *source, const char *format, va_list values) {
    int stored = 0;
    for (; *format; format++) {
        if (isspace((unsigned char)*format)) {
            skip_spaces(source);
            continue;
        }
        if (*format != '%' || format[1] == '%') {
            if (*format == '%') format++, skip_spaces(source);
            int byte = peek(source);
            if (byte != (unsigned char)*format) return byte == EOF && !stored ? EOF : stored;
            skip(source);
            continue;
        }

        _Bool is_skipped = *++format == '*', is_member[256];
        format += is_skipped;
        size_t width = isdigit((unsigned char)*format) ? strtoul(format, (char **)&format, 10) : 0;
        _Bool allocates = *format == 'm';
        int size = 4;
        for (format += allocates; *format && strchr("hlLqjzt", *format); format++)
            size = *format == 'h' ? size / 2 : *format == 'L' || *format == 'q' || size == 8 ? 16 : 8;
        char letter = *format;
        if (!letter) break;
        if (letter == '[') format = read_set(format + 1, is_member);
        void *result = is_skipped ? NULL : va_arg(values, void *);
        if (letter == 'n') {
            if (result) __vm_move(result, &source->count, size < 8 ? size : 8, 0);
            continue;
        }

        if (letter != 'c' && letter != '[') skip_spaces(source);
        if (peek(source) == EOF) return stored ? stored : EOF;
        source->length = 0;
        source->width = width ? width : letter == 'c' ? 1 : -1;
        _Bool matches;
        if (strchr("cs[", letter)) matches = text(source, letter, is_member, result, size == 8, allocates);
        else if (strchr("aefg", tolower(letter))) matches = floating(source, result, size);
        else matches = integer(source, letter, result, letter == 'p' ? 8 : size);
        if (!matches) break;
        stored += !is_skipped;
    }
    return stored;
}

static int scan(struct source *source, const char *format, va_list values) {
    __vm_check_format(format, values, 1);
    int result = follow(source, format, values);
    __vm_free(source->field);
    return result;
}

int vfscanf(FILE *stream, const char *format, va_list values) {
    __vm_check_stream(stream);
    return scan(&(struct source){.stream = stream}, format, values);
}

int vsscanf(const char *text, const char *format, va_list values) { return scan(&(struct source){.text = text}, format, values); }
int vscanf(const char *format, va_list values) { return vfscanf(stdin, format, values); }

#define WITH_VALUES(call) { va_list values; va_start(values, format); return call; }
int scanf(const char *format, ...) WITH_VALUES(vfscanf(stdin, format, values))
int fscanf(FILE *stream, const char *format, ...) WITH_VALUES(vfscanf(stream, format, values))
int sscanf(const char *text, const char *format, ...) WITH_VALUES(vsscanf(text, format, values))
