//! What `-O` makes of programs that the random ones do not cover.

mod support;

use quad_base::Style;
use quad_hack::asm::assemble;
use quad_hack::translate::{Effort, translate};
use quad_jack::Dialect;

/// Checks that the program prints `expected`, however it is run.
fn assert_prints(files: &[(String, String)], expected: &str) {
    let (mut session, program) = support::build(files, Dialect::default());
    let program = program.unwrap_or_else(|| panic!("{}", session.render_diagnostics(Style::Plain)));
    let outcome = support::run(&mut session, &program, None, "");
    assert_eq!(outcome.text.trim_end(), expected);
    support::assert_hack_agrees(&mut session, &program, "", &outcome, expected);
}

/// `main` leaves a number on the stack. Commands are separated by commas.
fn assert_vm_result(main: &str, others: &str, expected: i16) {
    let text = format!("function Main.main 1, {main}, call Output.printInt 1, return, {others}")
        .replace(',', "\n");
    assert_prints(&[("Main.vm".into(), text)], &expected.to_string());
}

#[test]
fn values_may_wait_on_the_stack_across_a_jump() {
    let choice =
        "push static 0, if-goto A, push constant 2, goto B, label A, push constant 3, label B";
    assert_vm_result(&format!("push constant 40, {choice}, add"), "", 42);
}

#[test]
fn temp_may_carry_a_value_between_functions() {
    let double = "function Main.double 0, push temp 3, push temp 3, add, pop temp 3, push constant 0, return";
    assert_vm_result(
        "push constant 21, pop temp 3, call Main.double 0, pop temp 0, push temp 3",
        double,
        42,
    );
}

#[test]
fn a_function_may_use_its_callers_pointers() {
    let main = "push constant 9000, pop pointer 1, push constant 42, pop that 1, call Main.get 0";
    assert_vm_result(main, "function Main.get 0, push that 1, return", 42);
}

#[test]
fn a_value_on_the_stack_outlives_its_variable() {
    let main = "push constant 50, pop static 0, push static 0, push constant 8, pop static 0, push static 0, sub";
    assert_vm_result(main, "", 42);
}

#[test]
fn the_os_may_be_the_programs_own() {
    let main = r#"class Main { function void main() { do Output.printString("6 * 7 = "); do Output.printInt(6 * 7); return; } }"#;
    let own = [
        ("Main.jack", main),
        ("Math.jack", include_str!("../os/Math.jack")),
        ("Memory.jack", include_str!("../os/Memory.jack")),
        ("String.jack", include_str!("../os/String.jack")),
    ];
    assert_prints(
        &own.map(|(name, text)| (name.into(), text.into())),
        "6 * 7 = 42",
    );
}

#[test]
fn a_program_too_big_for_the_rom_fits_when_optimised() {
    let prints: String = (0..150)
        .map(|line| format!("do Output.printString(\"This is line number {line}.\");"))
        .collect();
    let text = format!("class Main {{ function void main() {{ {prints} return; }} }}");
    let (mut session, program) = support::build(&[("Main.jack".into(), text)], Dialect::default());
    let program = program.unwrap();
    let outcome = support::run(&mut session, &program, Some(Effort::Optimized), "");
    assert_eq!(
        outcome.text,
        support::run(&mut session, &program, None, "").text
    );

    let plain = translate(&mut session, &program, Effort::Plain).unwrap();
    assert!(assemble(&mut session, &plain).is_none());
    assert!(
        session
            .render_diagnostics(Style::Plain)
            .contains("the largest parts are Main.main (")
    );
}
