// What the rarer extensions cannot do.
register char *stack __asm__("rsp");
void rare(int n, void (*take)()) {
    struct { char text[n]; } record;
    take(record);
    stack = 0;
}

// Expected:
// lowering_rare.c:5:5: error: passing or returning a struct or union of variable size is not supported
//   5 |     take(record);
//     |     ^
// lowering_rare.c:6:11: error: assigning to the stack pointer or the frame pointer is not supported
//   6 |     stack = 0;
//     |           ^
