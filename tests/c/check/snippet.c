// flags: -e (_Float16)1
// A snippet prints its last expression, if printf can.

// Expected:
// <snippet>:1:1: error: a snippet cannot print a value of type '_Float16'
//   1 | (_Float16)1
//     | ^
