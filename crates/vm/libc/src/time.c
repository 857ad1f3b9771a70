/* Clocks and the calendar. Local time is UTC.
   Defines: clock time difftime timespec_get clock_gettime gettimeofday nanosleep mktime gmtime gmtime_r localtime
   localtime_r asctime ctime strftime */
#include <__vm.h>
#include <errno.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>

enum { BILLION = 1000000000, DAY = 86400 };

clock_t clock(void) { return __vm_clock(CLOCK_PROCESS_CPUTIME_ID) / 1000; }
double difftime(time_t end, time_t start) { return (long double)end - start; }

time_t time(time_t *result) {
    time_t now = __vm_clock(CLOCK_REALTIME) / BILLION;
    if (result) *result = now;
    return now;
}

int clock_gettime(clockid_t clock, struct timespec *result) {
    if (clock < 0 || clock > CLOCK_THREAD_CPUTIME_ID) return __checked(-EINVAL);
    unsigned long now = __vm_clock(clock);
    *result = (struct timespec){now / BILLION, now % BILLION};
    return 0;
}

int timespec_get(struct timespec *result, int base) { return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, result) == 0; }

int gettimeofday(struct timeval *result, void *zone) {
    unsigned long now = __vm_clock(CLOCK_REALTIME);
    if (result) *result = (struct timeval){now / BILLION, now % BILLION / 1000};
    return 0;
}

int nanosleep(const struct timespec *wanted, struct timespec *left) {
    if (wanted->tv_sec < 0 || wanted->tv_nsec < 0 || wanted->tv_nsec >= BILLION) return __checked(-EINVAL);
    __vm_sleep(wanted->tv_sec * (unsigned long)BILLION + wanted->tv_nsec);
    return 0;
}

static long floor_div(long a, long b) { return a / b - (a % b < 0); }
static long floor_mod(long a, long b) { return a - floor_div(a, b) * b; }

/* The days from 1970 to the start of a month. Years are counted from March, so that a leap day comes last. */
static long days_to(long year, long month) {
    year += floor_div(month - 2, 12);
    month = floor_mod(month - 2, 12);
    return 365 * year + floor_div(year, 4) - floor_div(year, 100) + floor_div(year, 400) + (153 * month + 2) / 5 - 719468;
}

struct tm *gmtime_r(const time_t *time, struct tm *result) {
    long days = floor_div(*time, DAY), seconds = *time % DAY + (*time % DAY < 0) * DAY;
    long year = 1971 + floor_div(days * 400, 146097);
    while (days_to(year, 0) > days) year--;
    if (year - 1900 != (int)(year - 1900)) return errno = EOVERFLOW, NULL;
    int month = 11;
    while (days_to(year, month) > days) month--;
    *result = (struct tm){seconds % 60, seconds / 60 % 60, seconds / 3600, days - days_to(year, month) + 1, month, year - 1900,
                          floor_mod(days + 4, 7), days - days_to(year, 0), .tm_zone = "GMT"};
    return result;
}

struct tm *localtime_r(const time_t *time, struct tm *result) {
    if (!gmtime_r(time, result)) return NULL;
    result->tm_zone = "UTC";
    return result;
}

static struct tm shared;
struct tm *gmtime(const time_t *time) { return gmtime_r(time, &shared); }
struct tm *localtime(const time_t *time) { return localtime_r(time, &shared); }

static time_t seconds_to(const struct tm *t) {
    return (days_to(t->tm_year + 1900l, t->tm_mon) + t->tm_mday - 1) * DAY + t->tm_hour * 3600l + t->tm_min * 60l + t->tm_sec;
}

time_t mktime(struct tm *t) {
    time_t time = seconds_to(t);
    return localtime_r(&time, t) ? time : -1;
}

char *asctime(const struct tm *t) {
    static char text[64];
    strftime(text, sizeof text, "%c\n", t);
    return text;
}

char *ctime(const time_t *time) { return localtime(time) ? asctime(&shared) : NULL; }

