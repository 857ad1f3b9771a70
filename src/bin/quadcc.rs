//! `quadcc`: a drop-in `cc`.

use std::process::ExitCode;

use quad_base::Style;
use quad_driver::{Error, Options};
use quadcc::terminal;

fn main() -> ExitCode {
    // SAFETY: no thread has been started.
    #[cfg(host)]
    #[allow(unsafe_code)]
    unsafe {
        quad_host::heap::use_huge_pages();
    }
    let interrupts = terminal::prepare();
    let options = match Options::parse(std::env::args_os().skip(1)) {
        Ok(options) => options,
        Err(error) => return fail(&error, terminal::style(&Options::default())),
    };
    match terminal::build(&options, &interrupts) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => fail(&error, terminal::style(&options)),
    }
}

fn fail(error: &Error, style: Style) -> ExitCode {
    if *error != Error::Reported {
        terminal::complain(&format!("quadcc: {}", error.render(style)));
    }
    ExitCode::FAILURE
}
