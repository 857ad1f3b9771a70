// A macro writes 8,192 levels.
#define TWICE(x) x x
#define TIMES_16(x) TWICE(TWICE(TWICE(TWICE(x))))
#define MANY(x) TWICE(TIMES_16(TIMES_16(TIMES_16(x))))
typedef int Deep MANY([1]);
int deep = MANY(!) 1;

// Expected:
// limit_depth.c:5:13: error: this type has more than 5000 levels
//   5 | typedef int Deep MANY([1]);
//     |             ^
// limit_depth.c:6:17: error: this is nested more than 5000 levels deep
//   6 | int deep = MANY(!) 1;
//     |                 ^
