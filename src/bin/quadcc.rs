//! `quadcc`: a drop-in `cc`.

use std::process::ExitCode;

use quad_base::Style;
use quad_driver::{Error, Options};
use quadcc::terminal;

fn main() -> ExitCode {
    #[cfg(host)]
    quad_host::heap::use_huge_pages();
    let interrupts = terminal::prepare();
    match Options::parse(std::env::args_os().skip(1)) {
        Ok(options) => terminal::build(&options, &interrupts).map_or_else(
            |error| fail(&error, terminal::style(&options)),
            |()| ExitCode::SUCCESS,
        ),
        Err(error) => fail(&error, terminal::style(&Options::default())),
    }
}

fn fail(error: &Error, style: Style) -> ExitCode {
    if *error != Error::Reported {
        terminal::complain(&format!("quadcc: {}", error.render(style)));
    }
    ExitCode::FAILURE
}
