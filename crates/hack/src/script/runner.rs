//! Carries out a test script.

use std::path::{Path, PathBuf};

use quad_base::{Diagnostic, FileId, Session, Span};

use super::table::{self, Column};
use super::variable::{Loaded, Value, Variable};
use super::{Command, Condition, Emulator, Loader, Operand, Report, Statement, Verdict};
use crate::emulator::{Cpu, Fault, Setting, Stop, Vm};
use crate::input;
use crate::wording::quoted;
use crate::{Service, asm};

/// A script that goes past one of these is taken to be endless.
const MOST_STEPS: u64 = 2_000_000_000;
const MOST_COMMANDS: u64 = 50_000_000;
const MOST_OUTPUT_BYTES: usize = 32 << 20;
const MOST_FILES: usize = 1_000;

/// The error is `None` if it has been reported already.
type Ran<T = ()> = Result<T, Option<Diagnostic>>;

pub fn run(session: &mut Session, script: &[Statement], folder: &Path, loader: Loader) -> Report {
    let (loaded, columns, output, output_file, expected, system_error, messages, used) =
        Default::default();
    let span = Span::default();
    let mut runner = Runner {
        session,
        folder,
        loader,
        span,
        loaded,
        columns,
        output,
        output_file,
        expected,
        system_error,
        messages,
        used,
    };
    let verdict = match runner.statements(script) {
        Ok(()) => Verdict::Passed(runner.expected.as_ref().map_or(0, |expected| expected.rows)),
        Err(error) => {
            // A call of Sys.error fails no script by itself, but is the likely cause of a failure.
            runner
                .system_error
                .take()
                .into_iter()
                .chain(error)
                .for_each(|error| runner.session.report(error));
            Verdict::Failed
        }
    };
    Report {
        verdict,
        messages: runner.messages,
        output: runner.output_file.map(|path| (path, runner.output)),
    }
}

/// The comparison file, and how much of it has been matched.
struct Expected {
    file: FileId,
    offset: usize,
    rows: usize,
}

#[derive(Default)]
struct Used {
    steps: u64,
    commands: u64,
    output_bytes: usize,
}

struct Runner<'a> {
    session: &'a mut Session,
    folder: &'a Path,
    loader: Loader<'a>,
    /// The command that is being carried out.
    span: Span,
    loaded: Option<Loaded>,
    columns: &'a [Column],
    output: String,
    output_file: Option<PathBuf>,
    expected: Option<Expected>,
    system_error: Option<Diagnostic>,
    messages: Vec<String>,
    used: Used,
}

impl<'a> Runner<'a> {
    fn statements(&mut self, statements: &'a [Statement]) -> Ran {
        self.used.commands += 1 + statements.len() as u64;
        if self.used.commands > MOST_COMMANDS {
            return self.fail(format!(
                "the script has not ended after {MOST_COMMANDS} commands"
            ));
        }
        statements
            .iter()
            .try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'a Statement) -> Ran {
        self.span = statement.span;
        match &statement.command {
            Command::Load(name) => self.loaded = Some(self.load(name)?),
            Command::OutputFile(name) => {
                (self.output_file, self.output) = (Some(self.folder.join(name)), String::new())
            }
            Command::CompareTo(name) => {
                self.expected = Some(Expected {
                    file: self.read(&self.folder.join(name))?,
                    offset: 0,
                    rows: 0,
                });
            }
            Command::OutputList(columns) => {
                self.columns = columns;
                self.write_row(table::row(columns.iter().map(Column::heading)))?;
            }
            Command::Output => {
                let cells = self
                    .columns
                    .iter()
                    .map(|column| Ok(column.cell(&self.get(column.variable)?)));
                let cells: Ran<Vec<_>> = cells.collect();
                self.write_row(table::row(cells?))?;
            }
            Command::Echo(message) => {
                self.spend_output(message.len() + size_of::<String>())?;
                self.messages.push(message.clone());
            }
            Command::Set(variable, value) => {
                if self.loaded()?.set(*variable, *value).is_none() {
                    return self.fail(
                        "the loaded program's emulator cannot set this variable to this value",
                    );
                }
            }
            Command::Step(emulator) => self.step(*emulator, 1)?,
            Command::Repeat(count, body) => match body[..] {
                [
                    Statement {
                        command: Command::Step(emulator),
                        ..
                    },
                ] => self.step(emulator, *count)?,
                _ => (0..*count).try_for_each(|_| self.statements(body))?,
            },
            Command::While(condition, body) => {
                while self.holds(condition)? {
                    self.statements(body)?;
                }
            }
            Command::Ignored => {}
        }
        Ok(())
    }

    fn fail<T>(&self, message: impl Into<String>) -> Ran<T> {
        Err(Some(Diagnostic::error(self.span, message)))
    }

    fn check_files_read(&self) -> Ran {
        let is_too_many = self.session.sources.files().nth(MOST_FILES).is_some();
        if is_too_many {
            self.fail(format!("the script has read more than {MOST_FILES} files"))
        } else {
            Ok(())
        }
    }

