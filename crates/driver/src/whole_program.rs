//! Checks every source of a command, and then what only the linker would find: names with no definition, or with two.

use std::collections::HashMap;

use quad_base::{Diagnostic, Loc, Session, Style, parallel};
use quad_ir::{Definition, Global, Linkage, Module};

use crate::{Build, Compilation, Error, Goal, Interrupts, Options};

/// What the sources are meant to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All of a program, if they have a `main`.
    Whole,
    /// Perhaps only some of its files.
    Part,
}

/// Gives a session for each source that is not assembly, with its diagnostics.
pub fn check(
    options: &Options,
    extent: Extent,
    interrupts: &Interrupts,
) -> Result<Vec<Session>, Error> {
    let sources = Vec::from_iter(
        options
            .sources()
            .filter(|source| !source.language.is_assembly()),
    );
    let threads = if sources.len() > 1 {
        options.thread_count()
    } else {
        1
    };
    let mut sessions = Vec::new();
    let mut modules = Vec::new();
    for outcome in parallel::map(sources, threads, |source| {
        Compilation::open(source, options).map(Compilation::into_module)
    }) {
        let (session, module) = match outcome {
            Ok(outcome) => (outcome.session, outcome.value),
            Err(Error::Message(diagnostic)) => {
                let mut session = Session::default();
                session.report(*diagnostic);
                (session, None)
            }
            Err(error) => return Err(error),
        };
        sessions.push(session);
        modules.push(module.unwrap_or_default());
    }
    let mains = modules
        .iter()
        .filter(|module| exported(module).any(|global| global.name == "main"))
        .count();
    // Files that each have a `main` are several programs.
    if mains == 1 && !sessions.iter().any(Session::has_errors) {
        let defined = check_definitions(&modules, &mut sessions);
        if extent == Extent::Whole {
            check_uses(&modules, &defined, &mut sessions, || {
                linker_complaint(options, interrupts)
            });
        }
    }
    Ok(sessions)
}

fn exported(module: &Module) -> impl Iterator<Item = &Global> {
    module.globals.as_slice().iter().filter(|global| {
        global.definition != Definition::Imported && global.linkage != Linkage::Internal
    })
}

fn place(session: &Session, loc: Loc) -> String {
    let (file, line) = session.sources.file_and_line(loc).unwrap_or_default();
    format!("{file}:{line}")
}

type Definitions<'a> = HashMap<&'a str, (usize, &'a Global)>;

/// Reports each second definition, and gives the first ones with the indices of their files.
fn check_definitions<'a>(modules: &'a [Module], sessions: &mut [Session]) -> Definitions<'a> {
    let mut defined = Definitions::default();
    for (file, module) in modules.iter().enumerate() {
        for global in exported(module) {
            let (first_file, first) = *defined.entry(&global.name).or_insert((file, global));
            if first.linkage != Linkage::External {
                defined.insert(&global.name, (file, global));
            } else if first_file != file && global.linkage == Linkage::External {
                let message = format!(
                    "'{}' is defined here and at {}",
                    global.name,
                    place(&sessions[first_file], first.loc)
                );
                let error = Diagnostic::error(global.loc.span(global.name.len()), message);
                sessions[file]
                    .report(error.with_help("keep one definition, or make each 'static'"));
            }
        }
    }
    defined
}

/// A name that no source defines may be a library's. Only the linker knows, so it is asked if there is a doubt.
fn check_uses(
    modules: &[Module],
    defined: &Definitions,
    sessions: &mut [Session],
    ask_linker: impl FnOnce() -> String,
) {
    let complaint = std::cell::LazyCell::new(ask_linker);
    for (module, session) in modules.iter().zip(sessions) {
        for global in module.globals.as_slice() {
            let name = &global.name;
            let is_doubtful = global.definition == Definition::Imported
                && !defined.contains_key(&**name)
                && global.loc != Loc::NONE
                && !session.sources.is_system(global.loc);
            if !is_doubtful
                || !crate::link::undefined_names(&complaint).any(|undefined| undefined == name)
            {
                continue;
            }
            let mut error = Diagnostic::error(
                global.loc.span(name.len()),
                format!("'{name}' is used, but no file of the program defines it"),
            );
            if let Some(similar) = defined
                .keys()
                .filter(|other| other.eq_ignore_ascii_case(name))
                .min()
            {
                error = error.with_help(format!("did you mean '{similar}'?"));
            }
            session.report(error);
        }
    }
}

/// What the linker says of the program.
fn linker_complaint(options: &Options, interrupts: &Interrupts) -> String {
    let mut log = Vec::new();
    let mut options = Options {
        goal: Goal::Linked,
        ..options.clone()
    };
    options.warnings.silent = true;
    let linked = interrupts.with_scratch(|scratch| {
        options.output = Some(scratch.join("program"));
        Build {
            options: &options,
            interrupts,
            out: &mut std::io::sink(),
            log: &mut log,
            style: Style::Plain,
            progress: &|_, _| {},
        }
        .run()
    });
    let error = linked
        .err()
        .map(|error| error.to_string())
        .unwrap_or_default();
    String::from_utf8_lossy(&log).into_owned() + &error
}
