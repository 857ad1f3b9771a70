// flags: -fsanitize=address
// The checks do not know where such a function has its arguments.
__attribute__((ms_abi)) void foreign(int first, ...) {
    __builtin_ms_va_list list;
    __builtin_ms_va_start(list, first);
}

// Expected:
// microsoft_lists_checked.c:5:5: error: '__builtin_ms_va_start' is not supported in a checked program
//   5 |     __builtin_ms_va_start(list, first);
//     |     ^
