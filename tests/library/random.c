/* Prints what the C library makes of random formats, numbers and strings. The VM's must agree with glibc. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static unsigned long state = 1;

static unsigned long bits(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 29;
}

static int below(int limit) { return (bits() >> 20) % limit; }
static char one_of(const char *set) { return set[below(strlen(set))]; }

static char *word(char *text, const char *alphabet, int longest) {
    int length = below(longest + 1);
    for (int i = 0; i < length; i++) text[i] = one_of(alphabet);
    text[length] = 0;
    return text;
}

static double number(void) {
    union { unsigned long bits; double number; } any = {bits()};
    if (below(3) == 0) return any.number;
    double near = below(2000001) - 1000000;
    return below(2) ? near / (1 << below(20)) : near / 1000;
}

static char *format(const char *flags, const char *length, const char *letters) {
    static char text[32];
    char *end = text + sprintf(text, "[%%%s", word((char[4]){0}, flags, 3));
    if (below(2)) end += sprintf(end, "%d", 1 + below(24));
    if (below(2)) end += sprintf(end, ".%d", below(24));
    sprintf(end, "%s%c]\n", length, one_of(letters));
    return text;
}

static void printing(void) {
    char text[16];
    const char *narrow[] = {"", "h", "hh"};
    int small = bits() >> below(64);
    long large = bits() >> below(64);
    double real = number();
    long double third = number() / 3.0L;
    word(text, "abc", 12);
    printf(format("-+ 0", narrow[below(3)], "di"), small);
    printf(format("-#0", "l", "uoxX"), large);
    printf(format("-+ #0", "", "aAeEfF"), real);
    printf(format("-+ 0", "", "gG"), real);
    printf(format("-+ 0", "L", "aefg"), third);
    printf(format("-", "", "s"), text);
}

static void reading(void) {
    char text[40], *end, name[40] = "";
    int base = below(3) ? below(35) + 2 : 0, first = 0, second = 0;
    errno = 0;
    long integer = strtol(word(text, below(2) ? "0123456789" : " +-0x1fz9", 24), &end, base);
    printf("%s %ld %td %d\n", text, integer, end - text, errno);
    if (below(2)) word(text, "0123456789012.e-+xp", 14);
    else sprintf(text, "%.*e", below(22), 1e-5 * fabs(number()));
    double real = strtod(text, &end);
    printf("%s %a %td %a %La\n", text, real, end - text, strtof(text, NULL), strtold(text, NULL));
    int count = sscanf(word(text, "0123 7,-ab", 16), "%d ,%3i %[a-b1]", &first, &second, name);
    printf("%s %d %d %d %s\n", text, count, first, second, name);
}

static int by_first(const void *left, const void *right) { return (*(char *)left | 32) - (*(char *)right | 32); }
static int sign(int order) { return (order > 0) - (order < 0); }

static void strings(void) {
    char one[16], other[8];
    word(one, "abAB,", 15);
    word(other, "abAB,", 3);
    char *found = strstr(one, other);
    printf("%d %d %zu %zu %td", sign(strcmp(one, other)), sign(strncasecmp(one, other, 2)), strspn(one, other), strcspn(one, other), found ? found - one : -1);
    qsort(one + strlen(one) / 2, strlen(one) - strlen(one) / 2, 1, by_first);
    for (char *token = strtok(one, other); token; token = strtok(NULL, other)) printf(" <%s>", token);
    int byte = below(257) - 1;
    printf(" %d %d %d %d %d\n", !isalpha(byte), !ispunct(byte), !isspace(byte), toupper(byte), rand());
}

static void mathematics(void) {
    double x = number(), y = number();
    int power = 0;
    if (isnan(x) || isnan(y) || y == 0) return;
    double fraction = frexp(x, &power);
    printf("%a %a %a %a %a %a %d ", floor(x), round(x), rint(x), fmod(x, y), nextafter(x, y), fraction, power);
    printf("%a %a %a %La\n", sqrt(fabs(x)), sqrtf(fabs(y)), ldexp(x, power % 900), sqrtl(fabs(y)));
    x = below(20000) / 1000.0 + 0.001;
    printf("%.12g %.12g %.12g %.12g %.12g\n", sin(x), exp(x), log(x), pow(x, 2.5), atan(x));
}

static void calendar(void) {
    char text[200];
    time_t time = (long)(bits() % 8000000000) - 2000000000;
    struct tm parts = *gmtime(&time);
    strftime(text, sizeof text, "%a %B %c %C %D %F %g %G %I %j %p %u %U %V %w %W %y", &parts);
    puts(text);
}

int main(int argc, char **argv) {
    state = atoi(argv[1]);
    srand(state);
    for (int round = 0; round < 400; round++) {
        printing();
        reading();
        strings();
        mathematics();
        calendar();
    }
}
