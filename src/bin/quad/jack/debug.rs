//! `quad debug`

use std::collections::VecDeque;
use std::io;

use quad_debugger::{Hack, Jack, Names};
use quad_hack::emulator::{Cpu, Setting, Vm};
use quad_hack::run::{KeyScript, Keyboard, Replay};
use quadcc::terminal;

use super::{Done, Input, Job, Reported, misuse};
use crate::cli;
use crate::debug::{converse, input};

pub(super) fn debug(job: &mut Job, arguments: &cli::Debug) -> Done {
    if !arguments.arguments.is_empty() || arguments.confinement != cli::Confinement::default() {
        return misuse("arguments and the VM's flags are for C");
    }
    let failed = |error: quad_driver::Error| {
        terminal::complain(&error.render(terminal::style(&Default::default())));
        Reported
    };
    let typed = VecDeque::from(input(arguments).map_err(failed)?.unwrap_or_default());
    let keyboard = Keyboard::new(KeyScript::default(), Some(Box::new(typed)));
    let mut text = io::stdout();
    let files = job.input(&arguments.sources.files)?;
    let Input::Program(sources) = &files else {
        let rom = job.hack_code(&files)?.rom;
        job.print_diagnostics();
        let replay = Replay::new(
            &job.session,
            Cpu::new(rom.clone(), Setting::Program),
            keyboard,
            &mut text,
        );
        return converse(Hack::of_cpu(&job.session, &rom, replay)).map_err(failed);
    };
    let project = job.compile(sources);
    let names = Names::of(&project, &job.session);
    let program = project.link(&mut job.session).ok_or(Reported)?;
    super::run::check_for_entry(job, sources, &program)?;
    let vm = Vm::new(&mut job.session, program, Setting::Program).ok_or(Reported)?;
    job.print_diagnostics();
    converse(Jack::of_vm(
        &job.session,
        names,
        Replay::new(&job.session, vm, keyboard, &mut text),
    ))
    .map_err(failed)
}
