// flags: -Wall -Wextra
// gcc says nothing about any of this but the last line.
#pragma GCC diagnostic push "-Wformat"
#pragma GCC diagnostic pop "-Wformat"

struct handlers { void (*fail)(void) __attribute__((noreturn)); };
int give_up(struct handlers *handlers) { handlers->fail(); }

int same(number) int number; { return number; }
int (*pointer)(unsigned) = same;
_Static_assert(_Generic(same, int (*)(long): 1), "the parameters of a K&R definition are no part of its type");
int same(unsigned);

// Expected:
// lenient.c:12:5: error: 'same' is declared as 'int (unsigned int)', but was 'int ()'
//   12 | int same(unsigned);
//      |     ^^^^
// lenient.c:9:5: note: the earlier declaration is here
//   9 | int same(number) int number; { return number; }
//     |     ^^^^
