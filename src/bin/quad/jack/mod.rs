//! The commands, for Jack and all that lies below it.

mod build;
mod chips;
mod debug;
mod display;
mod run;
mod show;
mod stdin;
mod test;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use quad_base::{FileId, Session, Span};
use quad_driver::{Error, Interrupts, Options, protect_inputs};
use quad_hack::asm::{self, Assembly, Rom};
use quad_hack::input;
use quad_hack::translate::{Effort, translate};
use quad_hack::vm::Program;
use quad_jack::{Dialect, Project, Sources};
use quadcc::terminal;

use crate::cli::{Command, JackDialect};
use crate::outcome::{Failure, Outcome, Status};

pub fn main(command: &Command, flags: &[String], interrupts: &Interrupts) -> Outcome {
    let dialect = if let Command::Test(test) = command {
        Some(test.dialect)
    } else {
        command.sources().map(|sources| sources.dialect)
    };
    let mut job = Job::new(dialect.unwrap_or_default(), flags, interrupts)?;
    let done = match command {
        Command::Run(run) => run::run(&mut job, run),
        Command::Debug(arguments) => debug::debug(&mut job, arguments),
        Command::Build(build) => build::build(&mut job, build),
        Command::Check(check) if check.json => job.check_to_json(&check.sources.files),
        Command::Check(check) => job.check(&check.sources.files),
        Command::Show(show) => show::show(&mut job, show),
        Command::Explain(explain) => show::explain(&mut job, explain),
        Command::Completions { .. } | Command::Man => misuse("this command takes no files"),
        Command::Test(test) => test::test(&mut job, test),
    };
    job.print_diagnostics();
    match done {
        Ok(Status::SUCCESS) if job.session.has_errors() => Ok(Status::ERRORS),
        Ok(status) => Ok(status),
        Err(Stopped::Reported) => Ok(Status::ERRORS),
        Err(Stopped::Failed(failure)) => Err(failure),
    }
}

enum Stopped {
    /// The reason is among the session's diagnostics, or nobody is reading.
    Reported,
    Failed(Failure),
}

use Stopped::Reported;

type Done<T = Status> = Result<T, Stopped>;

fn misuse<T>(message: impl Into<String>) -> Done<T> {
    Err(Stopped::Failed(Failure::usage(message)))
}

/// What the files on the command line are.
enum Input {
    /// Jack, VM code, or both.
    Program(Sources),
    Assembly(FileId),
    Binary(FileId),
}

/// Hack code, and the VM code that it was translated from.
struct HackCode {
    program: Option<Program>,
    assembly: Assembly,
    rom: Rom,
}

struct Job<'a> {
    session: Session,
    dialect: Dialect,
    effort: Effort,
    interrupts: &'a Interrupts,
    /// How many of the session's diagnostics have been printed.
    printed: usize,
}

impl<'a> Job<'a> {
    fn new(
        dialect: JackDialect,
        flags: &[String],
        interrupts: &'a Interrupts,
    ) -> Result<Self, Failure> {
        let mut session = Session::default();
        let mut effort = Effort::Plain;
        session.warnings.apply_flag("all");
        for flag in flags {
            match (&**flag, flag.strip_prefix("-W")) {
                ("-O0", _) => effort = Effort::Plain,
                ("-O" | "-O1" | "-O2" | "-O3" | "-Os" | "-Oz", _) => effort = Effort::Optimized,
                ("-w", _) => session.warnings.silent = true,
                // As for C, a warning that Quad does not have changes nothing.
                (_, Some(warning)) => _ = session.warnings.apply_flag(warning),
                _ => return Err(Failure::usage(format!("'{flag}' is not a flag for Jack"))),
            }
        }
        let dialect = Dialect {
            extensions: dialect.extensions,
            precedence: dialect.precedence,
        };
        Ok(Job {
            session,
            dialect,
            effort,
            interrupts,
            printed: 0,
        })
    }

    /// Forgets all files and diagnostics.
    fn restart(&mut self) {
        let old = std::mem::take(&mut self.session);
        self.session.warnings = old.warnings;
        self.printed = 0;
    }

    /// In the order of the source, whichever stage found them. Those without a place come last.
    fn print_diagnostics(&mut self) {
        let style = terminal::style(&Options::default());
        let mut diagnostics: Vec<_> = self.session.diagnostics()[self.printed..].iter().collect();
        diagnostics
            .sort_by_key(|diagnostic| (diagnostic.span == Span::default(), diagnostic.span.start));
        for diagnostic in diagnostics {
            terminal::complain(&diagnostic.render(&self.session, style));
        }
        self.printed = self.session.diagnostics().len();
    }

