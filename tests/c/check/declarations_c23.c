// flags: -std=c23
constexpr int unset;
auto *derived = &unset;
struct Again { int x; };
struct Again { int y; };
enum Small : char { BIG = 300 };
enum Stored : int;
enum Stored : long;
enum Real : float { HALF };

// Expected:
// declarations_c23.c:2:15: error: a 'constexpr' variable needs an initializer
//   2 | constexpr int unset;
//     |               ^^^^^
// declarations_c23.c:3:7: error: a variable whose type is inferred needs a plain name
//   3 | auto *derived = &unset;
//     |       ^
// declarations_c23.c:5:1: error: 'struct Again' is already defined
//   5 | struct Again { int y; };
//     | ^
// declarations_c23.c:4:8: note: the earlier definition is here
//   4 | struct Again { int x; };
//     |        ^
// help: a second definition must have the same contents
// declarations_c23.c:6:21: error: the value 300 does not fit in 'enum Small'
//   6 | enum Small : char { BIG = 300 };
//     |                     ^^^
// declarations_c23.c:8:1: error: 'enum Stored' was declared with another underlying type
//   8 | enum Stored : long;
//     | ^
// declarations_c23.c:9:1: error: an enum cannot be stored as 'float'
//   9 | enum Real : float { HALF };
//     | ^
