//! The commands that use the VM.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use quad_base::text::describe_io_error;
use quad_base::{Session, Style};
use quad_driver::{Error, Options, vm};
use quad_fault::Checks;
use quad_inspect::page::Page;
use quad_inspect::{Report, Rows};
use quad_vm::host::{Folders, Streams};
use quad_vm::{Ending, Image, Machine, Pause, Settings};
use quadcc::terminal;

use crate::cli::{Confinement, Explain, Run, Show};
use crate::outcome::{Failure, Status};

/// More leaks than this are only counted.
const LEAKS_SHOWN: usize = 20;
/// The program's output is flushed after so many steps.
const STEPS_A_FLUSH: u64 = 1 << 20;

/// What a program is started with.
pub struct Launch {
    pub settings: Settings,
    pub folders: Folders,
}

impl Launch {
    pub fn new(
        name: &Path,
        arguments: &[OsString],
        confinement: &Confinement,
    ) -> Result<Launch, Failure> {
        let mut folders = Folders::default();
        for folder in &confinement.dir {
            folders.allow(folder).map_err(|error| {
                Failure::input(format!(
                    "cannot use the folder '{}': {}",
                    folder.display(),
                    describe_io_error(&error)
                ))
            })?;
        }
        let Confinement {
            max_memory,
            max_output,
            seed,
            ..
        } = *confinement;
        let arguments = argument_bytes(name, arguments);
        Ok(Launch {
            settings: Settings {
                arguments,
                max_memory,
                max_output,
                seed,
                ..Settings::default()
            },
            folders,
        })
    }

    pub fn of_run(run: &Run, name: &Path) -> Result<Launch, Failure> {
        let mut launch = Launch::new(name, &run.arguments, &run.confinement)?;
        if !run.asks_for_vm() {
            launch.folders = current_folder();
        }
        launch.settings.max_steps = run.max_steps;
        for kind in run.checking.allowed()? {
            launch.settings.allowed = launch.settings.allowed | Checks::finding(kind);
        }
        Ok(launch)
    }
}

fn argument_bytes(name: &Path, arguments: &[OsString]) -> Vec<Vec<u8>> {
    let all = [name.as_os_str()]
        .into_iter()
        .chain(arguments.iter().map(|argument| &**argument));
    all.map(|argument| argument.as_encoded_bytes().into())
        .collect()
}

/// What a program sees if the user has not asked for it to be confined.
pub fn current_folder() -> Folders {
    let mut folders = Folders::default();
    // A folder that is gone has nothing to see.
    let _ = folders.allow(Path::new("."));
    folders
}

/// Tells the user what happens, as text or as JSON.
pub struct Console {
    style: Style,
    /// What the JSON holds so far.
    json: Option<Report>,
}

impl Console {
    pub fn for_text(options: &Options) -> Console {
        Console {
            style: terminal::style(options),
            json: None,
        }
    }

    fn compiled(&mut self, session: &Session) {
        match &mut self.json {
            Some(report) => report.add(session),
            None => terminal::complain(&session.render_diagnostics(self.style)),
        }
    }

    fn end(&self, ending: &str, status: i32, reports: &[quad_vm::Report], image: &Image) {
        if let Some(mut json) = self.json.clone() {
            for report in reports {
                json.add_from_vm(report, image);
            }
            return terminal::complain(&json.to_json_with_ending(ending, status));
        }
        for report in reports.iter().take(LEAKS_SHOWN) {
            terminal::complain(&report.render(image, self.style));
        }
        if reports.len() > LEAKS_SHOWN {
            terminal::complain(&format!(
                "... and leaks from {} more places\n",
                reports.len() - LEAKS_SHOWN
            ));
        }
    }

