// flags: -std=gnu2x
struct [[packed]] pair { char tag; int value; };
void(__attribute__((noreturn)) * handler(void))(void);
void *__attribute__((visibility("hidden"))) make(void);

int array[2] __attribute__((mode(QI)));
__attribute__((nocf_check)) void landing(void);
__attribute__((function_return("keep"))) void plain(void);
__attribute__((function_return("thunk"))) void guarded(void);
__attribute__((target("general-regs-only"))) void interrupt(void);

int gone(void) __attribute__((unavailable));
int next(void) { return gone(); }

// Expected:
// attributes.c:2:10: warning: the attribute 'packed' is unknown, and is ignored [-Wattributes]
//   2 | struct [[packed]] pair { char tag; int value; };
//     |          ^^^^^^
// attributes.c:3:34: warning: an attribute here describes a type, which it cannot change; move it to the start of the declaration [-Wattributes]
//   3 | void(__attribute__((noreturn)) * handler(void))(void);
//     |                                  ^
// attributes.c:4:45: warning: an attribute here describes a type, which it cannot change; move it to the start of the declaration [-Wattributes]
//   4 | void *__attribute__((visibility("hidden"))) make(void);
//     |                                             ^
// attributes.c:6:5: error: the mode 'QI' is not supported for 'int[2]'
//   6 | int array[2] __attribute__((mode(QI)));
//     |     ^
// attributes.c:7:16: error: the attribute 'nocf_check' is not supported
//   7 | __attribute__((nocf_check)) void landing(void);
//     |                ^^^^^^^^^^
// attributes.c:9:16: error: the attribute 'function_return' is not supported
//   9 | __attribute__((function_return("thunk"))) void guarded(void);
//     |                ^^^^^^^^^^^^^^^
// attributes.c:10:23: error: the target 'general-regs-only' is not supported
//   10 | __attribute__((target("general-regs-only"))) void interrupt(void);
//      |                       ^
// attributes.c:13:25: error: 'gone' is unavailable
//   13 | int next(void) { return gone(); }
//      |                         ^^^^
