/* Formatted output (C17 7.21.6.1). The machine has checked the format against the arguments before it is followed here.
   Defines: printf fprintf sprintf snprintf dprintf vprintf vfprintf vsprintf vsnprintf */
#include <__vm.h>
#include <stdarg.h>

extern FILE *stdout;

/* Where the text goes: to a stream, or else to the first `room` bytes of `text`. */
struct sink {
    FILE *stream;
    char *text;
    size_t room, count;
    _Bool has_failed;
};

struct conversion {
    _Bool is_left, is_alternative, has_zeros;
    char sign, letter;
    /* In bytes: 1 for `hh`, up to 16 for `L`. */
    int size;
    long width, precision;
};

static void put(struct sink *sink, const char *text, size_t length) {
    if (length == 0) return;
    if (sink->stream) {
        sink->has_failed |= __put(sink->stream, text, length) != length;
    } else if (sink->count < sink->room) {
        size_t left = sink->room - sink->count;
        __vm_move(sink->text + sink->count, text, length < left ? length : left, 0);
    }
    sink->count += length;
}

static void pad(struct sink *sink, const char *sixteen, long count) {
    for (; count > 0; count -= 16) put(sink, sixteen, count < 16 ? count : 16);
}

#define SPACES "                "

/* A whole field: a prefix such as a sign, then zeros, then the text, with spaces on one side. */
static void field(struct sink *sink, struct conversion *c, const char *prefix, long zeros, const char *text, size_t length) {
    size_t prefix_length = __vm_length(prefix, -1);
    long spare = c->width - (long)(prefix_length + zeros + length);
    if (c->has_zeros && !c->is_left && spare > 0) {
        zeros += spare;
        spare = 0;
    }
    if (!c->is_left) pad(sink, SPACES, spare);
    put(sink, prefix, prefix_length);
    pad(sink, "0000000000000000", zeros);
    put(sink, text, length);
    if (c->is_left) pad(sink, SPACES, spare);
}

static void integer(struct sink *sink, struct conversion *c, unsigned long number, char sign) {
    char lower = c->letter | 32;
    unsigned base = lower == 'x' ? 16 : lower == 'o' ? 8 : lower == 'b' ? 2 : 10;
    const char *alphabet = c->letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    char digits[64], prefix[4] = {sign};
    long length = 0;
    for (unsigned long rest = number; rest; rest /= base) digits[63 - length++] = alphabet[rest % base];

    long least = c->precision < 0 ? 1 : c->precision;
    if (c->is_alternative && base == 8 && least <= length) least = length + 1;
    if (c->is_alternative && number && (base == 16 || base == 2)) {
        prefix[!!sign] = '0';
        prefix[!!sign + 1] = c->letter;
    }
    if (c->precision >= 0) c->has_zeros = 0;
    field(sink, c, prefix, least > length ? least - length : 0, digits + 64 - length, length);
}

static void floating(struct sink *sink, struct conversion *c, long double number) {
    char prefix[4] = {__builtin_signbit(number) ? '-' : c->sign};
    int flags = c->is_alternative | (c->size == 16) << 1;
    for (size_t room = 64;;) {
        char text[room];
        size_t length = __vm_format_float(text, room, number, c->letter, c->precision, flags);
        if (length > room) {
            room = length;
            continue;
        }
        if ((text[0] | 32) == 'i' || (text[0] | 32) == 'n') {
            c->has_zeros = 0;
        } else if ((c->letter | 32) == 'a') {
            char *end = prefix + !!prefix[0];
            end[0] = '0';
            end[1] = c->letter + 'x' - 'a';
        }
        field(sink, c, prefix, 0, text, length);
        return;
    }
}

/* Gives the number of bytes, and writes them if there is a sink. */
static long wide_text(struct sink *sink, const int *text, size_t count, size_t most_bytes) {
    size_t total = 0;
    for (size_t i = 0; i < count && total < most_bytes && (text[i] || count == 1); i++) {
        char bytes[4];
        if ((unsigned)text[i] > (__is_utf8 ? 0x10ffff : 0x7f)) return __checked(-84);
        int length = __encode(bytes, text[i]);
        if (total + length > most_bytes) break;
        if (sink) put(sink, bytes, length);
        total += length;
    }
    return total;
}

static void wide_field(struct sink *sink, struct conversion *c, const int *text, size_t count) {
    long length = wide_text(NULL, text, count, c->precision);
    sink->has_failed |= length < 0;
    if (length < 0) return;
    if (!c->is_left) pad(sink, SPACES, c->width - length);
    wide_text(sink, text, count, c->precision);
    if (c->is_left) pad(sink, SPACES, c->width - length);
}

static void string(struct sink *sink, struct conversion *c, const char *text) {
    c->has_zeros = 0;
    size_t length = __vm_length(text, c->precision), written = sink->count + length;
    if (sink->room) __vm_check_apart(sink->text, (written < sink->room ? written : sink->room) + 1, text, length + (c->precision < 0));
    field(sink, c, "", 0, text, length);
}

