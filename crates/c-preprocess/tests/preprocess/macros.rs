use quad_c_preprocess::{MacroFlag, Options, Standard};

use crate::{check, run_with, strict};

#[test]
fn replacements_are_rescanned_but_never_recurse() {
    check(&[
        ("#define a a b\n#define b a b\na b", "a a b a b b"),
        (
            "#define f(x) x + g\n#define g(x) f(x)\nf(1)(2)",
            "1 + 2 + g",
        ),
        ("#define id(x) x\nid(id)(1) id(id(1))", "id ( 1 ) 1"),
        ("#define open f(open\n#define f(x) x\nopen)", "open"),
        (
            "#define f(x) [x]\n#define none\nf none (1) f\n/**/ (2) f",
            "f ( 1 ) [ 2 ] f",
        ),
        (
            "#define none\n#define later(m) m none\n#define id(x) x\n#define one() 1\nlater(one)() id(later(one)())",
            "one ( ) 1",
        ),
        ("#define f(x) x\nf\n#define y 1\n(y)", "f ( 1 )"),
        (
            "#define f(x, y) y x\nf((1, 2),\n#ifdef f\n3\n#else\n4\n#endif\n)",
            "3 ( 1 , 2 )",
        ),
        ("#define none\nnone # define x 1\nx", "# define x 1 x"),
    ]);
}

#[test]
fn arguments_are_stringified_and_pasted_as_written() {
    check(&[
        (
            "#define s(x) #x\n#define n 1\ns( n  +\n/**/n ) s() s(\"a\\n\" '\"' \\t)",
            r#""n + n" "" "\"a\\n\" '\"' \t""#,
        ),
        (
            "#define s(x) #x\n#define t(x) s(x)\n#define f(x) [ x]x\n#define e\nt(f() f(1) a e+e b)",
            "\"[ ] [ 1]1 a + b\"",
        ),
        (
            "#define c(x, y, z) x ## y ## z\n#define n 1\nc(n,,) c(,n,n) c(,,) c(a b,c,d e) c(<,<,=) c(1e,+,2) c(L,,'a')",
            "1 nn a bcd e <<= 1e+2 L'a'",
        ),
        (
            "#define h # ## #\n#define s(x) #x\n#define t(x) s(x)\nt(a h b)",
            "\"a ## b\"",
        ),
        ("#define c(x, y) x %:%: y %:x\nc(a, b)", "ab \"a\""),
        (
            "#define c(x, y) x ## y\nc(/, /)",
            "2: pasting '/' and '/' does not give a valid token",
        ),
    ]);
}

#[test]
fn variable_arguments_follow_c23_and_gnu() {
    check(&[
        (
            "#define p(f, ...) (f, ## __VA_ARGS__)\np(1) p(1,) p(1, 2, 3)",
            "( 1 ) ( 1 , ) ( 1 , 2 , 3 )",
        ),
        (
            "#define p(rest...) (0, ## rest) #rest\np() p(a,b)",
            "( 0 ) \"\" ( 0 , a , b ) \"a,b\"",
        ),
        (
            "#define e\n#define f(...) (0 __VA_OPT__(, (__VA_ARGS__)))\nf() f(e) f(1)",
            "( 0 ) ( 0 ) ( 0 , ( 1 ) )",
        ),
        (
            "#define f(x, ...) a ## __VA_OPT__(b x ## x) ## c\nf(,) f(,1) f(y,1)",
            "ac ab c ab yyc",
        ),
        (
            "#define f(x, ...) #__VA_OPT__(x x ## x)\n#define n 1\nf(n) f(n, 0)",
            "\"\" \"1 nn\"",
        ),
    ]);
    assert_eq!(
        run_with(
            "#define p(...) (0, ## __VA_ARGS__)\np()",
            &strict(Standard::C11)
        ),
        "( 0 , )"
    );
}

#[test]
fn builtin_macros_give_the_place_of_use() {
    check(&[
        (
            "#define l(x) __LINE__ x\nl(\n__LINE__) __FILE__ __COUNTER__ __COUNTER__ __INCLUDE_LEVEL__",
            "2 3 \"t.c\" 0 1 0",
        ),
        (
            "#line 70 \"a/b\\\\c.y\"\n__LINE__ __FILE__ __FILE_NAME__ __BASE_FILE__",
            r#"70 "a/b\\c.y" "b\\c.y" "t.c""#,
        ),
        (
            "__GNUC__ __STDC_VERSION__ __INT64_C(1) linux",
            "12 201710L 1L 1",
        ),
    ]);
    let options = Options {
        source_date: Some(951_827_696),
        prefix_map: quad_base::PrefixMap {
            pairs: vec![("t".into(), "u".into())],
        },
        ..strict(Standard::C99)
    };
    assert_eq!(
        run_with(
            "__DATE__ __TIME__ __FILE__ __STDC_VERSION__ linux",
            &options
        ),
        "\"Feb 29 2000\" \"12:34:56\" \"u.c\" 199901L linux"
    );
}

#[test]
fn flags_apply_in_order() {
    let define = |text: &str| MacroFlag::Define(text.into());
    let macros = vec![
        define("A"),
        define("B="),
        define("F(x)=x==1"),
        define("S=\\"),
        define("U"),
        MacroFlag::Undefine("U".into()),
    ];
    assert_eq!(
        run_with(
            "A B F(2) U S",
            &Options {
                macros,
                ..Options::default()
            }
        ),
        "1 2 == 1 U \\"
    );
}

#[test]
fn mistakes_are_named() {
    check(&[
        (
            "#define a 1 + 2\n#define a 1  +/**/2\n#define a 1+2",
            "3: 'a' redefined",
        ),
        ("#define f(x, x)", "1: duplicate macro parameter 'x'"),
        (
            "#define f(x) #y",
            "1: '#' is not followed by a macro parameter",
        ),
        ("#define f x ##", "1: '##' needs a token on each side"),
        ("#define f(..., x)", "1: expected ')' after '...'"),
        (
            "#define defined",
            "1: 'defined' cannot be the name of a macro",
        ),
        (
            "#define f(x, y)\nf(1)",
            "2: macro 'f' takes 2 arguments, but is given 1",
        ),
        (
            "#define f(x)\nf(1\n2",
            "2: missing ')' at the end of the arguments of macro 'f'",
        ),
        (
            "#define old gets\n#pragma GCC poison gets\nold\ngets",
            "4: attempt to use poisoned 'gets'",
        ),
    ]);
}

#[test]
fn runaway_expansion_is_stopped() {
    let nested = |depth: usize, body: &str| {
        format!(
            "#define f(x) {body}\n{}1{}",
            "f(".repeat(depth),
            ")".repeat(depth)
        )
    };
    assert_eq!(run_with(nested(1000, "x"), &Options::default()), "1");
    for source in [nested(40, "x x"), nested(200_000, "x")] {
        assert_eq!(
            run_with(source, &Options::default()),
            "2: macro expansion is past the limit of 33554432 tokens"
        );
    }
    let chain: String = (0..6000)
        .map(|n| format!("#define m{n} f(m{})\n", n + 1))
        .collect();
    assert_eq!(
        run_with(format!("#define f(x) x\n{chain}m0"), &Options::default()),
        "6002: macro calls are nested more than 5000 deep"
    );
}
