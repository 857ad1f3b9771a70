// A scope operator gives C++ away too.
int main() { std::cout << "hello"; }

// Expected:
// cpp_scope.c:2:14: error: 'std' is not declared
//   2 | int main() { std::cout << "hello"; }
//     |              ^^^
// cpp_scope.c:2:17: error: this is C++, and Quad compiles only C
//   2 | int main() { std::cout << "hello"; }
//     |                 ^^
