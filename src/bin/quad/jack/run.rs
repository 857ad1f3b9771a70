//! `quad run`

use std::io::{self, BufWriter};
use std::path::Path;

use quad_base::Session;
use quad_hack::emulator::{Cpu, HeapCheck, Machine, Setting, Vm};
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
    check_options(arguments)?;
    let emulation = &arguments.emulation;
    let machine = load(job, arguments)?;
    let script = match &emulation.keys {
        Some(path) => key_script(job, path)?,
        None => KeyScript::default(),
    };
    job.print_diagnostics();

    let title = arguments.sources.files[0].display().to_string();
    // A trace would be written over a screen in the terminal.
    let display = if emulation.headless {
        None
    } else {
        Display::open(&title, !arguments.trace)
    };
    let mut text = io::stdout();
    let mut trace = BufWriter::new(io::stderr());
    let mut options = Options {
        max_steps: arguments.max_steps,
        profile: emulation.profile,
        ..Options::default()
    };
    if !matches!(display, Some(Display::Terminal)) {
        options.text = Some(&mut text);
    }
    if arguments.trace {
        options.trace = Some(&mut trace);
    }
    let typing: Option<Box<dyn Typing>> = match display {
        Some(_) => None,
        None => Some(Box::new(Stdin::default())),
    };
    let keyboard = Keyboard::new(script, typing);
    let mut run = Run::new(&job.session, machine, keyboard, options);
    let end = match display {
        Some(display) => display::play(display, &mut run, emulation.speed, job.interrupts),
        None => run.to_end(),
    };
    let picture = match &emulation.screenshot {
        Some(path) if input::extension(path) == "png" => Some((path, run.screen().to_png())),
        Some(path) => Some((path, run.screen().to_pbm())),
        None => None,
    };
    if let Some(profile) = run.profile() {
        complain(&profile.to_string());
    }
    let doubts_chips = emulation.chips.is_some()
        && !emulation.compare
        && has_ended_badly(&end, run.machine(), &job.session);
    let status = report_end(job, end, arguments)?;
    if doubts_chips {
        job.print_diagnostics();
        complain(
            "help: the program did not reach its end; if the chips are to blame, '--compare' finds where\n",
        );
    }
    if let Some((path, bytes)) = picture {
        job.write(path, bytes)?;
    }
    Ok(status)
}

fn check_options(arguments: &cli::Run) -> Done<()> {
    if !arguments.arguments.is_empty() {
        return misuse("a Jack program takes no arguments");
    }
    if arguments.confinement != cli::Confinement::default() {
        return misuse("'--dir', '--max-memory', '--max-output' and '--seed' are for C");
    }
    if arguments.checking.json {
        return misuse("'quad run --json' is for C");
    }
    if let Some(path) = &arguments.emulation.screenshot
        && !matches!(&*input::extension(path), "png" | "pbm")
    {
        return misuse("the screenshot's name ends in .png or .pbm");
    }
    Ok(())
}

fn allowed_faults(names: &[String]) -> Done<Vec<HeapCheck>> {
    let mut checks = Vec::new();
    for name in names {
        let Some(check) = HeapCheck::named(name) else {
            let kinds = HeapCheck::NAMES;
            return misuse(format!("for Jack, '--allow' takes one of{kinds}"));
        };
        checks.push(check);
    }
    Ok(checks)
}

/// Whether it stopped at a fault, or got stuck although it has a proper place to halt.
fn has_ended_badly(end: &End, machine: &dyn Machine, session: &Session) -> bool {
    match end {
        End::Fault(_) => true,
        End::Halted => {
            let regions = machine.regions(session);
            let has_os = regions.iter().any(|region| region.name == "Sys.halt");
            has_os && !machine.is_parked(session)
        }
        End::Quit | End::StepLimit | End::Unwritable(_) => false,
    }
}

fn report_end(job: &mut Job, end: End, arguments: &cli::Run) -> Done {
    match end {
        End::Halted | End::Quit => Ok(Status::SUCCESS),
        End::StepLimit => {
            let limit = arguments.max_steps.unwrap_or_default();
            complain(&format!("stopped at the limit of {limit} steps\n"));
            Ok(Status::STEP_LIMIT)
        }
        End::Fault(diagnostic) => {
            job.session.report(diagnostic);
            Ok(Status::FAULT)
        }
        End::Unwritable(cause) => Err(job.unprintable(cause)),
    }
}

fn load(job: &mut Job, arguments: &cli::Run) -> Done<Box<dyn Machine>> {
    let allowed = allowed_faults(&arguments.checking.allow)?;
    let input = job.input(&arguments.sources.files)?;
    let emulation = &arguments.emulation;
    if let Input::Program(sources) = &input
        && emulation.chips.is_none()
    {
        let program = job.link(sources)?;
        check_for_entry(job, sources, &program)?;
        let mut vm = Vm::new(&mut job.session, program, Setting::Program).ok_or(Reported)?;
        vm.allow(&allowed);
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

pub(super) fn check_for_entry(job: &mut Job, sources: &Sources, program: &Program) -> Done<()> {
    sources
        .check_for_entry(&mut job.session, program)
        .ok_or(Reported)
}

fn key_script(job: &mut Job, path: &Path) -> Done<KeyScript> {
    let file = job.read(path)?;
    KeyScript::parse(&mut job.session, file).ok_or(Reported)
}
