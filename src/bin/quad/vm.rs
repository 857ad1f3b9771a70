//! The commands that use the checking VM.

use std::ffi::OsString;

use quad_base::{Session, Style};
use quad_driver::{Error, Options, checked};
use quad_inspect::page::Page;
use quad_inspect::{Report, Rows};
use quad_vm::{Ending, Image, Kind, Libraries, Settings, Supervisor};
use quadcc::terminal;

use crate::cli::{Explain, Run, Show};
use crate::outcome::{Failure, Status};

/// More leaks than this are only counted.
const LEAKS_SHOWN: usize = 20;

/// Tells the user what happens, as text or as JSON.
struct Console {
    style: Style,
    /// What the JSON holds so far.
    json: Option<Report>,
}

impl Console {
    fn for_text(options: &Options) -> Console {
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
    fn link(&mut self, options: &Options) -> Result<Option<Image>, Error> {
        let files = checked::lower_all(options)?;
        for (session, _) in &files {
            self.compiled(session);
        }
        let files = files
            .into_iter()
            .map(|(session, program)| Some((session, program?)))
            .collect::<Option<_>>();
        let (image, errors) = match files.map(Image::link) {
            Some((image, None)) => return Ok(Some(image)),
            Some((image, error)) => (image, error),
            None => Default::default(),
        };
        self.end("error", Status::ERRORS.0.into(), errors.as_slice(), &image);
        Ok(None)
    }
}

impl Supervisor for Console {
    fn trace(&self, line: &str) {
        terminal::complain(&format!("{line}\n"));
    }

    fn finish(&self, ending: Ending, image: &Image) -> ! {
        let (word, signal) = match ending {
            Ending::Exited { .. } => ("exit", None),
            Ending::Faulted(_) => ("fault", None),
            Ending::OutOfSteps(_) => ("steps", None),
            Ending::Refused(_) => ("error", None),
            Ending::Signalled { signal, .. } => ("signal", Some(signal)),
        };
        let (status, reports) = ending.into_parts();
        self.end(word, status, &reports, image);
        match signal {
            Some(signal) => quad_vm::die_by(signal),
            None => std::process::exit(status),
        }
    }
}

pub fn settings(run: &Run, name: OsString) -> Result<Settings, Failure> {
    let kind = |name: &String| {
        Kind::named(name).ok_or_else(|| {
            Failure::usage(format!(
                "'{name}' is no kind of fault; the kinds are{}",
                Kind::NAMES
            ))
        })
    };
    Ok(Settings {
        arguments: [name]
            .into_iter()
            .chain(run.arguments.iter().cloned())
            .collect(),
        allowed: run
            .checking
            .allow
            .iter()
            .map(kind)
            .collect::<Result<_, _>>()?,
        max_steps: run.max_steps,
        traces: run.trace,
        watched_lines: 0,
        engine: quad_vm::Engine::Interpreted,
    })
}

#[allow(unsafe_code)]
fn libraries(options: &Options) -> Result<Libraries, Error> {
    // SAFETY: the user has asked for this code to run, and this process exists only for that.
    unsafe { checked::libraries(options) }
}

/// Returns only if the program cannot be started.
pub fn run(run: &Run, settings: Settings, options: &Options) -> Result<Status, Error> {
    let mut console = Console {
        style: terminal::style(options),
        json: run.checking.json.then(Report::default),
    };
    let prepared = match console.link(options) {
        Ok(Some(image)) => libraries(options).map(|libraries| Some((image, libraries))),
        Ok(None) => Ok(None),
        Err(error) => Err(error),
    };
    match prepared {
        Ok(Some((image, libraries))) => quad_vm::run(image, libraries, settings, Box::new(console)),
        Ok(None) => {}
        Err(Error::Message(diagnostic)) => {
            let mut session = Session::default();
            session.report(*diagnostic);
            console.compiled(&session);
            console.end("error", Status::ERRORS.0.into(), &[], &Image::default());
        }
        Err(error) => return Err(error),
    }
    Ok(Status::ERRORS)
}

pub fn show_bytecode(arguments: &Show, options: &Options) -> Result<Status, Error> {
    let Some(image) = Console::for_text(options).link(options)? else {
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
    let Some(image) = Console::for_text(&options).link(&options)? else {
        return Ok(false);
    };
    let name = explain.sources.first().with_extension("");
    let arguments = [&[name.clone().into()], &explain.arguments[..]].concat();
    page.add_run(image, libraries(&options)?, arguments)
        .map(|()| true)
        .map_err(|error| Error::io("record", &name, &error))
}
