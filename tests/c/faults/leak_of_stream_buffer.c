// Native only: the VM has no streams in memory.
// The allocator's own cache points at this block, as the end of the run of blocks before it.
#include <stdio.h>
static void lose(void) {
    char *text;
    size_t size;
    fclose(open_memstream(&text, &size));
}
int main(void) {
    lose();
}

// Expected:
// leak_of_stream_buffer.c:7:5: warning: 1 byte in 1 block never freed, allocated here, in 'lose' called at leak_of_stream_buffer.c:10 [leak]
//   7 |     fclose(open_memstream(&text, &size));
//     |     ^
// exit status: 0
