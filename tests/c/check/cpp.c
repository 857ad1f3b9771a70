// C++ is named as such, once.
using namespace std;

int main() { cout << "hello"; }

// Expected:
// cpp.c:2:1: error: this is C++, and Quad compiles only C
//   2 | using namespace std;
//     | ^^^^^
