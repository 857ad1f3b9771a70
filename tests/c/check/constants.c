// Constants and string literals.
double malformed = 1.2.3;
double suffixed = 1.5z;
double decimal = 0x1p3df;
float huge = 1e100f;
long large = 9223372036854775808;
void *joined = u"a" U"b";
const char *name = __func__;
int variable;
int computed = variable + 1;
_Static_assert(0, "the reason");
_Static_assert(0);
_Static_assert(variable, "");

// Expected:
// constants.c:2:20: error: '1.2.3' is not a valid floating constant
//   2 | double malformed = 1.2.3;
//     |                    ^^^^^
// constants.c:3:19: error: invalid suffix 'z' on a floating constant
//   3 | double suffixed = 1.5z;
//     |                   ^^^^
// constants.c:4:18: error: invalid suffix 'df' on a floating constant
//   4 | double decimal = 0x1p3df;
//     |                  ^^^^^^^
// constants.c:5:14: warning: floating constant is too large for 'float' [-Woverflow]
//   5 | float huge = 1e100f;
//     |              ^^^^^^
// constants.c:6:14: warning: integer constant is too large for 'long long'
//   6 | long large = 9223372036854775808;
//     |              ^^^^^^^^^^^^^^^^^^^
// constants.c:7:21: error: these string literals have different prefixes, and cannot be joined
//   7 | void *joined = u"a" U"b";
//     |                     ^
// constants.c:8:20: warning: '__func__' has no meaning outside a function
//   8 | const char *name = __func__;
//     |                    ^
// constants.c:10:25: error: this initializer must be a constant
//   10 | int computed = variable + 1;
//      |                         ^
// constants.c:11:1: error: static assertion failed: the reason
//   11 | _Static_assert(0, "the reason");
//      | ^
// constants.c:12:1: error: static assertion failed
//   12 | _Static_assert(0);
//      | ^
// constants.c:13:16: error: the condition of a static assertion must be an integer constant
//   13 | _Static_assert(variable, "");
//      |                ^
