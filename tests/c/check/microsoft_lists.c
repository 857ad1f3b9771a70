// Each calling convention has its own list of variable arguments.
__attribute__((ms_abi)) void foreign(int first, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, first);
}

void native(int first, ...) {
    __builtin_ms_va_list list;
    __builtin_ms_va_start(list, first);
}

// Expected:
// microsoft_lists.c:4:5: error: a function with 'ms_abi' needs '__builtin_ms_va_start'
//   4 |     __builtin_va_start(list, first);
//     |     ^
// microsoft_lists.c:9:5: error: '__builtin_ms_va_start' needs a function with 'ms_abi' and variable arguments
//   9 |     __builtin_ms_va_start(list, first);
//     |     ^
