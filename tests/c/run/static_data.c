// Constant initialisers that go beyond what the standard asks.
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <uchar.h>
#include <wchar.h>

struct Text { int length; char bytes[]; };
struct Pair { short first, second; };
struct Names { wchar_t wide[3]; char16_t halves[4]; char rows[2][3]; };

static const int base = 4;
static const struct Pair origin = {1, 2};
static struct Text text = {5, "hello"};
static struct Pair pairs[] = {origin, (struct Pair){base * 2}, [3].second = "abc"[1]};
static struct Names names = {L"λx", u"😀", "ab", {"cde"}};
static long distance = (char *)&pairs[3].second - (char *)pairs, offset = (long)&((struct Names *)0)->rows[1];
static long address = (long)&text + 4;
static double specials[] = {-0.0, 1 / 0.0, -NAN, __builtin_nan("1") != 0, 0x1p-1074};
static _Thread_local const char *own = text.bytes + 1;
const unsigned char table[4] = ((const unsigned char[4]){1, 2, 3});
static const char *words[] = (const char *[]){"one", "two"};

int main(void) {
    static const short rows[][2] = (short[][2]){{1}, {2, 3}};
    printf("%d %d %zu %s %zu %d\n", table[2], table[3], sizeof words, words[1], sizeof rows, rows[1][1]);
    printf("%s %d %d %d %ld %ld %s %s\n", text.bytes, pairs[0].second, pairs[1].first, pairs[3].second, distance, offset, (char *)address, own);
    printf("%x %x %x %c%c\n", names.wide[0], names.halves[0], names.halves[1], names.rows[0][1], names.rows[1][2]);
    for (size_t index = 0; index < 5; index++) printf(" %g", specials[index]);
    puts("");
}

// Expected:
// 3 0 16 two 8 3
// hello 2 8 98 14 23 hello ello
// 3bb d83d de00 be
//  -0 inf -nan 1 4.94066e-324
