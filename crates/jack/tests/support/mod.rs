//! Builds a program that is in memory, and runs it in each of the three ways.

use std::collections::VecDeque;

use quad_base::{Session, Style};
use quad_hack::asm::assemble;
use quad_hack::emulator::{Cpu, Machine, Setting, Vm};
use quad_hack::input;
use quad_hack::run::{End, KeyScript, Keyboard, Options, Run};
use quad_hack::translate::{Effort, translate};
use quad_hack::vm::Program;
use quad_jack::{Dialect, Project};

const MOST_STEPS: u64 = 500_000_000;

/// `files` are pairs of a name and a text.
pub fn build(files: &[(String, String)], dialect: Dialect) -> (Session, Option<Program>) {
    let mut session = Session::default();
    session.warnings.apply_flag("all");
    let mut add = |extension: &str| -> Vec<_> {
        let files = files.iter().filter(|file| file.0.ends_with(extension));
        files
            .map(|(name, text)| {
                input::add(&mut session, name.clone(), text.clone().into_bytes()).unwrap()
            })
            .collect()
    };
    let (jack, vm) = (add(".jack"), add(".vm"));
    let program =
        Project::compile_files(&mut session, &jack, &vm, true, dialect).link(&mut session);
    (session, program)
}

#[derive(Debug)]
pub struct Outcome {
    pub text: String,
    pub end: End,
    /// From the start of the heap to the end of the screen.
    pub memory: Vec<i16>,
}

/// Runs on the VM emulator, or on the CPU after translation with some `effort`.
pub fn run(
    session: &mut Session,
    program: &Program,
    effort: Option<Effort>,
    typed: &str,
) -> Outcome {
    let machine: Option<Box<dyn Machine>> = match effort {
        None => Vm::new(session, program.clone(), Setting::Program).map(|vm| Box::new(vm) as _),
        Some(effort) => translate(session, program, effort)
            .and_then(|assembly| assemble(session, &assembly))
            .map(|rom| Box::new(Cpu::new(rom, Setting::Program)) as _),
    };
    let machine = machine.unwrap_or_else(|| panic!("{}", session.render_diagnostics(Style::Plain)));
    let keyboard = Keyboard::new(
        KeyScript::default(),
        Some(Box::new(VecDeque::from_iter(typed.bytes()))),
    );
    let mut text = Vec::new();
    let options = Options {
        max_steps: Some(MOST_STEPS),
        text: Some(&mut text),
        ..Options::default()
    };
    let mut run = Run::new(session, machine, keyboard, options);
    let end = run.to_end();
    let memory = run.machine().ram().words()
        [quad_hack::memory::HEAP.into()..quad_hack::memory::KEYBOARD.into()]
        .to_vec();
    Outcome {
        text: String::from_utf8(text).unwrap(),
        end,
        memory,
    }
}

/// Checks that Hack code, plain and optimised, does what the VM emulator did.
pub fn assert_hack_agrees(
    session: &mut Session,
    program: &Program,
    typed: &str,
    expected: &Outcome,
    context: &str,
) {
    let message = |end: &End| {
        if let End::Fault(fault) = end {
            fault.message.clone()
        } else {
            format!("{end:?}")
        }
    };
    for effort in [Effort::Plain, Effort::Optimized] {
        let actual = run(session, program, Some(effort), typed);
        assert_eq!(
            (&actual.text, message(&actual.end)),
            (&expected.text, message(&expected.end)),
            "{effort:?}: {context}"
        );
        let difference = actual
            .memory
            .iter()
            .zip(&expected.memory)
            .position(|(actual, expected)| actual != expected);
        assert_eq!(
            difference, None,
            "{effort:?}: the offset in the heap of a word that differs: {context}"
        );
    }
}
