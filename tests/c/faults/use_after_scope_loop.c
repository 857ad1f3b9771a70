int main(void) {
    int *previous = 0, sum = 0;
    for (int i = 0; i < 3; i++) {
        int value = i;
        if (previous) sum += *previous;
        previous = &value;
    }
}

// Native only: the VM's report names the variable too.

// Expected:
// use_after_scope_loop.c:5:30: error: read of 4 bytes from a local variable after its lifetime ended [use-after-scope]
//   5 |         if (previous) sum += *previous;
//     |                              ^
// call stack:
//   main() at use_after_scope_loop.c:5
// exit status: 70
