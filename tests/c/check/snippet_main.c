// flags: -e int/**/main(){}
// A whole program is no snippet.

// Expected:
// <snippet>:1:8: error: a snippet is the body of 'main', so it cannot define another
//   1 | int/**/main(){}
//     |        ^^^^
// help: give only its statements, or put the program in a file
