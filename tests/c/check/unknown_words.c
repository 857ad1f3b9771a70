// What follows a word that Quad does not know gives no second error.
int f(int x) {
    if (__builtin_apply_args()) retrun 0;
    return 1;
}

// Expected:
// unknown_words.c:3:9: error: the builtin '__builtin_apply_args' is not supported
//   3 |     if (__builtin_apply_args()) retrun 0;
//     |         ^^^^^^^^^^^^^^^^^^^^
// unknown_words.c:3:33: error: 'retrun' is not declared
//   3 |     if (__builtin_apply_args()) retrun 0;
//     |                                 ^^^^^^
// help: did you mean 'return'?