static const char *const days[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
static const char *const months[] = {"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"};

/* In ISO 8601, a week belongs to the year that has its Thursday. */
static struct tm thursday(const struct tm *t) {
    time_t time = (days_to(t->tm_year + 1900l, 0) + t->tm_yday + 3 - (t->tm_wday + 6) % 7) * DAY;
    struct tm result = {0};
    gmtime_r(&time, &result);
    return result;
}

enum { LONGEST = 128 };

static int convert(char *out, char letter, _Bool is_padded, const struct tm *t) {
#define NUMBER(digits, value) sprintf(out, "%0*ld", is_padded ? digits : 1, (long)(value))
#define SPACED(value) sprintf(out, "%*d", is_padded ? 2 : 1, value)
#define NAME(names, count, index) sprintf(out, "%.*s", letter >= 'a' ? 3 : 9, (unsigned)index < count ? names[index] : "?")
#define SAME_AS(format) strftime(out, LONGEST, format, t)
    switch (letter) {
    case 'a': case 'A': return NAME(days, 7, t->tm_wday);
    case 'b': case 'B': case 'h': return NAME(months, 12, t->tm_mon);
    case 'c': return SAME_AS("%a %b %e %T %Y");
    case 'C': return NUMBER(1, floor_div(t->tm_year + 1900l, 100));
    case 'd': return NUMBER(2, t->tm_mday);
    case 'D': case 'x': return SAME_AS("%m/%d/%y");
    case 'e': return SPACED(t->tm_mday);
    case 'F': return SAME_AS("%Y-%m-%d");
    case 'g': return NUMBER(2, floor_mod(thursday(t).tm_year, 100));
    case 'G': return NUMBER(1, thursday(t).tm_year + 1900l);
    case 'H': return NUMBER(2, t->tm_hour);
    case 'I': return NUMBER(2, (t->tm_hour + 11) % 12 + 1);
    case 'j': return NUMBER(3, t->tm_yday + 1);
    case 'k': return SPACED(t->tm_hour);
    case 'l': return SPACED((t->tm_hour + 11) % 12 + 1);
    case 'm': return NUMBER(2, t->tm_mon + 1);
    case 'M': return NUMBER(2, t->tm_min);
    case 'n': return sprintf(out, "\n");
    case 'p': return sprintf(out, t->tm_hour < 12 ? "AM" : "PM");
    case 'r': return SAME_AS("%I:%M:%S %p");
    case 'R': return SAME_AS("%H:%M");
    case 's': return NUMBER(1, seconds_to(t));
    case 'S': return NUMBER(2, t->tm_sec);
    case 't': return sprintf(out, "\t");
    case 'T': case 'X': return SAME_AS("%H:%M:%S");
    case 'u': return NUMBER(1, (t->tm_wday + 6) % 7 + 1);
    case 'U': return NUMBER(2, (t->tm_yday + 7 - t->tm_wday) / 7);
    case 'V': return NUMBER(2, thursday(t).tm_yday / 7 + 1);
    case 'w': return NUMBER(1, t->tm_wday);
    case 'W': return NUMBER(2, (t->tm_yday + 7 - (t->tm_wday + 6) % 7) / 7);
    case 'y': return NUMBER(2, floor_mod(t->tm_year, 100));
    case 'Y': return NUMBER(1, t->tm_year + 1900l);
    case 'z': return sprintf(out, "+0000");
    case 'Z': return sprintf(out, "%.9s", t->tm_zone ? t->tm_zone : "UTC");
    case '%': return sprintf(out, "%%");
    default: return sprintf(out, "%%%c", letter);
    }
}

size_t strftime(char *text, size_t room, const char *format, const struct tm *t) {
    size_t length = 0;
    for (; *format; format++) {
        char piece[LONGEST];
        size_t size = 1;
        piece[0] = *format;
        if (*format == '%' && format[1]) {
            _Bool is_padded = format[1] != '-' || !format[2];
            format += 1 + !is_padded;
            if ((*format == 'E' || *format == 'O') && format[1]) format++;
            size = convert(piece, *format, is_padded, t);
        }
        if (length + size >= room) return 0;
        __vm_move(text + length, piece, size, 0);
        length += size;
    }
    if (room) text[length] = 0;
    return length;
}
