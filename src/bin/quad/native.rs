//! `quad run --native`

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use quad_driver::{Error, Goal, Interrupts, Options};
use quadcc::terminal;

use crate::outcome::Status;

const SIGPIPE: i32 = 13;

/// A program that a signal ends has the status that a shell would give it.
pub fn run(
    name: &Path,
    arguments: &[OsString],
    options: &Options,
    interrupts: &Interrupts,
) -> Result<Status, Error> {
    let all = [&[name.into()], arguments].concat();
    let style = terminal::style(options);
    // SAFETY: the user has asked for this code to run, and this process exists only for that.
    #[allow(unsafe_code)]
    let ran = unsafe { quad_driver::native::run(options, &all, style, terminal::complain) }?;
    let status = match ran {
        Some(status) => status,
        None => link_and_run(name, arguments, options, interrupts)?,
    };
    if status.signal().is_some_and(|signal| signal != SIGPIPE) {
        terminal::complain(&format!("error: the program was ended by {status}\n"));
    }
    let by_signal = status.signal().map(|signal| 128 + signal);
    Ok(Status(status.code().or(by_signal).unwrap_or_default() as u8))
}

fn link_and_run(
    name: &Path,
    arguments: &[OsString],
    options: &Options,
    interrupts: &Interrupts,
) -> Result<ExitStatus, Error> {
    // The file is removed as soon as the program has started, so that nothing is left however it ends.
    let mut child = interrupts.with_scratch(|scratch| {
        let program = scratch.join(name.file_name().unwrap_or_default());
        terminal::build(
            &Options {
                goal: Goal::Linked,
                output: Some(program.clone()),
                ..options.clone()
            },
            interrupts,
        )?;
        Command::new(program)
            .args(arguments)
            .spawn()
            .map_err(|error| Error::io("run", name, &error))
    })?;
    child.wait().map_err(|error| Error::io("run", name, &error))
}
