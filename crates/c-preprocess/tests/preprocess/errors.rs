//! The errors that the tests of each feature do not meet.

use quad_base::files::Memory;
use quad_base::text::source_text;
use quad_base::{Files, Session, limits};
use quad_c_preprocess::Options;

use crate::{check, messages, run_with, tokens};

#[test]
#[rustfmt::skip]
fn each_mistake_has_its_message() {
    check(&[
        ("#if defined 1\n#endif", "1: expected the name of a macro after 'defined'"),
        ("#if defined(a\n#endif", "1: missing ')' after the operand of 'defined'"),
        ("#if 1)\n#endif", "1: ')' has no matching '('"),
        ("#if 1 ? 2\n#endif", "1: expected ':' after '2'"),
        ("#if \"a\"\n#endif", "1: expected an integer expression before '\"a\"'"),
        ("#if 1i\n#endif", "1: '#if' cannot use the constant '1i'"),
        ("#if 9223372036854775808\n#endif", "1: integer constant is so large that it is unsigned"),
        ("#if '\\x'\n#endif", "1: '\\x' needs a hexadecimal digit after it"),
        ("#if '\\u12'\n#endif", "1: incomplete universal character name\n1: multi-character character constant"),
        ("#if __has_builtin(1)\n#endif", "1: malformed operand of '__has_builtin'"),
        ("__has_include(\"a.h\")", "1: '__has_include' can be used only in a directive"),
        ("#include a", "1: '#include' expects \"FILE\" or <FILE>"),
        ("#embed \"a\" limit(1) limit(2)", "1: malformed or repeated parameter of '#embed'"),
        ("#embed \"a\" limit(-1)", "1: the limit of '#embed' is negative"),
        ("#define 1", "1: expected the name of a macro"),
        ("#line", "1: expected a line number after '#line'"),
        ("#line 1 a", "1: expected a file name in double quotes"),
        ("#pragma push_macro(a)", "1: expected (\"NAME\") after this pragma"),
        ("#pragma GCC poison 1", "1: expected an identifier to poison"),
        ("#pragma GCC error", "1: expected a string after this pragma"),
        ("#define f(1)", "1: expected the name of a parameter"),
        ("#define f(a b)", "1: expected ',' or ')' in the macro's parameters"),
        ("#define f(...) __VA_OPT__(__VA_OPT__())", "1: '__VA_OPT__' cannot appear inside '__VA_OPT__'"),
        ("#define f(...) __VA_OPT__ a", "1: expected '(' after '__VA_OPT__'"),
        ("#define f(...) __VA_OPT__(a", "1: unterminated '__VA_OPT__'"),
    ]);
}

#[test]
fn a_wide_literal_is_utf8() {
    let messages = run_with(b"#if L'a\xe9'\n#endif", &Options::default());
    assert!(
        messages.starts_with("1: a wide literal must be written in UTF-8"),
        "{messages}"
    );
}

#[test]
fn rich_text_is_no_source() {
    let error = source_text(br"{\rtf1 int main".to_vec()).unwrap_err();
    assert_eq!(error.to_string(), "it is rich text; save it as plain text");
}

#[test]
fn reading_stops_after_many_errors() {
    let messages = run_with("#error\n".repeat(100), &Options::default());
    assert!(
        messages.ends_with("50: #error\n0: stopping after 50 errors"),
        "{messages}"
    );
}

#[test]
fn parameters_are_limited() {
    let names = Vec::from_iter((0..=limits::MACRO_PARAMETERS).map(|number| format!("p{number}")));
    let source = format!("#define f({})", names.join(","));
    assert_eq!(
        run_with(source, &Options::default()),
        "1: a macro may have at most 32767 parameters"
    );
}

#[test]
fn inclusions_are_limited() {
    let many = |name: &str| format!("#include \"{name}\"\n").repeat(500);
    let mut session = Session::default();
    session.files = Files::new(Memory::from_iter([
        ("a.h", many("b.h")),
        ("b.h", String::new()),
    ]));
    tokens(many("a.h"), &Options::default(), &mut session);
    assert!(messages(&session).ends_with(": files are included more than 200000 times"));
}

#[test]
fn all_the_source_is_limited() {
    let comment = format!("/*{}*/", " ".repeat(1 << 24));
    let mut session = Session::default();
    session.files = Files::new(Memory::from_iter([("a.h", comment)]));
    tokens(
        "#include \"a.h\"\n".repeat(128),
        &Options::default(),
        &mut session,
    );
    assert_eq!(
        messages(&session),
        "128: the source, with its headers, is larger than the limit of 2 GB"
    );
}
