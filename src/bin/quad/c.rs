//! The commands, for C.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use quad_base::{Session, os_text};
use quad_driver::whole_program::{self, Extent};
use quad_driver::{Error, Goal, Interrupts, Language, Options};
use quad_inspect::Report;
use quadcc::terminal;

use crate::cli::{Build, Command, Product, Run, Stage};
use crate::outcome::{Failure, Outcome, Status};
use crate::{views, vm};

pub fn main(command: &Command, flags: &[String], interrupts: &Interrupts) -> Outcome {
    #[cfg(host)]
    #[allow(unsafe_code)]
    // SAFETY: no thread has been started.
    unsafe {
        quad_host::heap::use_huge_pages();
    }
    let mut options = match Options::parse(arguments(command, flags)?) {
        Ok(options) => options,
        Err(error) => return Ok(report(&error, &Options::default(), Status::USAGE)),
    };
    if let Some(code) = command.snippet() {
        options.add_snippet(code);
    }
    if matches!(command, Command::Check(_) | Command::Run(_)) {
        options.warnings.find_bugs();
    }
    options.is_textbook = command.is_textbook();
    if let Some(conflict) = conflict(command, flags, &options) {
        return Err(Failure::usage(conflict));
    }
    let done = match command {
        Command::Build(build) if build.textbook => {
            crate::textbook::build(&build_options(build, &options)?, interrupts)
        }
        Command::Run(run) if uses_vm(command) => {
            let launch = vm::Launch::of_run(run, &program_path(run.sources.first()))?;
            vm::run(run, launch, &options)
        }
        #[cfg(host)]
        Command::Run(run) => crate::run::run(
            run,
            &program_path(run.sources.first()),
            options.clone(),
            interrupts,
        ),
        #[cfg(not(host))]
        Command::Run(_) => {
            return Err(Failure::input(
                "'--native' needs Linux on x86-64 or AArch64",
            ));
        }
        Command::Debug(debug) => {
            let name = program_path(debug.sources.first());
            let mut launch = vm::Launch::new(&name, &debug.arguments, &debug.confinement)?;
            if debug.confinement.dir.is_empty() {
                launch.folders = vm::current_folder();
            }
            crate::debug::c(debug, launch, &options)
        }
        Command::Build(build) => {
            terminal::build(&build_options(build, &options)?, interrupts).map(|()| Status::SUCCESS)
        }
        Command::Check(check) => self::check(command.files(), check.json, &options, interrupts),
        Command::Show(show) if uses_vm(command) => vm::show_bytecode(show, &options),
        Command::Show(show) => views::show(show, &options),
        Command::Explain(explain) => views::explain(explain, &options, interrupts),
        Command::Test(_) | Command::Completions { .. } | Command::Man => {
            unreachable!("`dispatch` gives these to no language, or to Jack")
        }
    };
    Ok(done.unwrap_or_else(|error| report(&error, &options, Status::ERRORS)))
}

fn uses_vm(command: &Command) -> bool {
    match command {
        Command::Run(run) => !run.native && (run.trace || run.asks_for_vm() || !cfg!(host)),
        Command::Show(show) => matches!(show.stage, Stage::Bytecode),
        _ => false,
    }
}

/// The command as `quadcc` would take it. Libraries must follow the files that use them, wherever the user put them.
fn arguments(command: &Command, flags: &[String]) -> Result<Vec<OsString>, Failure> {
    let mut arguments = Vec::new();
    // `-x` names the language of the files after it.
    if let Some(index) = flags.iter().rposition(|flag| flag.starts_with("-x")) {
        let count = if flags[index] == "-x" { 2 } else { 1 };
        arguments.extend(flags[index..].iter().take(count).map(OsString::from));
    }
    arguments.extend(
        source_files(command.files())?
            .into_iter()
            .map(OsString::from),
    );
    if let Command::Run(run @ Run { native: false, .. }) = command {
        let allowed = run.checking.allowed()?;
        if !uses_vm(command) {
            arguments.push("-fsanitize=all".into());
            for kind in allowed.iter() {
                arguments.push(format!("-fno-sanitize={}", kind.name()).into());
            }
        }
    }
    arguments.extend(flags.iter().map(|flag| os_text::to_os(flag)));
    Ok(arguments)
}

