// Each mistake gives one error, and reading goes on.
typedef int Number;
int type = Number;
int list[] = {1 2};
struct;
struct Members { 1; };
void parameters(int, 1);
void character(void) { 1 'a'; }

// Expected:
// syntax.c:3:12: error: expected an expression, but 'Number' names a type
//   3 | int type = Number;
//     |            ^^^^^^
// syntax.c:4:17: error: expected ',' or '}', but found '2'
//   4 | int list[] = {1 2};
//     |                 ^
// syntax.c:5:7: error: expected a tag or '{', but found ';'
//   5 | struct;
//     |       ^
// syntax.c:6:18: error: expected a member's type, but found '1'
//   6 | struct Members { 1; };
//     |                  ^
// syntax.c:7:22: error: expected a parameter's type, but found '1'
//   7 | void parameters(int, 1);
//     |                      ^
// syntax.c:8:25: error: expected ';' before a character constant
//   8 | void character(void) { 1 'a'; }
//     |                         ^
