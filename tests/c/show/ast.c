// flags: ast
#include <stdio.h>

int limits[] = {1, [2] = 3};

double mean(const short *values, int count) {
    double sum = 0;
    for (int index = 0; index < count; index++) sum += values[index];
    if (!count) puts("empty");
    return sum / count;
}

// Expected:
// variable limits : int[3]
//   at byte 0 : int
//     constant 1 : int
//   at byte 8 : int
//     constant 3 : int
// function mean : double (const short *, int)
//   parameter values : const short *
//   parameter count : int
//   block
//     variable sum : double
//       implicit conversion : double
//         constant 0 : int
//     block
//       variable index : int
//         constant 0 : int
//       for, with condition, step, body
//         comparison < : int
//           implicit load : int
//             name index : int
//           implicit load : int
//             name count : int
//         update, giving the old value : int
//           name index : int
//           constant 1 : int
//           binary + : int
//             the old value : int
//             constant 1 : int
//         update, giving the new value : double
//           name sum : double
//           implicit load : short
//             subscript [] : const short
//               implicit load : const short *
//                 name values : const short *
//               implicit conversion : long
//                 implicit load : int
//                   name index : int
//           binary + : double
//             the old value : double
//             implicit conversion : double
//               the operand : short
//     if
//       unary ! : int
//         implicit load : int
//           name count : int
//       call : int
//         implicit decay to pointer : int (*)(const char *)
//           name puts : int (const char *)
//         implicit conversion : const char *
//           implicit decay to pointer : char *
//             string "empty" : char[6]
//     return
//       binary / : double
//         implicit load : double
//           name sum : double
//         implicit conversion : double
//           implicit load : int
//             name count : int
