//! `quad`: builds, runs and shows C and Jack programs.

mod cli;
mod compiler_flags;
mod language;
mod outcome;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};
use crate::language::Language;
use crate::outcome::{Failure, Outcome};

fn main() -> ExitCode {
    let (arguments, flags) = compiler_flags::separate(std::env::args_os());
    let command = Cli::parse_from(arguments).command;
    outcome::exit_code(dispatch(&command, &flags))
}

/// Hands the command to the language of its files. `flags` are the gcc-style flags, in their order.
fn dispatch(command: &Command, _flags: &[String]) -> Outcome {
    match Language::of(command.files())? {
        Language::C => Err(Failure::input("this build of Quad cannot compile C")),
        Language::Jack => Err(Failure::input("this build of Quad cannot compile Jack")),
    }
}