    /// Compiles and links the program. Gives nothing, having said why, if it has errors.
    pub fn link(
        &mut self,
        options: &Options,
        folders: &[PathBuf],
        marks_lines: bool,
    ) -> Result<Option<Image>, Error> {
        let mut compiler = vm::Compiler::new(options, folders)?;
        if marks_lines {
            compiler = compiler.with_scopes();
        }
        let files = compiler.lower_all()?;
        for (session, _) in &files {
            self.compiled(session);
        }
        let files = files
            .into_iter()
            .map(|(session, program)| Some((session, program?)))
            .collect::<Option<_>>();
        let (image, errors) = match files.map(|files| vm::link(files, marks_lines)) {
            Some((image, None)) => return Ok(Some(image)),
            Some((image, error)) => (image, error),
            None => Default::default(),
        };
        self.end("error", Status::ERRORS.0.into(), errors.as_slice(), &image);
        Ok(None)
    }

    fn warn(&mut self, report: &quad_vm::Report, image: &Image) {
        match &mut self.json {
            Some(json) => json.add_from_vm(report, image),
            None => terminal::complain(&report.render(image, self.style)),
        }
    }

    fn supervise(&mut self, machine: &mut Machine, folders: Folders, traces: bool) -> Ending {
        let mut host = Streams::new(
            io::stdin(),
            BufWriter::new(io::stdout()),
            io::stderr(),
            folders,
        );
        loop {
            if traces && let Some(line) = machine.trace() {
                terminal::complain(&format!("{line}\n"));
            }
            let pause = machine.run(
                &mut host,
                machine.steps() + if traces { 1 } else { STEPS_A_FLUSH },
            );
            // A stream that has failed fails again when the program next writes to it.
            let _ = host.output.flush();
            for report in machine.take_warnings() {
                self.warn(&report, machine.image());
            }
            if pause == Pause::Ended {
                return machine.run_to_end(&mut host);
            }
        }
    }
}

pub fn run(run: &Run, launch: Launch, options: &Options) -> Result<Status, Error> {
    let mut console = Console {
        style: terminal::style(options),
        json: run.checking.json.then(Report::default),
    };
    let image = match console.link(options, &run.confinement.dir, false) {
        Ok(Some(image)) => Arc::new(image),
        Ok(None) => return Ok(Status::ERRORS),
        Err(Error::Message(diagnostic)) => {
            let mut session = Session::default();
            session.report(*diagnostic);
            console.compiled(&session);
            console.end("error", Status::ERRORS.0.into(), &[], &Image::default());
            return Ok(Status::ERRORS);
        }
        Err(error) => return Err(error),
    };
    let mut machine = Machine::new(image.clone(), launch.settings);
    let ending = console.supervise(&mut machine, launch.folders, run.trace);
    console.end(
        ending.name(),
        ending.status().into(),
        ending.reports(),
        &image,
    );
    Ok(Status(ending.status()))
}

pub fn show_bytecode(arguments: &Show, options: &Options) -> Result<Status, Error> {
    let Some(image) = Console::for_text(options).link(options, &[], false)? else {
        return Ok(Status::ERRORS);
    };
    let view = arguments.view();
    let parts = quad_inspect::vm::bytecode(&view, &image);
    if let Some(name) = &view.function
        && parts.iter().all(|(listing, _)| listing.rows.is_empty())
    {
        return Err(Error::new(format!("there is no function '{name}' to show")));
    }
    let text = if arguments.json {
        let mut rows = Rows::default();
        for (listing, session) in &parts {
            rows.add(listing, session);
        }
        rows.to_json(arguments.stage.into())
    } else {
        parts
            .iter()
            .map(|(listing, _)| listing.to_string())
            .collect()
    };
    terminal::print(&text).map(|()| Status::SUCCESS)
}

/// Adds a run to the page. Gives false, having said why, if the program cannot be linked.
pub fn record(page: &mut Page, explain: &Explain, options: &Options) -> Result<bool, Error> {
    let mut options = options.clone();
    // Making the page has shown the warnings.
    options.warnings.silent = true;
    let Some(image) = Console::for_text(&options).link(&options, &[".".into()], true)? else {
        return Ok(false);
    };
    let name = explain.sources.first().with_extension("");
    page.add_bytecode(&image);
    page.add_run(
        image,
        argument_bytes(&name, &explain.arguments),
        io::stdin(),
        current_folder(),
    );
    Ok(true)
}
