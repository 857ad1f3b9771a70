//! `quad run`

use std::io::{self, BufWriter, Write};
use std::path::Path;

use quad_base::{Diagnostic, Span};
use quad_hack::emulator::{Cpu, Machine, Setting, Vm};
use quad_hack::input;
use quad_hack::run::{End, KeyScript, Keyboard, Options, Run, Typing};
use quad_hack::vm::Program;
use quad_hdl::Computer;
use quad_jack::Sources;
use quadcc::terminal::complain;

use super::display::{self, Display};
use super::stdin::Stdin;
use super::{Done, Input, Job, Reported, misuse};
use crate::cli;
use crate::outcome::Status;

pub(super) fn run(job: &mut Job, arguments: &cli::Run) -> Done {
    let emulation = &arguments.emulation;
    if !arguments.arguments.is_empty() {
        return misuse("a Jack program takes no arguments");
    }
    if arguments.checking.json || !arguments.checking.allow.is_empty() {
        return misuse("'--allow' and '--json' are for C");
    }
    let screenshot = emulation.screenshot.as_deref();
    if screenshot.is_some_and(|path| !matches!(&*input::extension(path), "png" | "pbm")) {
        return misuse("the screenshot's name ends in .png or .pbm");
    }
    let machine = load(job, arguments)?;
    let script = emulation
        .keys
        .as_deref()
        .map(|path| key_script(job, path))
        .transpose()?
        .unwrap_or_default();
    job.print_diagnostics();

    let title = arguments.sources.files[0].display().to_string();
    // A trace would be written over a screen in the terminal.
    let display = if emulation.headless {
        None
    } else {
        Display::open(&title, !arguments.trace)
    };
    let (mut text, mut trace) = (io::stdout(), BufWriter::new(io::stderr()));
    let options = Options {
        max_steps: arguments.max_steps,
        text: (!matches!(display, Some(Display::Terminal))).then_some(&mut text as &mut dyn Write),
        trace: arguments.trace.then_some(&mut trace as &mut dyn Write),
        profile: emulation.profile,
    };
    let typing = display
        .is_none()
        .then(|| Box::new(Stdin::default()) as Box<dyn Typing>);
    let mut run = Run::new(
        &job.session,
        machine,
        Keyboard::new(script, typing),
        options,
    );
    let end = match display {
        Some(display) => display::play(display, &mut run, emulation.speed, job.interrupts),
        None => run.to_end(),
    };
    let screen = run.screen();
    let picture = screenshot.map(|path| {
        (
            path,
            if input::extension(path) == "png" {
                screen.to_png()
            } else {
                screen.to_pbm()
            },
        )
    });
    complain(&run.profile().unwrap_or_default().to_string());
    let status = match end {
        End::Halted | End::Quit => Status::SUCCESS,
        End::StepLimit => {
            complain(&format!(
                "stopped at the limit of {} steps\n",
                arguments.max_steps.unwrap_or_default()
            ));
            Status::STEP_LIMIT
        }
        End::Fault(diagnostic) => {
            job.session.report(diagnostic);
            Status::FAULT
        }
        End::Unwritable(cause) => return Err(job.unprintable(cause)),
    };
    picture.map_or(Ok(()), |(path, bytes)| job.write(path, bytes))?;
    Ok(status)
}

fn load(job: &mut Job, arguments: &cli::Run) -> Done<Box<dyn Machine>> {
    let input = job.input(&arguments.sources.files)?;
    let emulation = &arguments.emulation;
    if let Input::Program(sources) = &input
        && emulation.chips.is_none()
    {
        let program = job.link(sources)?;
        check_for_entry(job, sources, &program)?;
        let vm = Vm::new(&mut job.session, program, Setting::Program).ok_or(Reported)?;
        return Ok(Box::new(vm));
    }
    let code = job.hack_code(&input)?;
    if let (Input::Program(sources), Some(program)) = (&input, &code.program) {
        check_for_entry(job, sources, program)?;
    }
    let Some(folder) = &emulation.chips else {
        return Ok(Box::new(Cpu::new(code.rom, Setting::Program)));
    };
    let computer = Computer::new(&mut job.session, folder, code.rom, emulation.compare);
    Ok(Box::new(computer.ok_or(Reported)?))
}

/// Bare VM code starts at its first command, but Jack needs a `Main.main`.
fn check_for_entry(job: &mut Job, sources: &Sources, program: &Program) -> Done<()> {
    let can_start = match program.functions.as_slice().first() {
        Some(first) => !first.is_declared || sources.jack.is_empty(),
        None => false,
    };
    if can_start || program.entry(&job.session.names).is_some() {
        return Ok(());
    }
    let error = Diagnostic::error(
        Span::default(),
        "there is nothing to run: the program has no Main.main",
    );
    let help = if sources.is_whole_program {
        "add 'function void main()' to class Main"
    } else {
        "name the program's folder"
    };
    job.session.report(error.with_help(help));
    Err(Reported)
}

fn key_script(job: &mut Job, path: &Path) -> Done<KeyScript> {
    let file = job.read(path)?;
    KeyScript::parse(&mut job.session, file).ok_or(Reported)
}
