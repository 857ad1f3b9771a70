/* Text to numbers (C17 7.22.1).
   Defines: strtol strtoll strtoul strtoull strtoimax strtoumax strtod strtof strtold atoi atol atoll atof */
#include <__vm.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <strings.h>

static int digit_value(char byte) {
    if (byte >= '0' && byte <= '9') return byte - '0';
    return (byte | 32) >= 'a' && (byte | 32) <= 'z' ? (byte | 32) - 'a' + 10 : 36;
}

static const char *after_spaces(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    return text;
}

static _Bool has_hex_prefix(const char *text) { return text[0] == '0' && (text[1] | 32) == 'x'; }

static unsigned long integer(const char *text, char **end, int base, _Bool is_signed) {
    if (base < 0 || base == 1 || base > 36) return errno = EINVAL, 0;
    const char *next = after_spaces(text);
    _Bool is_negative = *next == '-';
    if (*next == '-' || *next == '+') next++;
    if ((base == 0 || base == 16) && has_hex_prefix(next) && digit_value(next[2]) < 16) base = 16, next += 2;
    if (base == 0) base = *next == '0' ? 8 : 10;

    const char *first = next;
    unsigned long most = is_signed ? (unsigned long)LONG_MAX + is_negative : ULONG_MAX, number = 0;
    _Bool overflows = 0;
    for (int digit; (digit = digit_value(*next)) < base; next++) {
        overflows |= number > (most - digit) / base;
        number = number * base + digit;
    }
    if (end) *end = (char *)(next == first ? text : next);
    if (overflows) return errno = ERANGE, most;
    return is_negative ? -number : number;
}

long strtol(const char *text, char **end, int base) { return integer(text, end, base, 1); }
long long strtoll(const char *text, char **end, int base) { return integer(text, end, base, 1); }
long strtoimax(const char *text, char **end, int base) { return integer(text, end, base, 1); }
unsigned long strtoul(const char *text, char **end, int base) { return integer(text, end, base, 0); }
unsigned long long strtoull(const char *text, char **end, int base) { return integer(text, end, base, 0); }
unsigned long strtoumax(const char *text, char **end, int base) { return integer(text, end, base, 0); }
int atoi(const char *text) { return integer(text, NULL, 10, 1); }
long atol(const char *text) { return integer(text, NULL, 10, 1); }
long long atoll(const char *text) { return integer(text, NULL, 10, 1); }

static const char *after_digits(const char *text, int base) {
    while (digit_value(*text) < base) text++;
    return text;
}

/* The end of the number at `text`, which has no sign or prefix. That is `text` if there is none. */
static const char *after_number(const char *text, int base) {
    const char *end = after_digits(text, base);
    if (*end == '.' && (end > text || digit_value(end[1]) < base)) end = after_digits(end + 1, base);
    if (end == text || (*end | 32) != (base == 16 ? 'p' : 'e')) return end;
    const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
    return digit_value(*exponent) < 10 ? after_digits(exponent, 10) : end;
}

static void *floating(const char *text, char **end, void *result, size_t size) {
    const char *start = after_spaces(text), *body = start + (*start == '+' || *start == '-');
    const char *last = after_number(body, 10), *after = NULL;
    if (has_hex_prefix(body) && after_number(body + 2, 16) > body + 2) {
        last = after_number(body + 2, 16);
    } else if (strncasecmp(body, "inf", 3) == 0) {
        last = body + 3;
        if (strncasecmp(last, "inity", 5) == 0) after = last + 5;
    } else if (strncasecmp(body, "nan", 3) == 0) {
        last = body + 3;
        const char *inside = last + 1;
        while (*last == '(' && (digit_value(*inside) < 36 || *inside == '_')) inside++;
        if (*last == '(' && *inside == ')') after = inside + 1;
    }
    if (last > body && __vm_parse_float(start, last - start, result, size)) errno = ERANGE;
    if (end) *end = (char *)(after ? after : last > body ? last : text);
    return result;
}

float strtof(const char *text, char **end) { return *(float *)floating(text, end, &(float){0}, 4); }
double strtod(const char *text, char **end) { return *(double *)floating(text, end, &(double){0}, 8); }
long double strtold(const char *text, char **end) { return *(long double *)floating(text, end, &(long double){0}, 16); }
double atof(const char *text) { return strtod(text, NULL); }
