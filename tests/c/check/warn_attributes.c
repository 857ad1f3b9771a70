// flags: -Wall -Wlarger-than=1000 -Walloca-larger-than=500 -Wvla-larger-than=500
// Each line after a "Fine" must get no warning.
#import <stddef.h>

void old(void) __attribute__((warning("call 'new'")));
void caller(void) { old(); }

int twice(int a) { return 2 * a; }
void other(void) __attribute__((alias("twice")));
__attribute__((cold)) int rare(char *text) { return *text; }
int seldom(char *text) __attribute__((alias("rare")));

typedef long loose __attribute__((aligned(4), warn_if_not_aligned(8)));
struct counter { int kind; loose count; };
struct __attribute__((aligned(8))) word { int value; };
struct __attribute__((packed)) first { struct word word; };

struct __attribute__((scalar_storage_order("big-endian"))) wire { int value; };
union both { struct wire wire; struct word word; };

typedef float eight __attribute__((vector_size(32)));
eight doubled(eight a) { return a + a; }

int Å;
char table[2000];
void use(void *);
void on_stack(int n) { if (n > 600) use(__builtin_alloca(n)); }
void array(void) { int n = 200; int values[n]; use(values); }

// Fine.
#define CHECK(condition) do { if (!(condition)) old(); } while (0)
static inline void guard(int n) { if (n > 4) old(); }
void checked(int n) { CHECK(n); guard(1); if (0) old(); }
unsigned same(unsigned) __attribute__((alias("twice")));
int often(void *) __attribute__((alias("rare"), copy(rare)));
struct __attribute__((aligned(8))) placed { loose count; };
struct __attribute__((packed, aligned(8))) kept { struct word word; };
union alike { struct wire one, other; char bytes[4]; };
__attribute__((target("avx"))) eight halved(eight a) { return a / 2; }
int Å;
void small(int n) { int m = 100; int values[m], (*rows)[1000 + m] = 0; use(values); use(rows); use(__builtin_alloca(n)); }

// Expected:
// warn_attributes.c:24:5: warning: this name is not in Unicode's form NFC, so it differs from one that looks the same [-Wnormalized]
//   24 | int Å;
//      |     ^
// warn_attributes.c:3:2: warning: '#import' is an old extension; write '#include', and guard the header [-Wdeprecated]
//   3 | #import <stddef.h>
//     |  ^
// warn_attributes.c:6:21: warning: 'old' should not be called: call 'new' [-Wattribute-warning]
//   6 | void caller(void) { old(); }
//     |                     ^
// warn_attributes.c:14:34: warning: this member wants an alignment of 8, but is at offset 4 [-Wif-not-aligned]
//   14 | struct counter { int kind; loose count; };
//      |                                  ^
// warn_attributes.c:16:52: warning: this member wants an alignment of 8, but its record has only 1 [-Wpacked-not-aligned]
//   16 | struct __attribute__((packed)) first { struct word word; };
//      |                                                    ^
// warn_attributes.c:19:44: warning: this member has another order of bytes than an earlier one of its union [-Wscalar-storage-order]
//   19 | union both { struct wire wire; struct word word; };
//      |                                            ^
// warn_attributes.c:22:7: warning: 'doubled' passes a vector in memory, where code built with -mavx uses a register [-Wpsabi]
//   22 | eight doubled(eight a) { return a + a; }
//      |       ^^^^^^^
// warn_attributes.c:25:6: warning: 'table' takes 2000 bytes, which is more than 1000 [-Wlarger-than]
//   25 | char table[2000];
//      |      ^^^^^
// warn_attributes.c:27:41: warning: 'alloca' is asked for 601...2147483647 bytes of the stack, which is too many [-Walloca-larger-than]
//   27 | void on_stack(int n) { if (n > 600) use(__builtin_alloca(n)); }
//      |                                         ^^^^^^
// warn_attributes.c:28:37: warning: 'values' takes at least 800 bytes of the stack, which is too many [-Wvla-larger-than]
//   28 | void array(void) { int n = 200; int values[n]; use(values); }
//      |                                     ^^^^^^
// warn_attributes.c:9:6: warning: 'other' has the type 'void (void)', but is an alias of a function of type 'int (int)' [-Wattribute-alias]
//   9 | void other(void) __attribute__((alias("twice")));
//     |      ^^^^^
// warn_attributes.c:8:5: note: that function is declared here
//   8 | int twice(int a) { return 2 * a; }
//     |     ^^^^^
// warn_attributes.c:11:5: warning: 'seldom' lacks the attribute 'cold' of the function that it is an alias of [-Wmissing-attributes]
//   11 | int seldom(char *text) __attribute__((alias("rare")));
//      |     ^^^^^^
// warn_attributes.c:10:27: note: that function is declared here
//   10 | __attribute__((cold)) int rare(char *text) { return *text; }
//      |                           ^^^^
// help: add '__attribute__((copy(rare)))'
