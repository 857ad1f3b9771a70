// flags: -Wall -Wextra -Wno-unused-parameter -Werror=return-type
#include <libintl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct flags { int small : 3; unsigned tiny : 2; };

void chosen(int n) { printf(n ? "%d" : "%s", n); }
void translated(int n) { printf(gettext("%s"), n); }
void both_short(int n) { printf(ngettext("one", "many", n), n); }
void no_such(char *text, struct tm *now) { strftime(text, 9, "%Q", now); }
void unended(void) { execl("/bin/ls", "ls", "-l"); execlp("ls", "ls", 0); }
int flipped(unsigned char a, unsigned char b) { return ~a == b; }
void too_large(struct flags *f) { f->tiny = 9; f->small = 9; }
int nothing(void) { return; }

// These are right.
void plural(int n) { printf(n == 1 ? "one" : "%d", n); printf(ngettext("one", "%d", n), n); }
void never(int n) { printf(sizeof n > 1 ? "%d" : "%s", n); }
void modified(char *text, struct tm *now) { strftime(text, 99, "%-d %_5m %Ey %%Q", now); }
void ended(char **names) { execl("/bin/ls", "ls", NULL); execle("/bin/ls", "ls", (char *)0, names); }
int cut(unsigned char a, unsigned char b) { return (unsigned char)~a == b || (~a & 255) == b; }
void either_sign(struct flags *f) { f->small = 7; f->tiny = -1; f->tiny = 3; }
#pragma GCC diagnostic ignored "-Wreturn-type"
void something(void) { return 1; }

// Expected:
// warn_formats.c:9:46: warning: '%s' expects 'char *', but this argument is 'int' [-Wformat]
//   9 | void chosen(int n) { printf(n ? "%d" : "%s", n); }
//     |                                              ^
// help: the conversion that fits is '%d'
//   9 + void chosen(int n) { printf(n ? "%d" : "%d", n); }
// warn_formats.c:10:48: warning: '%s' expects 'char *', but this argument is 'int' [-Wformat]
//   10 | void translated(int n) { printf(gettext("%s"), n); }
//      |                                                ^
// help: the conversion that fits is '%d'
//   10 + void translated(int n) { printf(gettext("%d"), n); }
// warn_formats.c:11:61: warning: the format has no conversion for this argument [-Wformat-extra-args]
//   11 | void both_short(int n) { printf(ngettext("one", "many", n), n); }
//      |                                                             ^
// warn_formats.c:12:62: warning: '%Q' is not a conversion of 'strftime' [-Wformat]
//   12 | void no_such(char *text, struct tm *now) { strftime(text, 9, "%Q", now); }
//      |                                                              ^
// warn_formats.c:13:45: warning: this list of arguments does not end with a null pointer [-Wformat]
//   13 | void unended(void) { execl("/bin/ls", "ls", "-l"); execlp("ls", "ls", 0); }
//      |                                             ^
// help: end it with '(char *)NULL'
// warn_formats.c:13:71: warning: this list of arguments does not end with a null pointer [-Wformat]
//   13 | void unended(void) { execl("/bin/ls", "ls", "-l"); execlp("ls", "ls", 0); }
//      |                                                                       ^
// help: end it with '(char *)NULL'
// warn_formats.c:14:59: warning: '~' sets the high bits of an 'int', which the other side never has [-Wsign-compare]
//   14 | int flipped(unsigned char a, unsigned char b) { return ~a == b; }
//      |                                                           ^
// warn_formats.c:15:45: warning: 9 does not fit in a bit-field of width 2 [-Woverflow]
//   15 | void too_large(struct flags *f) { f->tiny = 9; f->small = 9; }
//      |                                             ^
// warn_formats.c:15:59: warning: 9 does not fit in a bit-field of width 3 [-Woverflow]
//   15 | void too_large(struct flags *f) { f->tiny = 9; f->small = 9; }
//      |                                                           ^
// warn_formats.c:16:21: error: this 'return' needs a value of type 'int' [-Wreturn-type]
//   16 | int nothing(void) { return; }
//      |                     ^^^^^^