/// Why the parts of the command do not go together, if they do not.
fn conflict(command: &Command, flags: &[String], options: &Options) -> Option<String> {
    // These ask for code that the textbook's generator does not make.
    let changes_code = |flag: &&String| {
        ["-O", "-f", "-g", "-m"]
            .iter()
            .any(|start| flag.starts_with(start))
            && *flag != "-O0"
    };
    if options.is_textbook
        && let Some(flag) = flags.iter().find(changes_code)
    {
        return Some(format!("'--textbook' cannot be combined with '{flag}'"));
    }
    let reason = match command {
        _ if let Some(reason) = options.textbook_obstacle() => reason,
        Command::Run(run) if run.emulation.chips.is_some() => "'--chips' is for Jack",
        Command::Run(run) if run.native && run.asks_for_vm() => {
            "'--native' cannot confine a program; only the VM can"
        }
        Command::Run(run) if run.native && (run.trace || run.max_steps.is_some()) => {
            "'--native' has no steps to trace or count"
        }
        Command::Show(show) if matches!(show.stage, Stage::Vm | Stage::Hack | Stage::Chip) => {
            "C's stages are tokens, ast, symbols, ir, bytecode, frame and asm"
        }
        _ => return None,
    };
    Some(reason.to_owned())
}

fn report(error: &Error, options: &Options, status: Status) -> Status {
    terminal::complain(&error.render(terminal::style(options)));
    status
}

/// A folder stands for the `.c` files in it.
fn source_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        let Ok(entries) = path.read_dir() else {
            files.push(path.clone());
            continue;
        };
        let start = files.len();
        files.extend(
            entries
                .flatten()
                .map(|entry| entry.path())
                .filter(|file| Language::of(file) == Some(Language::C)),
        );
        files[start..].sort();
        if files.len() == start {
            return Err(Failure::input(format!(
                "the folder '{}' has no .c file in it",
                path.display()
            )));
        }
    }
    // The driver would take these for flags.
    let is_odd = |file: &Path| matches!(file.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    for file in &mut files {
        if is_odd(file) {
            *file = Path::new(".").join(&file);
        }
    }
    Ok(files)
}

/// A program is named after its first file. One made from a folder goes inside that folder.
fn program_path(first: &Path) -> PathBuf {
    match first.canonicalize() {
        Ok(folder) if folder.is_dir() => first.join(folder.file_name().unwrap_or("a.out".as_ref())),
        _ => first.file_stem().unwrap_or_default().into(),
    }
}

fn build_options(build: &Build, options: &Options) -> Result<Options, Failure> {
    let goal = match build.emit.unwrap_or(Product::Exe) {
        Product::Exe => Goal::Linked,
        Product::Obj => Goal::Object,
        Product::Asm => Goal::Assembly,
        Product::Ir => Goal::Ir,
        Product::Xml | Product::Vm | Product::Hack => {
            return Err(Failure::usage("from C, Quad makes exe, obj, asm and ir"));
        }
    };
    let mut output = build.output.clone();
    if output.is_none() && goal == Goal::Linked {
        output = Some(program_path(build.sources.first()));
    }
    Ok(Options {
        goal,
        output,
        ..options.clone()
    })
}

/// A folder among the `paths` is taken for a whole program.
fn check(
    paths: &[PathBuf],
    is_json: bool,
    options: &Options,
    interrupts: &Interrupts,
) -> Result<Status, Error> {
    let extent = if paths.iter().any(|path| path.is_dir()) {
        Extent::Whole
    } else {
        Extent::Part
    };
    let options = Options {
        goal: Goal::Checked,
        ..options.clone()
    };
    if !is_json && options.sources().count() <= 1 && extent == Extent::Part {
        return terminal::build(&options, interrupts).map(|()| Status::SUCCESS);
    }
    let sessions = whole_program::check(&options, extent, interrupts)?;
    let mut report = Report::default();
    for session in &sessions {
        if is_json {
            report.add(session);
        } else {
            terminal::complain(&session.render_diagnostics(terminal::style(&options)));
        }
    }
    if is_json {
        terminal::print(&report.to_json())?;
    }
    Ok(if sessions.iter().any(Session::has_errors) {
        Status::ERRORS
    } else {
        Status::SUCCESS
    })
}
