// flags: -Wall -Wextra
// gcc says nothing about any of this but the last line.
#pragma GCC diagnostic push "-Wformat"
#pragma GCC diagnostic pop "-Wformat"

int same(number) int number; { return number; }
int (*pointer)(unsigned) = same;
_Static_assert(_Generic(same, int (*)(long): 1), "the parameters of a K&R definition are no part of its type");
int same(unsigned);

// Expected:
// lenient.c:9:5: error: 'same' is declared as 'int (unsigned int)', but was 'int ()'
//   9 | int same(unsigned);
//     |     ^^^^
// lenient.c:6:5: note: the earlier declaration is here
//   6 | int same(number) int number; { return number; }
//     |     ^^^^