    fn fail<T>(&mut self, message: impl Into<String>) -> Done<T> {
        self.session.error(Span::default(), message);
        Err(Reported)
    }

    fn read(&mut self, path: &Path) -> Done<FileId> {
        input::read(&mut self.session, path, Span::default()).ok_or(Reported)
    }

    fn input(&mut self, files: &[PathBuf]) -> Done<Input> {
        let mut kinds = Vec::new();
        for file in files.iter().filter(|file| !file.is_dir()) {
            kinds.push(input::extension(file));
        }
        let has = |wanted: &str| kinds.iter().any(|kind| kind == wanted);
        if has("tst") {
            return misuse("a .tst file is run with 'quad test'");
        }
        if has("hdl") {
            return misuse(
                "an .hdl file is for 'quad check' and 'quad show chip'; 'quad run PROGRAM --chips FOLDER' runs a program on it",
            );
        }
        match files {
            [file] if has("asm") => Ok(Input::Assembly(self.read(file)?)),
            [file] if has("hack") => Ok(Input::Binary(self.read(file)?)),
            _ if has("asm") || has("hack") => {
                misuse("an .asm or .hack file is a whole program, so give it alone")
            }
            _ => {
                let sources = Sources::gather(&mut self.session, files).ok_or(Reported)?;
                Ok(Input::Program(sources))
            }
        }
    }

    fn compile(&mut self, sources: &Sources) -> Project {
        Project::compile(&mut self.session, sources, self.dialect)
    }

    fn link(&mut self, sources: &Sources) -> Done<Program> {
        self.compile(sources)
            .link(&mut self.session)
            .ok_or(Reported)
    }

    fn hack_code(&mut self, input: &Input) -> Done<HackCode> {
        let (assembly, program) = match *input {
            Input::Binary(file) => {
                let rom = Rom::parse(&mut self.session, file).ok_or(Reported)?;
                return Ok(HackCode {
                    program: None,
                    assembly: rom.disassemble(),
                    rom,
                });
            }
            Input::Assembly(file) => (asm::parse(&mut self.session, file), None),
            Input::Program(ref sources) => {
                let program = self.link(sources)?;
                (
                    translate(&mut self.session, &program, self.effort),
                    Some(program),
                )
            }
        };
        let assembly = assembly.ok_or(Reported)?;
        let rom = asm::assemble(&mut self.session, &assembly).ok_or(Reported)?;
        Ok(HackCode {
            program,
            assembly,
            rom,
        })
    }

    fn check(&mut self, files: &[PathBuf]) -> Done {
        let (chips, others) = chips::separate(files);
        chips::check(self, &chips)?;
        if others.is_empty() {
            return Ok(Status::SUCCESS);
        }
        match self.input(&others)? {
            Input::Program(sources) => drop(self.link(&sources)?),
            input => drop(self.hack_code(&input)?),
        }
        Ok(Status::SUCCESS)
    }

    fn check_to_json(&mut self, files: &[PathBuf]) -> Done {
        let done = self.check(files);
        let mut report = quad_inspect::Report::default();
        report.add(&self.session);
        self.printed = self.session.diagnostics().len();
        self.print(&report.to_json()).and(done)
    }

    /// Refuses an output that is one of the files that have been read.
    fn protect_inputs(&mut self, output: &Path) -> Done<()> {
        let inputs = self
            .session
            .sources
            .files()
            .map(|(_, file)| Path::new(&file.name));
        protect_inputs(output, inputs).map_err(|error| self.unwritable(error))
    }

    fn write(&mut self, path: &Path, contents: impl AsRef<[u8]>) -> Done<()> {
        self.protect_inputs(path)?;
        self.interrupts
            .write(path, contents.as_ref())
            .map_err(|error| self.unwritable(error))
    }

    fn print(&mut self, text: &str) -> Done<()> {
        let mut out = io::stdout().lock();
        let printed = out.write_all(text.as_bytes()).and_then(|()| out.flush());
        printed.map_err(|error| self.unprintable(error.kind()))
    }

    fn unprintable(&mut self, cause: ErrorKind) -> Stopped {
        self.unwritable(Error::io(
            "write",
            Path::new("standard output"),
            &cause.into(),
        ))
    }

    fn unwritable(&mut self, error: Error) -> Stopped {
        if let Error::Message(diagnostic) = error {
            self.session.report(*diagnostic);
        }
        Reported
    }
}
