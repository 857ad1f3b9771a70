//! `quadcc`: a drop-in `cc`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use quad_base::Style;
use quad_driver::{Error, Options};
use quadcc::terminal;

#[cfg(host)]
#[global_allocator]
static HEAP: quad_host::heap::Heap = quad_host::heap::Heap;

fn main() -> ExitCode {
    // SAFETY: no thread has been started.
    #[cfg(host)]
    #[allow(unsafe_code)]
    unsafe {
        quad_host::heap::use_huge_pages();
    }
    let interrupts = terminal::prepare();
    let options = match Options::parse(arguments()) {
        Ok(options) => options,
        Err(error) => return fail(&error, terminal::style(&Options::default())),
    };
    match terminal::build(&options, &interrupts) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => fail(&error, terminal::style(&options)),
    }
}

/// A name such as `aarch64-linux-gnu-quadcc` stands for `--target=`.
fn arguments() -> impl Iterator<Item = OsString> {
    let mut arguments = std::env::args_os();
    let program = PathBuf::from(arguments.next().unwrap_or_default());
    let name = program.file_stem().unwrap_or_default().to_string_lossy();
    let triple = name.rsplit_once('-').map(|(triple, _)| triple);
    let flag = triple
        .filter(|triple| Options::is_target(triple))
        .map(|triple| format!("--target={triple}").into());
    flag.into_iter().chain(arguments)
}

fn fail(error: &Error, style: Style) -> ExitCode {
    if *error != Error::Reported {
        terminal::complain(&format!("quadcc: {}", error.render(style)));
    }
    ExitCode::FAILURE
}
