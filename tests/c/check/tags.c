// Structs, unions and enums.
struct Opaque;
struct Twice { int x; };
struct Twice { int x; };
union Twice other;
int variable;

struct Members {
    void function(void);
    struct Opaque opaque;
    _Alignas(1) int lowered;
    float real : 1;
    int zero : 0;
    int wide : 33;
    int varying : variable;
    static int stored;
    int same, same;
    int;
    int flexible[];
    int last
};
struct Vast { char first[1L << 62], second[1L << 62]; };
enum { VARYING = variable };
struct Members members;
Members without_keyword;

// Expected:
// tags.c:4:1: error: 'struct Twice' is already defined
//   4 | struct Twice { int x; };
//     | ^
// tags.c:3:8: note: the earlier definition is here
//   3 | struct Twice { int x; };
//     |        ^
// tags.c:5:7: error: the tag 'Twice' already belongs to 'struct Twice'
//   5 | union Twice other;
//     |       ^^^^^
// tags.c:9:10: error: a member cannot be a function; use a pointer to one
//   9 |     void function(void);
//     |          ^
// tags.c:10:19: error: a member cannot have the incomplete type 'struct Opaque'
//   10 |     struct Opaque opaque;
//      |                   ^
// tags.c:11:21: error: '_Alignas' cannot lower an alignment or apply to a bit-field
//   11 |     _Alignas(1) int lowered;
//      |                     ^
// tags.c:12:11: error: a bit-field cannot have the type 'float'
//   12 |     float real : 1;
//      |           ^
// tags.c:13:9: error: a bit-field with a name cannot have zero width
//   13 |     int zero : 0;
//      |         ^
// tags.c:14:9: error: a bit-field of type 'int' cannot be 33 bits wide
//   14 |     int wide : 33;
//      |         ^
// tags.c:15:19: error: the width of a bit-field must be an integer constant
//   15 |     int varying : variable;
//      |                   ^
// tags.c:16:5: error: a member cannot have a storage class
//   16 |     static int stored;
//      |     ^
// tags.c:18:5: warning: this declaration declares no member
//   18 |     int;
//      |     ^
// tags.c:21:1: warning: the last member lacks its ';'
//   21 | };
//      | ^
// tags.c:19:9: error: a flexible array member must come last in a struct, after some other member
//   19 |     int flexible[];
//      |         ^
// tags.c:17:15: error: there is already a member named 'same'
//   17 |     int same, same;
//      |               ^^^^
// tags.c:22:55: error: 'struct Vast' is too large
//   22 | struct Vast { char first[1L << 62], second[1L << 62]; };
//      |                                                       ^
// tags.c:23:18: error: the value of an enumerator must be an integer constant
//   23 | enum { VARYING = variable };
//      |                  ^
// tags.c:25:1: error: 'Members' is not a type
//   25 | Members without_keyword;
//      | ^^^^^^^
// help: write 'struct Members' in full