    fn read(&mut self, path: &Path) -> Ran<FileId> {
        self.check_files_read()?;
        input::read(self.session, path, self.span).ok_or(None)
    }

    fn load(&mut self, name: &str) -> Ran<Loaded> {
        self.check_files_read()?;
        let path = if name.is_empty() {
            self.folder.into()
        } else {
            self.folder.join(name)
        };
        let extension = input::extension(&path);
        if !name.is_empty() && !path.exists() {
            let error = Diagnostic::error(
                self.span,
                format!("cannot load {}: there is no such file", quoted(name)),
            );
            let help =
                format!("make it with your own tool, or with 'quad build --emit {extension}'");
            return Err(Some(if matches!(&*extension, "asm" | "hack") {
                error.with_help(help)
            } else {
                error
            }));
        }
        if path.is_file() && matches!(&*extension, "asm" | "hack") {
            let file = self.read(&path)?;
            let rom = asm::load(self.session, file).ok_or(None)?;
            return Ok(Loaded::Cpu(Box::new(Cpu::new(rom, Setting::Script))));
        }
        let program = (self.loader)(self.session, &path).ok_or(None)?;
        Ok(Loaded::Vm(Box::new(
            Vm::new(self.session, program, Setting::Script).ok_or(None)?,
        )))
    }

    fn loaded(&mut self) -> Ran<&mut Loaded> {
        self.loaded
            .as_mut()
            .ok_or_else(|| Some(Diagnostic::error(self.span, "no program has been loaded")))
    }

    fn get(&mut self, variable: Variable) -> Ran<Value> {
        self.loaded()?;
        let value = self
            .loaded
            .as_mut()
            .and_then(|loaded| loaded.get(&self.session.names, variable));
        value.map_or_else(
            || self.fail("this names a variable of the other emulator"),
            Ok,
        )
    }

    fn holds(&mut self, condition: &Condition) -> Ran<bool> {
        let [left, right] = [&condition.left, &condition.right].map(|operand| match operand {
            Operand::Variable(variable) => self.get(*variable),
            Operand::Value(value) => Ok(value.clone()),
        });
        Ok(condition.orderings.contains(&left?.cmp(&right?)))
    }

    fn step(&mut self, emulator: Emulator, count: u64) -> Ran {
        self.used.steps = self.used.steps.saturating_add(count);
        if self.used.steps > MOST_STEPS {
            return self.fail(format!("a script may take at most {MOST_STEPS} steps"));
        }
        self.loaded()?;
        let machine = match (emulator, &mut self.loaded) {
            (Emulator::Vm, Some(loaded @ Loaded::Vm(_)))
            | (Emulator::Cpu, Some(loaded @ Loaded::Cpu(_))) => loaded.machine(),
            (Emulator::Vm, _) => {
                return self.fail("'vmstep' needs VM code, but machine code is loaded");
            }
            (Emulator::Cpu, _) => {
                return self.fail("'ticktock' needs machine code, but VM code is loaded");
            }
        };
        let end = machine.steps() + count;
        loop {
            match machine.run(end - machine.steps()) {
                Stop::OutOfSteps | Stop::Halted => return Ok(()),
                Stop::Fault(fault) => return Err(Some(machine.explain(self.session, fault))),
                Stop::Service(Service::Error, code) if self.system_error.is_none() => {
                    self.system_error = Some(machine.explain(self.session, Fault::Reported(code)));
                }
                Stop::Polled | Stop::Service(..) => {}
            }
        }
    }

    fn spend_output(&mut self, bytes: usize) -> Ran {
        self.used.output_bytes += bytes;
        let is_too_much = self.used.output_bytes > MOST_OUTPUT_BYTES;
        if is_too_much {
            self.fail(format!(
                "the script has printed more than {} MB",
                MOST_OUTPUT_BYTES >> 20
            ))
        } else {
            Ok(())
        }
    }

    fn write_row(&mut self, actual: String) -> Ran {
        self.spend_output(actual.len())?;
        self.output.extend([&actual, "\n"]);
        let Some(Expected { file, offset, rows }) = &mut self.expected else {
            return Ok(());
        };
        let file = self.session.sources.file(*file);
        let line = file.text[*offset..]
            .split_inclusive(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let span = file.start.plus(*offset as u32).span(line.len());
        (*offset, *rows) = (*offset + line.len(), *rows + 1);
        let expected = String::from_utf8_lossy(
            line.strip_prefix(input::BYTE_ORDER_MARK)
                .unwrap_or(line)
                .trim_ascii(),
        );
        if table::matches(&expected, &actual) {
            return Ok(());
        }
        let difference = if expected.is_empty() {
            "no row is expected here".into()
        } else {
            table::difference(self.columns, &expected, &actual)
        };
        let shown: String = expected.chars().take(actual.len() + 80).collect();
        Err(Some(
            Diagnostic::error(span, format!("comparison failure: {difference}"))
                .with_note(Span::default(), format!("expected {shown}"))
                .with_note(Span::default(), format!("actual   {actual}")),
        ))
    }
}
