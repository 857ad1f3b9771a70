//! Runs a program in the VM, for [`Compiler::run_checked`](crate::Compiler::run_checked).

use std::path::Path;
use std::sync::Arc;

use quad_base::Style;
use quad_driver::{Compilation, Options, vm};
use quad_vm::host::{Folders, Streams};
use quad_vm::{Ending, Image, Machine, Report, Settings};

use crate::{CheckedRun, Diagnostic, Error, Output};

/// The output is kept in memory, so it has a limit.
const MOST_OUTPUT: u64 = 1 << 30;

pub fn run(
    name: &str,
    text: &[u8],
    options: &Options,
    settings: Settings,
    input: &[u8],
) -> Result<Output<CheckedRun>, Error> {
    let folder = Path::new(name).parent().unwrap_or(Path::new(""));
    let compiler = vm::Compiler::new(options, &[folder.into()]).map_err(Error::from_driver)?;
    let compilation = Compilation::from_bytes(name, text.into(), compiler.options())
        .map_err(Error::from_driver)?;
    let (session, program) = compiler.lower(compilation);
    let Output {
        value: program,
        warnings,
    } = Output::of(program, &session)?;
    let (image, error) = vm::link(vec![(session, program)], false);
    if let Some(report) = error {
        return Err(Error::of(diagnostic(&report, &image)));
    }

    let mut machine = Machine::new(
        Arc::new(image),
        Settings {
            max_output: Some(MOST_OUTPUT),
            ..settings
        },
    );
    let mut host = Streams::new(input, Vec::new(), Vec::new(), Folders::default());
    let ending = machine.run_to_end(&mut host);
    let fault = if let Ending::Faulted(report) = &ending {
        report.kind
    } else {
        None
    };
    let refusals = machine.take_warnings();
    let run = CheckedRun {
        status: ending.status().into(),
        stdout: host.output,
        stderr: host.errors,
        fault: fault.map(|kind| kind.name().into()),
        reports: refusals
            .iter()
            .chain(ending.reports())
            .map(|report| diagnostic(report, machine.image()))
            .collect(),
    };
    Ok(Output {
        value: run,
        warnings,
    })
}

fn diagnostic(report: &Report, image: &Image) -> Diagnostic {
    let text = report.render(image, Style::Plain);
    Diagnostic::new(
        !report.is_warning,
        &report.message,
        report.place.loc,
        image.session(report.place),
        text,
    )
}
