/* Each inclusion looks at NDEBUG afresh (C17 7.2). */
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
_Noreturn void __assert_fail(const char *, const char *, unsigned, const char *);
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __extension__ __func__))
#endif

#if !defined __STDC_VERSION__ || __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
