//! What both programs do with their process: colour, Ctrl-C, and reports of Quad's own bugs.

use std::io::{self, IsTerminal, Write};

use quad_base::{Style, os_text};
use quad_driver::{Build, Error, Interrupts, Options};

/// Colour is for terminals, unless a flag asks for it; `NO_COLOR` overrules both.
pub fn style(options: &Options) -> Style {
    let is_forbidden = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let is_capable =
        || io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    if !is_forbidden && options.colour.unwrap_or_else(is_capable) {
        Style::Colour
    } else {
        Style::Plain
    }
}

/// Prepares the process for compiling. Call it once.
pub fn prepare() -> Interrupts {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        complain("error: internal error, which is a bug in Quad and not in your program:");
        report(panic);
    }));
    Interrupts::default()
}

/// Carries out `options` with the standard streams.
pub fn build(options: &Options, interrupts: &Interrupts) -> Result<(), Error> {
    Build {
        options,
        interrupts,
        out: &mut io::stdout(),
        log: &mut io::stderr(),
        style: style(options),
        progress: &show_progress,
    }
    .run()
}

/// Counts the files of a large build on one line of a terminal, and clears that line at the end.
fn show_progress(done: usize, total: usize) {
    const FEWEST_FILES: usize = 8;
    if total >= FEWEST_FILES && io::stderr().is_terminal() {
        let mut line = format!("compiled {done} of {total} files");
        if done == total {
            line = " ".repeat(line.len());
        }
        complain(&format!("\r{line}\r"));
    }
}

/// Writes to standard output.
pub fn print(text: &str) -> Result<(), Error> {
    io::stdout()
        .write_all(&os_text::to_bytes(text))
        .map_err(|error| Error::io("write", "<stdout>".as_ref(), &error))
}

/// Writes to standard error, which may be closed.
pub fn complain(text: &str) {
    let _ = io::stderr().write_all(&os_text::to_bytes(text));
}
