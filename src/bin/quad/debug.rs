//! `quad debug`: the debugger at a terminal, or on a script.

use std::io::{self, IsTerminal, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use quad_base::limits;
use quad_debugger::{C, Debugger, Subject};
use quad_driver::{Error, Options};
use quad_vm::Machine;
use quad_vm::host::Streams;
use quadcc::terminal;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::cli::Debug;
use crate::outcome::Status;
use crate::vm::{Console, Launch};

const PROMPT: &str = "(quad) ";

/// The contents of `--input`, if it is given.
pub fn input(debug: &Debug) -> Result<Option<Vec<u8>>, Error> {
    let read = |path| {
        quad_base::files::Files::default()
            .read(path, limits::FILE_SIZE)
            .map_err(|error| Error::io("read", path, &error))
    };
    debug.input.as_deref().map(read).transpose()
}

pub fn c(debug: &Debug, launch: Launch, options: &Options) -> Result<Status, Error> {
    let Some(image) = Console::for_text(options).link(options, &debug.confinement.dir, true)?
    else {
        return Ok(Status::ERRORS);
    };
    // A script's commands are not for the program.
    let input: Box<dyn Read> = match input(debug)? {
        None if io::stdin().is_terminal() => Box::new(io::stdin()),
        bytes => Box::new(io::Cursor::new(bytes.unwrap_or_default())),
    };
    let host = Streams::new(input, io::stdout(), io::stderr(), launch.folders);
    converse(C::new(Machine::new(Arc::new(image), launch.settings), host))
}

/// A script ends with a failure if any of its commands has failed.
pub fn converse(subject: impl Subject) -> Result<Status, Error> {
    let mut debugger = Debugger::new(subject);
    terminal::print(&debugger.status())?;
    if io::stdin().is_terminal() {
        return prompt(debugger).map(|()| Status::SUCCESS);
    }
    let mut status = Status::SUCCESS;
    for line in io::stdin().lines() {
        let line = line.map_err(|error| Error::io("read", "<stdin>".as_ref(), &error))?;
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        terminal::print(&format!("{PROMPT}{line}\n"))?;
        if !obey(&mut debugger, &line)? {
            status = Status::ERRORS;
        }
        if debugger.has_quit {
            break;
        }
    }
    Ok(status)
}

fn obey(debugger: &mut Debugger<impl Subject>, line: &str) -> Result<bool, Error> {
    let outcome = debugger.execute(line);
    match &outcome {
        Ok(text) => terminal::print(text)?,
        Err(problem) => terminal::complain(&format!("error: {problem}\n")),
    }
    Ok(outcome.is_ok())
}

fn prompt(mut debugger: Debugger<impl Subject>) -> Result<(), Error> {
    let failed =
        |error: &dyn std::fmt::Display| Error::new(format!("cannot use the terminal: {error}"));
    // The editor replaces the handler of SIGINT, so it must come first.
    let mut editor = DefaultEditor::new().map_err(|error| failed(&error))?;
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, interrupted.clone())
        .map_err(|error| failed(&error))?;
    debugger.is_interrupted = Box::new(move || {
        interrupted.load(Ordering::Relaxed) && interrupted.swap(false, Ordering::Relaxed)
    });

    // An empty line repeats the last command.
    let mut command = String::new();
    while !debugger.has_quit {
        match editor.readline(PROMPT) {
            Ok(line) if line.trim().is_empty() => {}
            Ok(line) => {
                editor
                    .add_history_entry(&line)
                    .map_err(|error| failed(&error))?;
                command = line;
            }
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(failed(&error)),
        }
        if !command.is_empty() {
            obey(&mut debugger, &command)?;
        }
    }
    Ok(())
}
