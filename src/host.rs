//! The parts of the library that run C, and so need x86-64 Linux.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;

use quad_base::{Loc, Session, Style};
use quad_driver::{Compilation, Options, checked};
pub use quad_host::Module;
use quad_vm::{Ending, Image, Kind, Libraries, Report, Settings, Supervisor};

use crate::{CheckedRun, Diagnostic, Error, Location, Output};

/// # Safety
/// The object's code runs.
#[allow(unsafe_code)]
pub unsafe fn load(
    object: &[u8],
    options: &Options,
    symbols: &HashMap<String, u64>,
) -> Result<Module, Error> {
    let libraries = checked::libraries(options).map_err(Error::from_driver)?;
    // SAFETY: the caller has agreed to the same.
    unsafe {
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

/// Writes the reports to a file, if this is still the process that was started and not one that the program forked.
struct Reporter(File, u32);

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
        if std::process::id() == self.1 {
            let _ = serde_json::to_writer(&self.0, &Vec::from_iter(reports.iter().map(send)));
        }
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
    let libraries = checked::libraries(options).map_err(Error::from_driver)?;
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
    let run = supervise(image, libraries, settings, input)
        .map_err(|error| Error::new(format!("cannot run the program: {error}")))?;
    Ok(Output {
        value: run,
        warnings,
    })
}

fn supervise(
    image: Image,
    libraries: Libraries,
    settings: Settings,
    input: &[u8],
) -> io::Result<CheckedRun> {
    let temporary = || quad_base::in_temporary_folder(|folder| tempfile::tempfile_in(folder));
    let mut stdin = temporary()?;
    let stdout = temporary()?;
    let stderr = temporary()?;
    let reports = temporary()?;
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    let shared = reports.try_clone()?;
    let status = quad_host::in_child(
        [&stdin, &stdout, &stderr].map(|file| Some(file.as_fd())),
        || {
            quad_vm::run(
                image,
                libraries,
                settings,
                Box::new(Reporter(shared, std::process::id())),
            )
        },
    )?;
    let contents = |mut file: File| {
        let mut bytes = Vec::new();
        file.rewind()
            .and_then(|()| file.read_to_end(&mut bytes))
            .map(|_| bytes)
    };
    let sent: Vec<Sent> = serde_json::from_slice(&contents(reports)?).unwrap_or_default();
    let is_error = |report: &Sent| report.0.as_deref() != Some(Kind::Leak.name());
    let reports = sent.iter().map(|report @ (_, message, text, at)| {
        let mut diagnostic = Diagnostic::new(
            is_error(report),
            message,
            Loc::NONE,
            &Session::default(),
            text.clone(),
        );
        diagnostic.location =
            at.clone()
                .map(|(file, line, column)| Location { file, line, column });
        diagnostic
    });
    Ok(CheckedRun {
        status: status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .unwrap_or_default(),
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
        fault: sent
            .iter()
            .find(|report| is_error(report))
            .and_then(|report| report.0.clone()),
        reports: reports.collect(),
    })
}