static void convert(struct sink *sink, struct conversion *c, va_list values) {
    int spare = c->size < 8 ? 64 - 8 * c->size : 0;
    switch (c->letter) {
    case 'd': case 'i': {
        long number = spare ? (long)((unsigned long)va_arg(values, int) << spare) >> spare : va_arg(values, long);
        return integer(sink, c, number < 0 ? -(unsigned long)number : number, number < 0 ? '-' : c->sign);
    }
    case 'u': case 'o': case 'x': case 'X': case 'b': case 'B':
        return integer(sink, c, spare ? va_arg(values, unsigned) & -1ul >> spare : va_arg(values, unsigned long), 0);
    case 'a': case 'A': case 'e': case 'E': case 'f': case 'F': case 'g': case 'G':
        return floating(sink, c, c->size == 16 ? va_arg(values, long double) : va_arg(values, double));
    case 'c': case 'C': {
        int character = va_arg(values, int);
        c->has_zeros = 0;
        c->precision = -1;
        if (c->size == 8 || c->letter == 'C') return wide_field(sink, c, &character, 1);
        return field(sink, c, "", 0, (char *)&character, 1);
    }
    case 's': case 'S':
        if (c->size == 8 || c->letter == 'S') return wide_field(sink, c, va_arg(values, int *), -1);
        return string(sink, c, va_arg(values, char *));
    case 'p': {
        unsigned long address = va_arg(values, unsigned long);
        c->letter = 'x';
        c->is_alternative = 1;
        if (address) return integer(sink, c, address, c->sign);
        c->precision = -1;
        return string(sink, c, "(nil)");
    }
    case 'n':
        return __vm_move(va_arg(values, void *), &sink->count, spare ? c->size : 8, 0);
    default:
        put(sink, "%", 1);
        if (c->letter != '%') put(sink, &c->letter, 1);
    }
}

static long read_number(const char **format) {
    long number = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        if (number <= __INT_MAX__) number = number * 10 + **format - '0';
    return number;
}

/* Obeys POSIX's `3$`, which chooses an argument by its number. */
static void read_position(const char **format, va_list values, va_list first) {
    const char *after = *format;
    long position = read_number(&after);
    if (position == 0 || *after != '$') return;
    *format = after + 1;
    va_copy(values, first);
    while (--position) va_arg(values, int);
}

static long read_amount(const char **format, va_list values, va_list first, _Bool has_position) {
    if (**format != '*') return read_number(format);
    ++*format;
    if (!has_position) return va_arg(values, int);
    va_list own;
    va_copy(own, first);
    read_position(format, own, first);
    return va_arg(own, int);
}

/* Reads what follows a percent sign, and gives what comes after that. */
static const char *read_conversion(const char *start, struct conversion *c, va_list values, va_list first) {
    const char *format = start;
    if (*format >= '1' && *format <= '9') read_position(&format, values, first);
    _Bool has_position = format != start;
    for (;; format++) {
        if (*format == '-') c->is_left = 1;
        else if (*format == '#') c->is_alternative = 1;
        else if (*format == '0') c->has_zeros = 1;
        else if (*format == '+') c->sign = '+';
        else if (*format == ' ') c->sign = c->sign ? c->sign : ' ';
        else if (*format != '\'') break;
    }
    c->width = read_amount(&format, values, first, has_position);
    if (c->width < 0) {
        c->is_left = 1;
        c->width = -c->width;
    }
    if (*format == '.') {
        format++;
        c->precision = read_amount(&format, values, first, has_position);
        if (c->precision < 0) c->precision = -1;
    }
    for (;; format++) {
        if (*format == 'h') c->size /= 2;
        else if (*format == 'L' || *format == 'q' || (*format == 'l' && c->size == 8)) c->size = 16;
        else if (*format == 'l' || *format == 'j' || *format == 'z' || *format == 't') c->size = 8;
        else break;
    }
    c->letter = *format;
    return *format ? format + 1 : format;
}

static int print(struct sink *sink, const char *format, va_list values) {
    __vm_check_format(format, values, 0);
    va_list first;
    va_copy(first, values);
    while (!sink->has_failed) {
        const char *end = format;
        while (*end && *end != '%') end++;
        put(sink, format, end - format);
        if (!*end) break;
        struct conversion c = {.size = 4, .precision = -1};
        format = read_conversion(end + 1, &c, values, first);
        if (c.width > __INT_MAX__ || c.precision > __INT_MAX__) return __checked(-75);
        convert(sink, &c, values);
    }
    if (sink->count > __INT_MAX__) return __checked(-75);
    return sink->has_failed ? -1 : sink->count;
}

int vfprintf(FILE *stream, const char *format, va_list values) {
    __vm_check_stream(stream);
    return print(&(struct sink){.stream = stream}, format, values);
}

int vsnprintf(char *text, size_t room, const char *format, va_list values) {
    struct sink sink = {.text = text, .room = room ? room - 1 : 0};
    int result = print(&sink, format, values);
    if (room) text[sink.count < room ? sink.count : room - 1] = 0;
    return result;
}

int vprintf(const char *format, va_list values) { return vfprintf(stdout, format, values); }
int vsprintf(char *text, const char *format, va_list values) { return vsnprintf(text, -1, format, values); }

#define WITH_VALUES(call) { va_list values; va_start(values, format); return call; }
int printf(const char *format, ...) WITH_VALUES(vfprintf(stdout, format, values))
int fprintf(FILE *stream, const char *format, ...) WITH_VALUES(vfprintf(stream, format, values))
int sprintf(char *text, const char *format, ...) WITH_VALUES(vsnprintf(text, -1, format, values))
int snprintf(char *text, size_t room, const char *format, ...) WITH_VALUES(vsnprintf(text, room, format, values))
int dprintf(int file, const char *format, ...)
    WITH_VALUES(vfprintf(&(FILE){file, .can_write = 1, .is_standard = 1}, format, values))
