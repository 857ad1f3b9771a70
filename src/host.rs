//! The parts of the library that run C, and so need x86-64 Linux.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use quad_base::{Loc, Session, Style};
use quad_driver::{Compilation, Options, checked};
pub use quad_host::Module;
use quad_vm::{Ending, Image, Kind, Report, Settings, Supervisor};

use crate::{CheckedRun, Diagnostic, Error, Location, Output};

/// # Safety
/// The code of the object and of its libraries runs.
#[allow(unsafe_code)]
pub unsafe fn load(
    object: &[u8],
    options: &Options,
    symbols: &HashMap<String, u64>,
) -> Result<Module, Error> {
    // SAFETY: the caller has agreed to the same.
    unsafe {
        let libraries = checked::libraries(options).map_err(Error::from_driver)?;
        let mut module = Module::load(&[object], &|name| {
            symbols
                .get(name)
                .copied()
                .or_else(|| libraries.symbol(name))
        })
        .map_err(Error::new)?;
        module.start(&[std::ptr::null()]);
        Ok(module)
    }
}

/// A report as it crosses from the program's process: its kind, message, text, and file, line and column.
type Sent = (Option<String>, String, String, Option<(String, u32, u32)>);

/// All that crosses: the reports, and why the program could not start, if so.
type Message = (Vec<Sent>, Option<String>);

struct Reporter {
    file: File,
    /// The process that was started. One that the program has forked sends nothing.
    process: u32,
}

impl Reporter {
    fn send(&self, message: &Message) {
        if std::process::id() == self.process {
            let _ = serde_json::to_writer(&self.file, message);
        }
    }
}

impl Supervisor for Reporter {
    fn trace(&self, _: &str) {}

    fn finish(&self, ending: Ending, image: &Image) -> ! {
        let (status, reports) = ending.into_parts();
        let send = |report: &Report| -> Sent {
            let at = image
                .session(report.place)
                .sources
                .position(report.place.loc)
                .map(|at| (at.file.into(), at.line, at.column));
            (
                report.kind.map(|kind| kind.name().into()),
                report.message.clone(),
                report.render(image, Style::Plain),
                at,
            )
        };
        self.send(&(reports.iter().map(send).collect(), None));
        quad_vm::exit_at_once(status)
    }
}

pub fn run_checked(
    compilation: Compilation,
    arguments: Vec<OsString>,
    input: &[u8],
    max_steps: u64,
) -> Result<Output<CheckedRun>, Error> {
    let options = compilation.options();
    let lowered = compilation.into_lowered();
    let Output {
        value: program,
        warnings,
    } = Output::of(lowered.value, &lowered.session)?;
    let (image, error) = Image::link(vec![(lowered.session, program)]);
    if let Some(report) = error {
        let text = report.render(&image, Style::Plain);
        return Err(Error::of(Diagnostic::new(
            true,
            &report.message,
            report.place.loc,
            image.session(report.place),
            text,
        )));
    }
    let settings = Settings {
        arguments,
        max_steps: Some(max_steps),
        ..Settings::default()
    };
    let files = Exchange::new(input).map_err(cannot_run)?;
    let status = supervise(image, options, settings, &files).map_err(cannot_run)?;
    let run = gather(status, files)?;
    Ok(Output {
        value: run,
        warnings,
    })
}

fn cannot_run(error: io::Error) -> Error {
    Error::new(format!("cannot run the program: {error}"))
}

/// The nameless files that the program's process shares with this one.
struct Exchange {
    stdin: File,
    stdout: File,
    stderr: File,
    message: File,
}

impl Exchange {
    fn new(input: &[u8]) -> io::Result<Exchange> {
        let temporary = || quad_base::in_temporary_folder(|folder| tempfile::tempfile_in(folder));
        let mut stdin = temporary()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        Ok(Exchange {
            stdin,
            stdout: temporary()?,
            stderr: temporary()?,
            message: temporary()?,
        })
    }
}

/// Nothing of the program runs in this process: even its libraries are loaded in its own.
fn supervise(
    image: Image,
    options: &Options,
    settings: Settings,
    files: &Exchange,
) -> io::Result<ExitStatus> {
    let file = files.message.try_clone()?;
    let streams = [&files.stdin, &files.stdout, &files.stderr].map(|file| Some(file.as_fd()));
    quad_host::in_child(streams, || {
        let reporter = Reporter {
            file,
            process: std::process::id(),
        };
        // SAFETY: this process is the program's, to do with as it likes.
        #[allow(unsafe_code)]
        let libraries = unsafe { checked::libraries(options) };
        match libraries {
            Ok(libraries) => quad_vm::run(image, libraries, settings, Box::new(reporter)),
            Err(error) => {
                reporter.send(&(Vec::new(), Some(error.to_string())));
                1
            }
        }
    })
}

fn gather(status: ExitStatus, files: Exchange) -> Result<CheckedRun, Error> {
    // A process that was killed has sent nothing.
    let (sent, refusal): Message =
        serde_json::from_slice(&contents(files.message)?).unwrap_or_default();
    if let Some(text) = refusal {
        return Err(Error::new(text.trim_start_matches("error: ")));
    }
    let by_signal = status.signal().map(|signal| 128 + signal);
    let mut run = CheckedRun {
        status: status.code().or(by_signal).unwrap_or_default(),
        stdout: contents(files.stdout)?,
        stderr: contents(files.stderr)?,
        ..CheckedRun::default()
    };
    for (kind, message, text, at) in sent {
        let is_error = kind.as_deref() != Some(Kind::Leak.name());
        if is_error && run.fault.is_none() {
            run.fault = kind;
        }
        let mut report = Diagnostic::new(is_error, &message, Loc::NONE, &Session::default(), text);
        report.location = at.map(|(file, line, column)| Location { file, line, column });
        run.reports.push(report);
    }
    Ok(run)
}

fn contents(mut file: File) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    file.rewind().map_err(cannot_run)?;
    file.read_to_end(&mut bytes).map_err(cannot_run)?;
    Ok(bytes)
}
