// gdb: break inspect | run | info args | next | next | next | next | next | next | next | next | info locals
// gdb: print flags | print *list.next | print colour | print BLUE | print mask | print LIMIT | print per_thread
// gdb: print table | print renamed | print number | print callback == inspect | ptype struct flags | whatis list.next
// gdb: ptype inspect | finish
#include <stdbool.h>

typedef struct node { int value; struct node *next; } node;
struct flags { unsigned low : 3; int negative : 5; bool set : 1; unsigned long wide : 40; };
struct pair { int x; double y; };
struct large { long words[4]; };
enum colour { RED, GREEN = 5, BLUE = -1 };
enum { LIMIT = 77 };

static node last = {2, 0};
node list = {1, &last};
struct flags flags = {5, -3, true, 1UL << 39};
enum colour colour = GREEN;
const volatile unsigned char mask = 200;
_Thread_local int padding = 1, per_thread = 42;
short table[2][3] = {{1, 2, 3}, {4, 5, 6}};
int renamed __asm__("another_name") = 9;
struct { int kind; union { int whole; unsigned char bytes[4]; }; } number = {1, {65}};

static long inspect(int count, struct pair pair,
                    struct large large, long double real) {
    static int calls = 10;
    int squares[count];
    _Alignas(64) char text[4] = "abc";
    _Complex double complex = 1.5 + 2.0i;
    __int128 huge = (__int128)1 << 64;
    squares[0] = 0, squares[1] = 1, squares[2] = 4;
    float ratio = 0.25f;
    calls++;
    bool is_done = true;
    return squares[2] + text[0] + pair.x + large.words[3] + is_done + (real > ratio) + (complex != huge);
}

long (*callback)(int, struct pair, struct large, long double) = inspect;

int main(void) {
    return callback(3, (struct pair){7, 0.5}, (struct large){{1, 2, 3, 4}}, 2.5L) < LIMIT;
}

// Expected:
// Breakpoint 1: file variables.c, line 27.
// Breakpoint 1, inspect (count=3, pair=..., large=..., real=2.5) at variables.c:27
// 27	    int squares[count];
// count = 3
// pair = {x = 7, y = 0.5}
// large = {words = {1, 2, 3, 4}}
// real = 2.5
// 28	    _Alignas(64) char text[4] = "abc";
// 29	    _Complex double complex = 1.5 + 2.0i;
// 30	    __int128 huge = (__int128)1 << 64;
// 31	    squares[0] = 0, squares[1] = 1, squares[2] = 4;
// 32	    float ratio = 0.25f;
// 33	    calls++;
// 34	    bool is_done = true;
// 35	    return squares[2] + text[0] + pair.x + large.words[3] + is_done + (real > ratio) + (complex != huge);
// calls = 11
// squares = {0, 1, 4}
// text = "abc"
// complex = 1.5 + 2i
// huge = 18446744073709551616
// ratio = 0.25
// is_done = true
// $1 = {low = 5, negative = -3, set = true, wide = 549755813888}
// $2 = {value = 2, next = }
// $3 = GREEN
// $4 = BLUE
// $5 = 200 '\310'
// $6 = LIMIT
// $7 = 42
// $8 = {{1, 2, 3}, {4, 5, 6}}
// $9 = 9
// $10 = {kind = 1, {whole = 65, bytes = "A\000\000"}}
// $11 = 1
// type = struct flags {
//     unsigned int low : 3;
//     int negative : 5;
//     _Bool set : 1;
//     unsigned long wide : 40;
// }
// type = struct node *
// type = long (int, struct pair, struct large, long double)
// main () at variables.c:41
// 41	    return callback(3, (struct pair){7, 0.5}, (struct large){{1, 2, 3, 4}}, 2.5L) < LIMIT;
// Value returned is $12 = 115
