// flags: symbols
#include <stddef.h>

typedef struct node { char tag; unsigned mark : 2; struct node *next; } Node;
enum { LIMIT = 8 };
static size_t total;

int length(const Node *list) {
    int count = 0;
    for (const Node *node = list; node; node = node->next) {
        static int count;
        total += ++count;
    }
    return count;
}

int tag_of(struct { Node node; long more; } large) { return large.node.tag; }

// Expected:
// file scope (level 0)
//   Node    struct node               typedef                           line 4
//   LIMIT   int                       enumerator = 8                    line 5
//   total   size_t                    static variable, internal  .bss   line 6
//   length  int (const Node *)        function, external         .text  line 8
//   tag_of  int (struct <anonymous>)  function, external         .text  line 17
//   struct node: 16 bytes, aligned to 8
//     tag   char           offset 0
//     mark  unsigned int   offset 1, bits 0 to 1
//     next  struct node *  offset 8
//   scope of the function length (level 1)
//     list   const Node *  parameter           -8(%rbp)   line 8
//     count  int           automatic variable  -12(%rbp)  line 9
//     block in length, line 10 (level 2)
//       node  const Node *  automatic variable  -24(%rbp)  line 10
//       block in length, line 10 (level 3)
//         count  int  static variable  .bss  line 11
//   scope of the function tag_of (level 1)
//     large  struct <anonymous>  parameter  16(%rbp)  line 17
//     struct (unnamed): 24 bytes, aligned to 8
//       node  Node  offset 0
//       more  long  offset 16
