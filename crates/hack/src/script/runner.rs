//! Carries out a test script.

use std::path::{Path, PathBuf};

use quad_base::{Diagnostic, FileId, Session, Span};

use super::parse::NOT_EQUAL;
use super::table::{self, Column, Comparison};
use super::{
    Chip, Command, Condition, Emulator, Loader, Mismatch, Operand, Report, Statement, Value,
    Variable, emulators,
};
use crate::asm::Rom;
use crate::emulator::{Cpu, Fault, Machine, Setting, Stop, Vm};
use crate::input;
use crate::wording::quoted;
use crate::{Service, asm};

/// A script that goes past one of these is taken to be endless.
const MOST_STEPS: u64 = 2_000_000_000;
const MOST_COMMANDS: u64 = 50_000_000;
const MOST_OUTPUT_BYTES: usize = 32 << 20;
const MOST_FILES: usize = 1_000;

/// Why a script ends before its last command.
enum Interruption {
    Error(Diagnostic),
    /// The error is among the session's diagnostics already.
    Reported,
    /// `!`
    Stopped,
}

impl From<Diagnostic> for Interruption {
    fn from(error: Diagnostic) -> Self {
        Interruption::Error(error)
    }
}

type Ran<T = ()> = Result<T, Interruption>;

pub fn run(
    session: &mut Session,
    script: &[Statement],
    folder: &Path,
    loader: &dyn Loader,
) -> Report {
    let mut runner = Runner {
        session,
        folder,
        loader,
        span: Span::default(),
        loaded: Loaded::Nothing,
        columns: &[],
        output: String::new(),
        output_file: None,
        comparison: None,
        system_error: None,
        used: Used::default(),
        report: Report::default(),
    };
    let ran = match runner.statements(script) {
        Ok(()) | Err(Interruption::Stopped) => runner.check_for_spare_rows(),
        failed => failed,
    };
    runner.finish(ran)
}

enum Loaded {
    Nothing,
    Vm(Box<Vm>),
    Cpu(Box<Cpu>),
    Chip(Box<dyn Chip>),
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
    loader: &'a dyn Loader,
    /// The command that is being carried out.
    span: Span,
    loaded: Loaded,
    columns: &'a [Column],
    output: String,
    output_file: Option<PathBuf>,
    comparison: Option<Comparison>,
    /// A call of `Sys.error` fails no script by itself, but is the likely cause of a failure.
    system_error: Option<Diagnostic>,
    used: Used,
    report: Report,
}

impl<'a> Runner<'a> {
    fn finish(self, ran: Ran) -> Report {
        let mut report = self.report;
        report.has_passed = ran.is_ok();
        if ran.is_err()
            && let Some(error) = self.system_error
        {
            self.session.report(error);
        }
        if let Err(Interruption::Error(error)) = ran {
            self.session.report(error);
        }
        if let Some(comparison) = self.comparison {
            report.matched_rows = comparison.matched_rows;
        }
        if let Some(path) = self.output_file {
            report.output = Some((path, self.output));
        }
        if let Loaded::Chip(chip) = self.loaded {
            report.waveform = chip.waveform();
        }
        report
    }

