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
