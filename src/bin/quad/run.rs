//! `quad run` for C: builds the program in a temporary folder, with checks unless `--native` says not, and starts it.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use quad_base::{Diagnostic, Loc, Session, Style, os_text};
use quad_driver::whole_program::{self, Extent};
use quad_driver::{Build, Error, Goal, Input, Interrupts, Options, temporary_folder};
use quad_inspect::Report;
use quadcc::terminal;

use crate::cli::Run;
use crate::outcome::Status;

const SIGPIPE: i32 = 13;

/// What `--json` has to say so far.
type Json = Option<Report>;

pub fn run(
    run: &Run,
    name: &Path,
    mut options: Options,
    interrupts: &Interrupts,
) -> Result<Status, Error> {
    let folder = temporary_folder()?;
    let program = folder
        .path()
        .join(name.file_name().unwrap_or("a.out".as_ref()));
    let mut log = program.clone().into_os_string();
    log.push(".json");
    options.goal = Goal::Linked;
    options.output = Some(program.clone());
    add_library_folders(&mut options);
    if !run.native {
        add_settings(run, log.as_ref(), &mut options);
        // A plug-in may call back.
        options
            .inputs
            .push(Input::LinkerArgument("--export-dynamic".into()));
    }

    let mut json: Json = run.checking.json.then(Report::default);
    let built = interrupts.removing_if_interrupted(folder.path(), || match &mut json {
        Some(report) => build_for_json(&options, interrupts, report),
        None => terminal::build(&options, interrupts),
    });
    match (built, &json) {
        (Ok(()), _) => {}
        (Err(error), None) => return Err(error),
        (Err(_), Some(report)) => {
            terminal::complain(&report.to_json_with_ending("error", Status::ERRORS.0.into()));
            return Ok(Status::ERRORS);
        }
    }

    let mut command = Command::new(&program);
    command.args(&run.arguments);
    let ended = quad_host::stand_in_for(command).map_err(|error| Error::io("run", name, &error))?;
    let status = ended
        .code()
        .or(ended.signal().map(|signal| 128 + signal))
        .unwrap_or_default();
    if let Some(report) = &mut json {
        let ending = report.add_from_runtime(&fs::read(log).unwrap_or_default());
        // It may have been only a child of the program that was stopped.
        let ending = ending.filter(|_| !ended.success());
        let usual = if ended.signal().is_some() {
            "signal"
        } else {
            "exit"
        };
        // The program may have left a line unfinished.
        terminal::complain("\n");
        terminal::complain(&report.to_json_with_ending(ending.as_deref().unwrap_or(usual), status));
    }
    drop(folder);
    pass_on_signal(ended, run.native);
    Ok(Status(status as u8))
}

/// The program looks for its libraries, and theirs, where the linker has found them.
fn add_library_folders(options: &mut Options) {
    let mut folders = options.link.folders.clone();
    for input in &options.inputs {
        if let Input::Linkable(path) = input {
            folders.push(Path::new(".").join(path).with_file_name(""));
        }
    }
    let mut arguments = vec![OsString::from("--disable-new-dtags")];
    for folder in folders
        .iter()
        .filter_map(|folder| folder.canonicalize().ok())
    {
        arguments.extend(["-rpath".into(), folder.into()]);
    }
    options
        .inputs
        .splice(..0, arguments.into_iter().map(Input::LinkerArgument));
}

fn add_settings(run: &Run, log: &Path, options: &mut Options) {
    let settings = &mut options.link.runtime_settings;
    settings.push("explain_signals".into());
    for kind in &run.checking.allow {
        settings.push(format!("allow={kind}"));
    }
    if run.checking.json {
        settings.push("json".into());
        settings.push(format!("log_file={}", os_text::from_os(log)));
    }
    if let Some(steps) = run.max_steps {
        settings.push(format!("max_steps={}", steps.max(1)));
        options.checking.counts_steps = true;
    }
}

/// A checked run dies of the signal that its program did. A native one has the status that a shell would give it.
fn pass_on_signal(ended: ExitStatus, is_native: bool) {
    match ended.signal() {
        Some(signal) if !is_native => quad_host::signal::die_by(signal),
        None | Some(SIGPIPE) => {}
        Some(_) => terminal::complain(&format!("error: the program was ended by {ended}\n")),
    }
}

/// Builds, and puts what the compiler and the linker say in `report`.
fn build_for_json(
    options: &Options,
    interrupts: &Interrupts,
    report: &mut Report,
) -> Result<(), Error> {
    let sessions = whole_program::check(options, Extent::Part, interrupts)?;
    for session in &sessions {
        report.add(session);
    }
    if sessions.iter().any(Session::has_errors) {
        return Err(Error::Reported);
    }
    let mut options = options.clone();
    options.warnings.silent = true;
    let mut complaints = Vec::new();
    let built = Build {
        options: &options,
        interrupts,
        out: &mut std::io::stdout(),
        log: &mut complaints,
        style: Style::Plain,
        progress: &|_, _| {},
    }
    .run();
    let mut session = Session::default();
    if built.is_err() && !complaints.is_empty() {
        session.report(Diagnostic::error(
            Loc::NONE,
            String::from_utf8_lossy(&complaints).trim_end(),
        ));
    }
    if let Err(Error::Message(diagnostic)) = &built {
        session.report((**diagnostic).clone());
    }
    report.add(&session);
    built
}
