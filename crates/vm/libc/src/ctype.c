/* The classes of characters, in the "C" locale. Each true answer is the bit that glibc gives.
   Defines: isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit isascii
   tolower toupper toascii */

#define IN(low, high) ((unsigned)c - low <= high - low)

int isupper(int c) { return IN('A', 'Z') << 8; }
int islower(int c) { return IN('a', 'z') << 9; }
int isalpha(int c) { return (IN('a', 'z') || IN('A', 'Z')) << 10; }
int isdigit(int c) { return IN('0', '9') << 11; }
int isxdigit(int c) { return (IN('0', '9') || IN('a', 'f') || IN('A', 'F')) << 12; }
int isspace(int c) { return (c == ' ' || IN('\t', '\r')) << 13; }
int isprint(int c) { return IN(' ', '~') << 14; }
int isgraph(int c) { return IN('!', '~') << 15; }
int isblank(int c) { return c == ' ' || c == '\t'; }
int iscntrl(int c) { return (IN(0, 31) || c == 127) << 1; }
int isalnum(int c) { return (IN('a', 'z') || IN('A', 'Z') || IN('0', '9')) << 3; }
int ispunct(int c) { return (isgraph(c) && !isalnum(c)) << 2; }
int isascii(int c) { return IN(0, 127); }
int toascii(int c) { return c & 127; }
int tolower(int c) { return IN('A', 'Z') ? c + 32 : c; }
int toupper(int c) { return IN('a', 'z') ? c - 32 : c; }
