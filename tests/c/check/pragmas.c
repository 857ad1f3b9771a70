// Pragmas and attributes whose arguments cannot be obeyed.
#pragma pack(3)
#pragma GCC target("no-80387")
#pragma GCC optimize("short-enums")
int visible __attribute__((visibility("somewhat")));
int variable;
void early(void) __attribute__((constructor(variable)));
void tuned(void) __attribute__((optimize(variable)));

void inside(void) {
#pragma GCC optimize("O2")
}

// Expected:
// pragmas.c:2:1: warning: this pragma is malformed, and is ignored [-Wpragmas]
//   2 | #pragma pack(3)
//     | ^
// pragmas.c:3:1: error: the target 'no-80387' is not supported
//   3 | #pragma GCC target("no-80387")
//     | ^
// pragmas.c:4:1: error: the optimisation option 'short-enums' is not supported
//   4 | #pragma GCC optimize("short-enums")
//     | ^
// pragmas.c:5:39: error: this is not a valid argument for the attribute
//   5 | int visible __attribute__((visibility("somewhat")));
//     |                                       ^
// pragmas.c:7:45: error: an attribute's argument must be an integer constant
//   7 | void early(void) __attribute__((constructor(variable)));
//     |                                             ^
// pragmas.c:8:42: error: a level of optimisation must be an integer constant
//   8 | void tuned(void) __attribute__((optimize(variable)));
//     |                                          ^
// pragmas.c:11:1: error: '#pragma GCC optimize' is not allowed inside a function
//   11 | #pragma GCC optimize("O2")
//      | ^
