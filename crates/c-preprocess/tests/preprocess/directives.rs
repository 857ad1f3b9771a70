use quad_base::Session;
use quad_c_preprocess::{Language, MacroListing, Options, PrintOptions, Standard};

use crate::{check, messages, run_with, start, strict, tokens};

#[test]
fn conditions_use_the_widest_integers() {
    for condition in [
        "1 + 2 * 3 == 7 && 7 / -2 == -3 && 7 % -2 == 1 && (1 | 2 ^ 3 & 4) == 3",
        "-1 < 0 && -1 > 0u && (1 ? -1 : 0u) > 0 && ~0u == 0xffffffffffffffff && 0x8000000000000000 > 0",
        "1 << 40 == 0x10000000000 && -8 >> 1 == -4 && 4 << -1 == 2 && 1u << 64 == 0 && -1 >> 1u < 0",
        "(0 && 1 / 0) == 0 && (1 || 1 / 0) && (0 ? 1 / 0 : 1 ? 2 : 3) == 2",
        "'a' == 97 && '\\377' < 0 && L'\\377' > 0 && 010 == 8 && 0b11 == 3",
        "defined __STDC__ && defined(__has_include) && !defined nothing && !nothing && !true",
        "__has_include(<stddef.h>) && !__has_include(\"no/such//file.h\") && !__has_builtin(nothing)",
    ] {
        check(&[(&format!("#if {condition}\nyes\n#endif"), "yes")]);
    }
    assert_eq!(
        run_with("#if true && 1'0 == 10\nyes\n#endif", &strict(Standard::C23)),
        "yes"
    );
}

#[test]
fn skipped_groups_are_only_searched_for_directives() {
    check(&[
        (
            "#if 0\ndon't\n#bad\n#if 1/0\n#else\n#endif\n#elif 1\na\n#elif 1/0\n#else\nb\n#endif",
            "a",
        ),
        (
            "#if 0\nx /*\n#else\n*/ \"/*\" '\"' // /*\nx \\\n#else\n /**/ # /**/ else\na\n#endif",
            "a",
        ),
        ("#ifdef a\n#elifndef a\nb\n%:endif", "b"),
        (
            "#if 0\n#define a \\\n#else\n# include <x> /*\n#else\n*/\n#undef\n#\telse\nb\n#endif",
            "b",
        ),
        ("#if 0\n# \nelse\n# \ndefine\n#e\\\nlse\nb\n#endif", "b"),
        (
            "#if 0\n#i\\\nf 1\n#else\n#endif\n\n\n  #  else\nb\n#endif",
            "b",
        ),
    ]);
    assert_eq!(
        run_with("#if 0\n#elifndef a\nb\n#endif", &strict(Standard::C17)),
        ""
    );
}

#[test]
fn mistakes_are_named() {
    check(&[
        ("#if 1 / 0\n#endif", "1: division by zero in '#if'"),
        ("#if\n#endif", "1: expected an expression after 'if'"),
        ("#if 1 2\n#endif", "1: expected an operator before '2'"),
        ("#if 1.0\n#endif", "1: '#if' cannot use a floating constant"),
        (
            "#if F(1)\n#endif",
            "1: there is no function-like macro called 'F'",
        ),
        (
            "#if 0x7fffffffffffffff + 1\n#endif",
            "1: integer overflow in '#if'",
        ),
        ("\n#ifdef a\n", "2: '#ifdef' has no '#endif'"),
        (
            "#if 1\n#else\n#elif 1\n#endif a\n#endif",
            "3: '#elif' after '#else'\n4: extra tokens at the end of '#endif'\n5: '#endif' without '#if'",
        ),
        (
            "#error don't  do /**/ it\n#inculde",
            "1: #error don't  do /**/ it\n2: unknown directive '#inculde'",
        ),
        ("#line x", "1: 'x' is not a line number"),
        (
            &format!("#if {}", "(".repeat(1_000_000)),
            "1: expression is nested more than 5000 deep\n1: '#if' has no '#endif'",
        ),
    ]);
}

#[test]
fn extensions_are_reported_on_request() {
    let mut session = Session::default();
    session.warnings.make_pedantic_errors();
    tokens(
        "#define f(a...)\n#define g(a, ...)\ng(1)\n#ident \"x\"\n#include <limits.h>",
        &strict(Standard::C17),
        &mut session,
    );
    let expected = "1: ISO C does not allow named variadic macros\n\
        3: ISO C before C23 needs an argument for the '...' of a macro\n4: '#ident' is an extension";
    assert_eq!(
        (messages(&session).as_str(), session.error_count()),
        (expected, 3)
    );
}

#[test]
fn only_some_pragmas_reach_the_parser() {
    check(&[
        (
            "#define n 1\n#pragma pack(push, n)\n#pragma omp parallel\n#pragma\na",
            "<pragma pack ( push , n ) > a",
        ),
        (
            "#define p(x) _Pragma(#x)\n#define twice(x) x x\ntwice(p(weak \"f\") a)",
            "<pragma weak \"f\" > a <pragma weak \"f\" > a",
        ),
        (
            "#define a 1\n#pragma push_macro(\"a\")\n#undef a\na _Pragma(\"pop_macro(\\\"a\\\")\") a",
            "a 1",
        ),
    ]);
}

fn print(source: &str, language: Language, printing: PrintOptions) -> String {
    let options = Options {
        language,
        omits_target_macros: true,
        is_freestanding: true,
        ..Options::default()
    };
    let mut session = Session::default();
    let text = start(source, &options, &mut session).print(printing, &mut session);
    assert_eq!(messages(&session), "");
    String::from_utf8(text).unwrap()
}

#[test]
fn printed_text_keeps_lines_and_keeps_tokens_apart() {
    let source = "#define m -\n#define id(x) x\n  m-m id(a)id(b) id(.)id(.).\n\nid(/)* _Pragma(\"any thing\") c\n#line 90\nd";
    let text = print(source, Language::C, PrintOptions::default());
    let expected = "# 1 \"t.c\"\n\n\n  - - - a b . . .\n\n/ *\n# 5 \"t.c\"\n#pragma any thing\n# 5 \"t.c\"\n c\n# 90 \"t.c\"\nd\n";
    assert_eq!(&text[text.rfind("# 1 \"t.c\"").unwrap()..], expected);
}

#[test]
fn macros_are_listed_as_they_were_defined() {
    let source = "#define a \n#define f(x,y...) #x ## y __VA_OPT__(, (x))\n#define g(...) x ## __VA_OPT__(y) #__VA_OPT__()\n";
    let text = print(
        source,
        Language::C,
        PrintOptions {
            macros: MacroListing::Only,
            ..PrintOptions::default()
        },
    );
    assert!(
        text.starts_with("#define __STDC__ 1\n") && text.ends_with(source),
        "{text}"
    );
}

#[test]
fn assembly_keeps_its_comments_and_immediates() {
    let source = "#define N 4\n#define L(x) x##: mov #N, .x\n# a comment\n#1 too\n\tadd $N, %eax # it's N\nL(a)";
    let text = print(
        source,
        Language::Assembly,
        PrintOptions {
            omits_line_markers: true,
            ..PrintOptions::default()
        },
    );
    assert_eq!(
        text,
        "# a comment\n#1 too\n add $4, %eax # it's N\na: mov #4, .a\n"
    );
}
