//! Jack, the language of the nand2tetris course. A program is a list of classes, each a file's name and its text.
//!
//! ```
//! let program = [("Main.jack", "class Main { function void main() { do Output.printInt(6 * 7); return; } }")];
//! assert!(quadcc::jack::compile(&program)?.value[0].starts_with("function Main.main 0"));
//! assert_eq!(quadcc::jack::run(&program, "", 1_000_000)?.value.trim(), "42");
//! # Ok::<(), quadcc::Error>(())
//! ```

use std::collections::VecDeque;

use quad_base::{Session, Span};
use quad_hack::emulator::{Setting, Vm};
use quad_hack::run::{self, End, KeyScript, Keyboard, Run};
use quad_hack::translate::Effort;
use quad_inspect::View;
use quad_inspect::jack::Input;

use crate::{Error, Format, Output, Stage};

fn with_input<T>(
    classes: &[(&str, &str)],
    work: impl FnOnce(&Input, &mut Session) -> Option<T>,
) -> Result<Output<T>, Error> {
    let mut session = Session::default();
    session.warnings.apply_flag("all");
    let mut jack = Vec::new();
    for &(name, text) in classes {
        let Some(file) = quad_hack::input::add(&mut session, name.into(), text.as_bytes().to_vec())
        else {
            return Output::of(None, &session);
        };
        jack.push(file);
    }
    let input = Input {
        jack,
        vm: Vec::new(),
        is_whole_program: true,
        dialect: Default::default(),
        effort: Effort::Plain,
    };
    let value = work(&input, &mut session);
    Output::of(value, &session)
}

/// The VM code of each class, the same as the course's compiler writes.
pub fn compile(classes: &[(&str, &str)]) -> Result<Output<Vec<String>>, Error> {
    with_input(classes, |input, session| {
        let project = input.compile(session);
        let texts = project.modules().map(|module| module.text(&session.names));
        Some(texts.collect())
    })
}

/// One stage of the work.
pub fn show(
    classes: &[(&str, &str)],
    stage: Stage,
    format: Format,
) -> Result<Output<String>, Error> {
    with_input(classes, |input, session| {
        quad_inspect::jack::stage(stage.inner(), &View::default(), input, session)
            .map(|listing| format.write(stage, &listing, session))
    })
}

/// Runs the program with the OS, types `input` on its keyboard, and gives the text that it prints.
/// A fault is an error, and so is a run of more than `max_steps`.
pub fn run(classes: &[(&str, &str)], input: &str, max_steps: u64) -> Result<Output<String>, Error> {
    with_input(classes, |classes, session| {
        let program = classes.compile(session).link(session)?;
        if program.entry(&session.names).is_none() {
            session.error(
                Span::default(),
                "there is nothing to run: the program has no Main.main",
            );
        }
        let machine = Box::new(Vm::new(session, program, Setting::Program)?);
        let mut text = Vec::new();
        let keyboard = Keyboard::new(
            KeyScript::default(),
            Some(Box::new(VecDeque::from_iter(input.bytes()))),
        );
        let options = run::Options {
            max_steps: Some(max_steps),
            text: Some(&mut text),
            ..run::Options::default()
        };
        let end = Run::new(session, machine, keyboard, options).to_end();
        match end {
            End::Fault(diagnostic) => session.report(diagnostic),
            End::StepLimit => session.error(
                Span::default(),
                format!("the program was still running after {max_steps} steps"),
            ),
            _ => {}
        }
        Some(String::from_utf8_lossy(&text).into_owned())
    })
}
