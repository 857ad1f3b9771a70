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
    match render_man_page() {
        Ok(page) => print(&page),
        Err(error) => Err(Failure::input(error.to_string())),
    }
}

fn render_man_page() -> std::io::Result<Vec<u8>> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    Man::new(command.clone()).render(&mut page)?;
    for subcommand in command.get_subcommands() {
        let man = Man::new(subcommand.clone());
        let mut sections = Vec::new();
        man.render_synopsis_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        // Its sections become subsections, under a heading in place of the first.
        let title = format!(".SH \"QUAD {}\"", subcommand.get_name().to_uppercase());
        let subsections = String::from_utf8_lossy(&sections).replace(".SH ", ".SS ");
        page.extend(subsections.replace(".SS SYNOPSIS", &title).bytes());
    }
    Ok(page)
}

fn print(text: &[u8]) -> Outcome {
    Ok(
        terminal::print(&String::from_utf8_lossy(text))
            .map_or(Status::ERRORS, |()| Status::SUCCESS),
    )
}
