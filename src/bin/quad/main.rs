//! `quad`: builds, runs and shows C and Jack programs.

mod c;
mod cli;
mod compiler_flags;
mod debug;
mod jack;
mod language;
mod manual;
mod outcome;
#[cfg(host)]
mod run;
mod textbook;
mod views;
mod vm;

use std::process::ExitCode;

use clap::Parser;
use quad_driver::Interrupts;

use crate::cli::{Cli, Command};
use crate::language::Language;
use crate::outcome::{Failure, Outcome};

#[cfg(host)]
#[global_allocator]
static HEAP: quad_host::heap::Heap = quad_host::heap::Heap;

fn main() -> ExitCode {
    let interrupts = quadcc::terminal::prepare();
    let (arguments, flags) = compiler_flags::separate(std::env::args_os());
    let command = Cli::parse_from(arguments).command;
    outcome::exit_code(dispatch(&command, &flags, &interrupts))
}

/// Hands the command to the language of its files. `flags` are the gcc-style flags, in their order.
fn dispatch(command: &Command, flags: &[String], interrupts: &Interrupts) -> Outcome {
    let language = match command {
        Command::Show(show) if let Some(problem) = show.misuse() => {
            return Err(Failure::usage(problem));
        }
        Command::Completions { shell } => return manual::completions(*shell),
        Command::Man => return manual::man_page(),
        Command::Test(_) => Language::Jack,
        _ if command.snippet().is_some() => Language::C,
        _ => Language::of(command.files())?,
    };
    match language {
        Language::C => c::main(command, flags, interrupts),
        Language::Jack if command.is_textbook() => Err(Failure::usage("'--textbook' is for C")),
        Language::Jack => jack::main(command, flags, interrupts),
    }
}
