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

#[track_caller]
fn check_refused(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        let error = reprint(&format!("quad-ir 1\n{source}")).expect_err(source);
        assert_eq!(error.split_once(": ").unwrap().1, *expected, "{source}");
    }
}

#[test]
#[rustfmt::skip]
fn each_mistake_of_syntax_has_its_message() {
    check_refused(&[
        ("thing", "expected a declaration"),
        ("import @a b", "expected the end of the line"),
        ("import @a\nimport @a", "this global is declared twice"),
        ("import a", "expected '@'"),
        ("import @", "expected a name"),
        ("import @a visibility odd", "expected a visibility"),
        ("data @a size -1", "expected a number that fits here"),
        ("data @a size 1 = a", "expected a string"),
        ("data @a size 1 = \"\\q\"", "this string is not closed, or has an unknown escape"),
        ("import @\"\\ff\"", "this string is not UTF-8"),
        ("function @f() {", "this function has no closing '}'"),
        ("function @f() {\n}", "this function has no blocks"),
        ("function @f() {\nstart(i32 %y):\nreturn\n}", "the first block takes its parameters from the function"),
        ("function @f() {\nreturn\n}", "expected the heading of a block, such as 'start:'"),
        ("function @f(odd %x) {\nstart:\nunreachable\n}", "expected a type"),
        ("function @f(chain %c, i32 %x) {\nstart:\nunreachable\n}", "the chain must come last"),
        ("function @f() floats odd {\nstart:\nunreachable\n}", "expected 'free', 'trapping' or 'strict'"),
        ("function @f() protector odd {\nstart:\nunreachable\n}", "expected a kind of stack protector"),
        ("function @f(i32 %x) -> i32 {\nstart:\nslot s size 1 align 1\n}", "expected a name that starts with '$'"),
        ("function @f(i32 %x) -> i32 {\nstart:\nslot $s size 1 align 1\nslot $s size 1 align 1\n}", "this slot is declared twice"),
        ("function @f(i32 %x) -> i32 {\nstart:\nslot $s size 1 align 1 call 2 to 2\n}", "this period is empty"),
        ("function @f(i32 %x) -> i32 {\nstart:\nstore $s, 1\n}", "expected a declared slot"),
        ("function @f(i32 %x) -> i32 {\nstart:\nodd\n}", "expected an operation"),
        ("function @f(i32 %x) -> i32 {\nstart:\njump %x\n}", "expected the name of a block"),
        ("function @f(i32 %x) -> i32 {\nstart:\nreturn %\n}", "expected the name of a value"),
        ("function @f() {\nstart:\nreturn 1\n}", "this operand needs a type"),
        ("function @f(i32 %x) -> i32 {\nstart:\nstore @f:odd, 1\n}", "expected a binding"),
        ("function @f(i32 %x) -> i32 {\nstart:\nstore @f + 4294967296, 1\n}", "this offset is too large"),
        ("function @f(i32 %x) -> i32 {\nstart:\nasm \"\"(odd)\n}", "expected an operand"),
    ]);
}

#[test]
#[rustfmt::skip]
fn each_broken_rule_has_its_message() {
    check_refused(&[
        ("function @f(i32 %x) -> i32 {\nstart:\nslot $s size 1 align 3\nreturn\n}", "invalid IR: a slot's alignment must be a power of two, and its size within the limit"),
        ("label @l = @f\nfunction @f(i32 %x) -> i32 {\nstart:\nlabel @l = start\nreturn\n}", "invalid IR: a label must be a block of the layout that has no parameters and is not the entry"),
        ("function @f(i32 %x) -> i32 {\nstart:\njump a\na:\n}", "invalid IR: a block must end with a terminator"),
        ("function @f(i32 %x) -> i32 {\nstart:\njump a\na(void %y):\nreturn\n}", "invalid IR: a parameter must have a type"),
        ("function @f(i32 %x) -> i32 {\nstart:\njump start\n}", "invalid IR: an edge must go to a block of the layout other than the entry"),
        ("function @f(i32 %x) -> i32 {\nstart:\njump a, a\na:\nreturn\n}", "invalid IR: a jump must have one edge"),
        ("function @f(i32 %x) -> i32 {\nstart:\nbranch %x, a\na:\nreturn\n}", "invalid IR: a branch must have two edges"),
        ("function @f(i32 %x) -> i32 {\nstart:\nswitch %x, a, 3 to 1: a\na:\nreturn\n}", "invalid IR: a case must be a range of its type"),
        ("function @f(i8 %x) {\nstart:\nunreachable\n}", "invalid IR: an integer must be passed in at least 32 bits"),
        ("function @f(pair i8 i32) {\nstart:\nunreachable\n}", "invalid IR: a tuple must hold scalars"),
        ("function @f({size 4 align 3} %s) {\nstart:\nunreachable\n}", "invalid IR: an alignment must be a power of two"),
        ("function @f({size 4 align 4, i64 at 0} %s) {\nstart:\nunreachable\n}", "invalid IR: a field must lie within its aggregate"),
        ("function @f(i32 %x) -> i32 {\nstart:\nasm \"\"(tied 1 %x)\nreturn\n}", "invalid IR: a tied input must name an output"),
        ("function @f(i32 %x) -> i32 {\nstart:\nasm \"\"(memory %x)\nreturn\n}", "invalid IR: a memory operand must be a pointer"),
        ("function @f(i32 %x) -> i32 {\nstart:\n%a = asm \"\"()\nasm \"\"(input \"r\" %a)\nreturn\n}", "invalid IR: an input must have a type"),
        ("import @a align 3", "invalid IR in 'a': an alignment must be a power of two"),
        ("import @\"\"", "invalid IR in '': a name must have characters, and no null"),
        ("data @a common size 1 = \"a\"", "invalid IR in 'a': only zeroed data may be common"),
        ("import @a\nalias @b = @a", "invalid IR in 'b': an alias or resolver must lead to a definition"),
        ("data @a size 2147483648", "invalid IR in 'a': data must be within the limit on an object's size"),
        ("data @a size 1 = \"ab\"", "invalid IR in 'a': the bytes must fit in the size"),
        ("data @a size 2000000000 = \"a\"\ndata @b size 2000000000 = \"b\"", "invalid IR in 'b': all the initialized data must be within its limit"),
        ("data @a size 16, at 4: @a, at 8: @a", "invalid IR in 'a': relocations must be sorted and disjoint"),
        ("data @a size 4, at 0: @a", "invalid IR in 'a': a relocation must lie within its data"),
        ("data @a size 4, at 0: @a minus @a size 4", "invalid IR in 'a': a difference must be between labels of one function, in an integer of at most eight bytes"),
        ("label @l = @f\nfunction @f(i32 %x) -> i32 {\nstart:\nreturn\n}", "invalid IR in 'l': a function or label must have code"),
        ("import @l\nfunction @f(i32 %x) -> i32 {\nstart:\nlabel @l = a\njump a\na:\nreturn\n}", "invalid IR in 'f': a label must name its function"),
        ("label @l = @f\nfunction @f(i32 %x) -> i32 {\nstart:\nlabel @l = a\nlabel @l = a\njump a\na:\nreturn\n}", "invalid IR in 'f': a label must stand at only one block"),
        ("data @a size 4\nfunction @f(i32 %x) -> i32 {\nstart:\nstore @a:localtls, 1\nreturn\n}", "invalid IR in 'f': a reference must be thread-local exactly if its global is"),
    ]);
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
