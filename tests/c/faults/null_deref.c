struct node { int value; struct node *next; };
static int second(const struct node *list, const char *why) { return list->next->value; }
int main(void) { return second(&(struct node){1}, "testing"); }

// Expected:
// null_deref.c:2:80: error: read of 4 bytes through a null pointer [null-deref]
//   2 | static int second(const struct node *list, const char *why) { return list->next->value; }
//     |                                                                                ^
// call stack:
//   second(list=0x..., why="testing") at null_deref.c:2
//   main() at null_deref.c:3
// exit status: 70
