//! Test scripts and key scripts, on a program that reads the keyboard for ever.
#![no_main]

use std::path::Path;

use quad_base::{Session, Span};
use quad_fuzz::hack::{run, with_file};
use quad_hack::emulator::{Setting, Vm};
use quad_hack::run::KeyScript;
use quad_hack::vm::{self, Program};
use quad_hack::{input, script};

const POLLER: &str =
    "label L\npush constant 24576\npop pointer 1\npush that 0\npop static 0\ngoto L\n";

fn poller(session: &mut Session) -> Option<Program> {
    let file = input::add(session, "Poller.vm".into(), POLLER.as_bytes())?;
    let module = vm::parse(session, file)?;
    Program::link(session, &[module])
}

struct Loader {
    may_run: bool,
}

impl script::Loader for Loader {
    fn program(&self, session: &mut Session, _: &Path) -> Option<Program> {
        if self.may_run { poller(session) } else { None }
    }

    fn chip(&self, _: &mut Session, _: &Path, _: Span) -> Option<Box<dyn script::Chip>> {
        None
    }
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    with_file("some.keys", text, |session, file| {
        let (keys, program) = (KeyScript::parse(session, file)?, poller(session)?);
        Vm::new(session, program, Setting::Program).map(|vm| run(session, vm, keys))
    });
    // A path could lead out of the folder, and a large count only takes time.
    if !text.contains(&b'/')
        && !text
            .windows(6)
            .any(|word| word.iter().all(u8::is_ascii_digit))
    {
        // So does an endless loop, which is read but gets no program to run.
        let may_run = !text
            .windows(5)
            .any(|word| word.eq_ignore_ascii_case(b"while"));
        with_file("Some.tst", text, |session, file| {
            script::run(
                session,
                file,
                Path::new("no such folder"),
                &Loader { may_run },
            );
            Some(())
        });
    }
});