    fn statements(&mut self, statements: &'a [Statement]) -> Ran {
        self.used.commands += 1 + statements.len() as u64;
        if self.used.commands > MOST_COMMANDS {
            return self.fail(format!(
                "the script has not ended after {MOST_COMMANDS} commands"
            ));
        }
        for statement in statements {
            self.statement(statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Ran {
        let span = statement.span;
        self.span = span;
        match &statement.command {
            Command::Load(name) => self.loaded = self.load(name)?,
            Command::LoadRom(name) => {
                let rom = self.read_rom(name)?;
                self.chip()?.load_rom(&rom.words, span)?;
            }
            Command::OutputFile(name) => {
                self.output_file = Some(self.folder.join(name));
                self.output.clear();
            }
            Command::CompareTo(name) => self.comparison = Some(Comparison::new(self.read(name)?)),
            Command::OutputList(columns) => {
                self.columns = columns;
                self.write_row(&table::heading(columns))?;
            }
            Command::Output => {
                let mut cells = Vec::new();
                for column in self.columns {
                    cells.push(column.cell(&self.get(&column.variable)?));
                }
                self.write_row(&table::row(cells))?;
            }
            Command::Echo(message) => {
                self.spend_output(message.len() + size_of::<String>())?;
                self.report.messages.push(message.clone());
            }
            Command::ClearEcho => drop(self.report.messages.pop()),
            Command::Set(variable, value) => self.set(variable, *value)?,
            Command::Step(emulator) => self.step(*emulator, 1)?,
            Command::ChipStep(step) => self.chip()?.step(*step, span)?,
            Command::Repeat(count, body) => self.repeat(*count, body)?,
            Command::While(condition, body) => self.repeat_while(condition, body, span)?,
            Command::Stop => return Err(Interruption::Stopped),
            Command::Ignored => {}
        }
        Ok(())
    }

    fn repeat(&mut self, count: u64, body: &'a [Statement]) -> Ran {
        if let [only] = body
            && let Command::Step(emulator) = only.command
        {
            return self.step(emulator, count);
        }
        for _ in 0..count {
            self.statements(body)?;
        }
        Ok(())
    }

    /// A loop that has stopped changing its chip is waiting for a person. `while out <> 75` asks for the key 75, so
    /// that key is held down for it.
    fn repeat_while(&mut self, condition: &Condition, body: &'a [Statement], span: Span) -> Ran {
        let mut previous = None;
        let mut idle_laps = 0;
        let mut key = awaited_key(condition);
        loop {
            let left = self.operand(&condition.left)?;
            let right = self.operand(&condition.right)?;
            if !condition.orderings.contains(&left.cmp(&right)) {
                return Ok(());
            }
            if let Loaded::Chip(chip) = &mut self.loaded {
                let state = Some((chip.changes(), left.clone(), right.clone()));
                idle_laps = if state == previous { idle_laps + 1 } else { 0 };
                previous = state;
                // A value that a lap sets last reaches the chip only in the next.
                if idle_laps >= 2 && !key.take().is_some_and(|key| chip.hold_key(key)) {
                    let message = format!(
                        "this loop never ends: the chip has stopped changing, and the two sides are {left} and {right}"
                    );
                    return Err(Diagnostic::error(span, message).into());
                }
            }
            self.statements(body)?;
        }
    }

    fn fail<T>(&self, message: impl Into<String>) -> Ran<T> {
        Err(Diagnostic::error(self.span, message).into())
    }

    fn check_files_read(&self) -> Ran {
        if self.session.sources.files().nth(MOST_FILES).is_some() {
            return self.fail(format!("the script has read more than {MOST_FILES} files"));
        }
        Ok(())
    }

    fn read(&mut self, name: &str) -> Ran<FileId> {
        self.check_files_read()?;
        input::read(self.session, &self.folder.join(name), self.span).ok_or(Interruption::Reported)
    }

    fn check_exists(&self, name: &str) -> Ran {
        let path = self.folder.join(name);
        if self.session.files.kind(&path).is_some() {
            return Ok(());
        }
        let message = format!("cannot load {}: there is no such file", quoted(name));
        let mut error = Diagnostic::error(self.span, message);
        let extension = input::extension(&path);
        if matches!(&*extension, "asm" | "hack") {
            error = error.with_help(format!(
                "make it with your own tool, or with 'quad build --emit {extension}'"
            ));
        }
        Err(error.into())
    }

    fn read_rom(&mut self, name: &str) -> Ran<Rom> {
        self.check_exists(name)?;
        let file = self.read(name)?;
        asm::load(self.session, file).ok_or(Interruption::Reported)
    }

    fn load(&mut self, name: &str) -> Ran<Loaded> {
        self.check_files_read()?;
        let path = if name.is_empty() {
            self.folder.into()
        } else {
            self.folder.join(name)
        };
        match &*input::extension(Path::new(name)) {
            "hdl" => {
                let chip = self.loader.chip(self.session, &path, self.span);
                Ok(Loaded::Chip(chip.ok_or(Interruption::Reported)?))
            }
            "asm" | "hack" => {
                let cpu = Cpu::new(self.read_rom(name)?, Setting::Script);
                Ok(Loaded::Cpu(Box::new(cpu)))
            }
            _ => {
                self.check_exists(name)?;
                let program = self.loader.program(self.session, &path);
                let program = program.ok_or(Interruption::Reported)?;
                let vm = Vm::new(self.session, program, Setting::Script);
                Ok(Loaded::Vm(Box::new(vm.ok_or(Interruption::Reported)?)))
            }
        }
    }

    /// The error for a command that needs something other than what is loaded.
    fn needs<T>(&self, what: &str) -> Ran<T> {
        let loaded = match self.loaded {
            Loaded::Nothing => "nothing",
            Loaded::Vm(_) => "VM code",
            Loaded::Cpu(_) => "machine code",
            Loaded::Chip(_) => "a chip",
        };
        self.fail(format!("this command needs {what}, but {loaded} is loaded"))
    }

    fn chip(&mut self) -> Ran<&mut dyn Chip> {
        match self.loaded {
            Loaded::Chip(ref mut chip) => Ok(&mut **chip),
            _ => self.needs("a chip"),
        }
    }

    fn get(&self, variable: &Variable) -> Ran<Value> {
        Ok(match &self.loaded {
            Loaded::Nothing => return self.needs("a program or a chip"),
            Loaded::Vm(vm) => emulators::get_on_vm(vm, &self.session.names, variable)?,
            Loaded::Cpu(cpu) => emulators::get_on_cpu(cpu, variable)?,
            Loaded::Chip(chip) => chip.get(variable)?,
        })
    }

    fn set(&mut self, variable: &Variable, value: i16) -> Ran {
        match &mut self.loaded {
            Loaded::Nothing => return self.needs("a program or a chip"),
            Loaded::Vm(vm) => emulators::set_on_vm(vm, variable, value)?,
            Loaded::Cpu(cpu) => emulators::set_on_cpu(cpu, variable, value)?,
            Loaded::Chip(chip) => chip.set(variable, value)?,
        }
        Ok(())
    }

    fn operand(&self, operand: &Operand) -> Ran<Value> {
        match operand {
            Operand::Variable(variable) => self.get(variable),
            Operand::Number(number) => Ok(Value::from(*number)),
        }
    }

    fn step(&mut self, emulator: Emulator, count: u64) -> Ran {
        self.used.steps = self.used.steps.saturating_add(count);
        if self.used.steps > MOST_STEPS {
            return self.fail(format!("a script may take at most {MOST_STEPS} steps"));
        }
        let machine: &mut dyn Machine = match (emulator, &mut self.loaded) {
            (Emulator::Vm, Loaded::Vm(vm)) => &mut **vm,
            (Emulator::Cpu, Loaded::Cpu(cpu)) => &mut **cpu,
            (Emulator::Vm, _) => return self.needs("VM code"),
            (Emulator::Cpu, _) => return self.needs("machine code"),
        };
        let end = machine.steps() + count;
        loop {
            match machine.run(end - machine.steps()) {
                Stop::OutOfSteps | Stop::Halted => return Ok(()),
                Stop::Fault(fault) => return Err(machine.explain(self.session, fault).into()),
                Stop::Service(Service::Error, code) if self.system_error.is_none() => {
                    self.system_error = Some(machine.explain(self.session, Fault::Reported(code)));
                }
                Stop::WillPoll | Stop::Polled | Stop::Service(..) => {}
            }
        }
    }

    fn spend_output(&mut self, bytes: usize) -> Ran {
        self.used.output_bytes += bytes;
        if self.used.output_bytes > MOST_OUTPUT_BYTES {
            let megabytes = MOST_OUTPUT_BYTES >> 20;
            return self.fail(format!("the script has printed more than {megabytes} MB"));
        }
        Ok(())
    }

    fn write_row(&mut self, row: &str) -> Ran {
        self.spend_output(row.len())?;
        self.output.extend([row, "\n"]);
        self.compare(row)
    }

    fn check_for_spare_rows(&mut self) -> Ran {
        match &self.comparison {
            Some(comparison) if !comparison.is_finished(&self.session.sources) => self.compare(""),
            _ => Ok(()),
        }
    }

    fn compare(&mut self, row: &str) -> Ran {
        let Some(comparison) = &mut self.comparison else {
            return Ok(());
        };
        let compared = comparison.compare(&self.session.sources, self.columns, row);
        let Some((mut mismatch, mut error)) = compared else {
            return Ok(());
        };
        if !row.is_empty() {
            if let Loaded::Chip(chip) = &self.loaded
                && row != mismatch.heading
            {
                mismatch.inputs = chip.inputs();
            }
            error = with_rows(error, &mismatch).with_note(self.span, "the row was printed here");
        }
        self.report.mismatch = Some(mismatch);
        Err(error.into())
    }
}

fn awaited_key(condition: &Condition) -> Option<i16> {
    if condition.orderings != NOT_EQUAL {
        return None;
    }
    match (&condition.left, &condition.right) {
        (_, Operand::Number(key)) | (Operand::Number(key), _) => Some(*key),
        _ => None,
    }
}

fn with_rows(mut error: Diagnostic, mismatch: &Mismatch) -> Diagnostic {
    let mut notes = Vec::new();
    if !mismatch.inputs.is_empty() {
        let inputs = mismatch.inputs.iter();
        let inputs: Vec<_> = inputs
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        notes.push(format!("inputs   {}", inputs.join(", ")));
    }
    if mismatch.actual != mismatch.heading {
        notes.push(format!("columns  {}", mismatch.heading));
    }
    if !mismatch.expected.is_empty() {
        notes.push(format!("expected {}", mismatch.expected));
    }
    notes.push(format!("actual   {}", mismatch.actual));
    for note in notes {
        error = error.with_note(Span::default(), note);
    }
    error
}
