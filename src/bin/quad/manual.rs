//! `quad completions` and `quad man`, which are made from the command line's own description.

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use quadcc::terminal;

use crate::cli::Cli;
use crate::outcome::{Failure, Outcome, Status};

pub fn completions(shell: Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "quad", &mut script);
    print(&script)
}

/// One page, with a section for each command.
pub fn man_page() -> Outcome {
    let (mut command, mut page) = (Cli::command().disable_help_subcommand(true), Vec::new());
    command.build();
    let written = Man::new(command.clone()).render(&mut page).and_then(|()| {
        command.get_subcommands().try_for_each(|subcommand| {
            let (man, mut section) = (Man::new(subcommand.clone()), Vec::new());
            man.render_synopsis_section(&mut section)
                .and_then(|()| man.render_options_section(&mut section))?;
            let title = format!(".SH \"QUAD {}\"", subcommand.get_name().to_uppercase());
            page.extend(
                String::from_utf8_lossy(&section)
                    .replace(".SH ", ".SS ")
                    .replace(".SS SYNOPSIS", &title)
                    .bytes(),
            );
            Ok(())
        })
    });
    written
        .map_err(|error| Failure::input(error.to_string()))
        .and_then(|()| print(&page))
}

fn print(text: &[u8]) -> Outcome {
    Ok(
        terminal::print(&String::from_utf8_lossy(text))
            .map_or(Status::ERRORS, |()| Status::SUCCESS),
    )
}
