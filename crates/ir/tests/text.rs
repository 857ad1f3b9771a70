//! The text form and the verifier.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quad_base::{FileOrigin, Session, Text};
use quad_ir::text;

const EVERY_FORM: &str = include_str!("every_form.ir");

/// The program printed again, or the first error with its line.
fn reprint(source: &str) -> Result<String, String> {
    let mut session = Session::default();
    let bytes = Text::new(source.as_bytes().to_vec().into());
    let file = session
        .sources
        .add_file("t.ir".into(), bytes, FileOrigin::default())
        .unwrap();
    let program = text::parse(file, &mut session).ok_or_else(|| {
        let error = &session.diagnostics()[0];
        format!(
            "{}: {}",
            session.sources.position(error.span.start).unwrap().line,
            error.message
        )
    })?;
    Ok(text::print(&program, &session.names))
}

#[test]
fn every_form_parses_back() {
    assert_eq!(reprint(EVERY_FORM).unwrap(), EVERY_FORM);
    assert_eq!(
        reprint(&format!(
            "\u{feff}{}",
            EVERY_FORM.replace('\n', " # note\r\n")
        ))
        .unwrap(),
        EVERY_FORM
    );
}

#[test]
fn names_are_free_and_may_be_used_above_their_definitions() {
    let source = "quad-ir 1\nfunction @f() -> i32 {\nstart:\njump late\nearly:\nreturn %sum\nlate:\n%sum: i32 = add 1, 0xff\njump early\n}";
    let expected = "quad-ir 1\n\nfunction @f() -> i32 {\nb0:\n    jump b2\nb1:\n    return %0\nb2:\n    %0: i32 = add 1, 255\n    jump b1\n}\n";
    assert_eq!(reprint(source).unwrap(), expected);
}

#[test]
fn broken_functions_are_refused_at_the_line_at_fault() {
    for (body, expected) in [
        ("return %y", "4: this name is not defined"),
        ("%x: i32 = neg 1", "4: this name is defined twice"),
        (
            "%y: i8 = neg 256",
            "4: expected a value, or a constant that fits 'i8'",
        ),
        ("call @g()", "4: this global is not declared"),
        (
            "%y: i32 = neg %x",
            "4: invalid IR: a block must end with its only terminator",
        ),
        (
            "%y: i64 = neg %x\nreturn",
            "4: invalid IR: the types of the operands and the result must suit the operation",
        ),
        (
            "%y: i32 = neg %y\nreturn",
            "4: invalid IR: a value's definition must dominate its uses",
        ),
        (
            "branch %x, a, b\na:\n%y: i32 = neg %x\njump b\nb:\nreturn %y",
            "9: invalid IR: a value's definition must dominate its uses",
        ),
        (
            "jump a(i64 1)\na(i32 %y):\nreturn",
            "4: invalid IR: an edge's arguments must match its target's parameters",
        ),
        (
            "return\na:\nreturn",
            "6: invalid IR: every block must be reachable",
        ),
        (
            "switch %x, a, 1 to 3: a, 3: a\na:\nreturn",
            "4: invalid IR: cases must be sorted and disjoint",
        ),
    ] {
        let source = format!("quad-ir 1\nfunction @f(i32 %x) -> i32 {{\nstart:\n{body}\n}}");
        assert_eq!(reprint(&source).unwrap_err(), expected);
    }
    assert_eq!(
        reprint("quad-ir 2").unwrap_err(),
        "1: a file of IR must begin with the line 'quad-ir 1'"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_text_is_refused_or_prints_stably(target: prop::sample::Index, source: prop::sample::Index) {
        let mut words: Vec<&str> = EVERY_FORM.split_inclusive([' ', '\n', '(', ',']).collect();
        *target.get_mut(&mut words) = *source.get(&words.clone());
        if let Ok(printed) = reprint(&words.concat()) {
            prop_assert_eq!(reprint(&printed), Ok(printed));
        }
    }
}
