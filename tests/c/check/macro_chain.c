// An error inside a macro shows each step of the expansion.
#define FIELD(object) (object).field
#define TWICE(object) (FIELD(object) * 2)

int twice(int number) { return TWICE(number); }

// Expected:
// macro_chain.c:5:32: error: '.' needs a struct or union, not 'int'
//   5 | int twice(int number) { return TWICE(number); }
//     |                                ^
// macro_chain.c:3:24: note: in the expansion of macro 'TWICE'
//   3 | #define TWICE(object) (FIELD(object) * 2)
//     |                        ^
// macro_chain.c:2:31: note: in the expansion of macro 'FIELD'
//   2 | #define FIELD(object) (object).field
//     |                               ^
