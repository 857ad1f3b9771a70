// Braces, designators and strings.
struct Packet { int length; char data[]; };
int excess[1] = {1, 2};
char text[2] = "long";
int unbraced[2] = 1;
int no_members[2] = {.x = 1};
struct Packet no_elements = {[0] = 1};
int outside[2] = {[2] = 1};
char repeated[] = {[0 ... 1 << 26] = 1};

void locals(int n) {
    struct Packet packet = {1, {2}};
    int varying[n] = {1};
    int designated[2] = {[n] = 1};
}

// Expected:
// initializers.c:3:21: warning: there are too many initializers for 'int[1]'
//   3 | int excess[1] = {1, 2};
//     |                     ^
// initializers.c:4:16: warning: this string is too long for 'char[2]'
//   4 | char text[2] = "long";
//     |                ^
// initializers.c:5:19: error: cannot initialize 'int[2]' with 'int'; use a list in braces
//   5 | int unbraced[2] = 1;
//     |                   ^
// initializers.c:6:23: error: 'int[2]' has no members to designate
//   6 | int no_members[2] = {.x = 1};
//     |                       ^
// initializers.c:7:31: error: 'struct Packet' has no elements to designate
//   7 | struct Packet no_elements = {[0] = 1};
//     |                               ^
// initializers.c:8:20: error: this designator is outside the bounds of 'int[2]'
//   8 | int outside[2] = {[2] = 1};
//     |                    ^
// initializers.c:9:20: error: ranges of designators can initialize at most 33554432 values
//   9 | char repeated[] = {[0 ... 1 << 26] = 1};
//     |                    ^
// initializers.c:12:32: error: only a static object's flexible array member can be initialized
//   12 |     struct Packet packet = {1, {2}};
//      |                                ^
// initializers.c:13:22: error: a variable-length array can be initialized only with '{}'
//   13 |     int varying[n] = {1};
//      |                      ^
// initializers.c:14:27: error: a designator must be an integer constant
//   14 |     int designated[2] = {[n] = 1};
//      |                           ^
