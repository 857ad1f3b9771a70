//! The machine: its registers, and the loop that runs instructions.
//!
//! Two interpreters share the work. `sprint` runs for as long as every value is defined and every check passes. When it
//! meets anything else it changes nothing and stops, and `step` does that one instruction with full care.

mod access;
mod arithmetic;
mod call;
mod checkpoint;
pub mod floats;
mod jump;
mod sprint;
mod stack;
mod start;
mod step;
pub mod varargs;

use std::sync::Arc;

use quad_fault::Check;
use quad_ir::{Type, eval};

pub use self::checkpoint::Checkpoint;
use crate::bytecode::{self, Cell, Operand, Pc};
use crate::image::FunctionId;
use crate::memory::objects::Trail;
use crate::memory::{Datum, Memory, STACK_TOP, Word};
use crate::{Ending, Host, Image, Limit, Narrator, Place, Report, Settings};

/// An error ends the run.
pub type Flow<T = ()> = Result<T, Box<Ending>>;

/// The machine keeps these outside the program's memory, so no store can redirect a return.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Activation {
    pub function: FunctionId,
    /// The instruction that called it, or zero.
    pub site: Pc,
    pub bp: u32,
    /// The address of cell 0.
    pub base: u32,
    /// The caller's SP.
    pub top: u32,
    /// How many objects the stack had before it.
    pub first_object: u32,
    /// About how much stack a native build would have used by now.
    pub native_size: u32,
    /// The line that it has come to, if lines are marked.
    pub line: u32,
    /// The mark by which it came to that line.
    pub line_start: Pc,
    /// How many calls of the user's functions there are, up to this one.
    pub own_depth: u32,
    /// The step at which it began, which no other shares.
    pub serial: u64,
}

/// All that changes in a run, apart from memory.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Registers {
    pub pc: Pc,
    pub sp: u32,
    pub steps: u64,
    /// What long copies and sleeps have cost, in steps.
    pub surcharge: u64,
    pub calls: Vec<Activation>,
    /// How many functions of the image's agenda have been called.
    pub agenda: usize,
    /// The arguments for the next of them.
    pub handed_on: [Word; 3],
    /// Where an undefined value was last loaded from.
    pub last_undefined: Word,
    /// The rounding mode and the exceptions, as `<fenv.h>` numbers them.
    pub fenv: u32,
    pub output: u64,
    /// In nanoseconds.
    pub slept: u64,
    /// How many requests the host has had.
    pub requests: u64,
    /// How many that it refused have been reported.
    pub refusals: u32,
}

/// Why [`Machine::run`] has returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// It has taken the steps that it was given.
    Steps,
    /// Code for a line is about to run. It is not new if the call was on that line already, unless a loop has
    /// come back to its start. The first line of a call is new.
    Line {
        is_new: bool,
        is_first: bool,
    },
    /// The next step is a read, for which the host has no input yet.
    Waiting,
    Ended,
}

pub struct Machine {
    pub(crate) image: Arc<Image>,
    pub(crate) settings: Settings,
    pub(crate) memory: Memory,
    pub(crate) registers: Registers,
    ending: Option<Ending>,
    /// What the user should know, though the run goes on.
    pub(crate) warnings: Vec<Report>,
    /// The bytes that the fault is about, if there are any.
    pub(crate) culprit: std::cell::Cell<Option<(Word, u32)>>,
}

impl Machine {
    /// Runs until the count of steps is `until`, a line is marked, or the program ends.
    pub fn run(&mut self, host: &mut dyn Host, until: u64) -> Pause {
        let image = self.image.clone();
        while self.ending.is_none() {
            let allowed = self
                .settings
                .max_steps
                .unwrap_or(u64::MAX)
                .saturating_sub(self.registers.surcharge);
            let end = until.min(allowed);
            if self.registers.steps >= until {
                return Pause::Steps;
            }
            if self.registers.steps >= allowed {
                self.ending = Some(*self.out_of_steps());
                break;
            }
            self.sprint(&image, end);
            if self.registers.steps < end {
                self.registers.steps += 1;
                match self.step(&image, host) {
                    Ok(Some(pause)) => return pause,
                    Ok(None) => {}
                    Err(ending) => self.ending = Some(*ending),
                }
            }
        }
        Pause::Ended
    }

    pub fn run_to_end(&mut self, host: &mut dyn Host) -> Ending {
        loop {
            if let Some(ending) = &self.ending {
                return ending.clone();
            }
            self.run(host, u64::MAX);
        }
    }

    pub fn image(&self) -> &Arc<Image> {
        &self.image
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    pub fn take_warnings(&mut self) -> Vec<Report> {
        std::mem::take(&mut self.warnings)
    }

    pub fn steps(&self) -> u64 {
        self.registers.steps
    }

    /// How many requests the host has had.
    pub fn requests(&self) -> u64 {
        self.registers.requests
    }

    /// How many calls are under way, with the library's.
    pub fn depth(&self) -> usize {
        self.registers.calls.len()
    }

    pub fn own_depth(&self) -> usize {
        self.registers
            .calls
            .last()
            .map_or(0, |call| call.own_depth as usize)
    }

    pub fn pc_sp_bp(&self) -> [u32; 3] {
        [
            self.registers.pc,
            self.registers.sp,
            self.registers.calls.last().map_or(0, |call| call.bp),
        ]
    }

    /// The line that the innermost call has come to, if lines are marked, and the call's serial number.
    pub fn line_and_call(&self) -> (u32, u64) {
        self.registers
            .calls
            .last()
            .map_or((0, 0), |call| (call.line, call.serial))
    }

    /// Where the program is, in the user's own code.
    pub fn place(&self) -> Place {
        self.own_calls()
            .next()
            .map_or(Place::NONE, |(_, pc)| self.image.place_of(pc))
    }

    /// What the fault is about: a pointer, and the size of the value there. That is zero if the pointer dangles.
    pub fn culprit(&self) -> Option<(Word, u32)> {
        self.culprit.get()
    }

    pub fn narrator(&self) -> Narrator<'_> {
        Narrator {
            image: &self.image,
            memory: &self.memory,
            machine: self,
        }
    }

    /// The registers and the next instruction, unless that is the library's.
    pub fn trace(&self) -> Option<String> {
        let call = self
            .registers
            .calls
            .last()
            .filter(|call| !self.image.is_library(call.function))?;
        let Registers { pc, sp, .. } = self.registers;
        let function = &self.image.functions[call.function];
        let place = format!("{}+{}", function.name, pc - function.body.entry);
        Some(format!(
            "pc={place:<16} sp={sp:#x} bp={:#x}  {}",
            call.bp,
            bytecode::describe(&self.image, pc)
        ))
    }

    /// Each call with its PC, innermost first.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (&Activation, Pc)> {
        let mut pc = self.registers.pc;
        self.registers
            .calls
            .iter()
            .rev()
            .map(move |call| (call, std::mem::replace(&mut pc, call.site)))
    }

    pub(crate) fn own_calls(&self) -> impl Iterator<Item = (&Activation, Pc)> {
        self.calls()
            .filter(|(call, _)| !self.image.is_library(call.function))
    }

    /// One of [`Self::own_calls`], found without a walk down a deep stack.
    pub(crate) fn own_call(&self, depth: usize) -> Option<(&Activation, Pc)> {
        let calls = &self.registers.calls;
        let outer = self.own_depth().checked_sub(depth + 1)?;
        let position = calls.partition_point(|call| call.own_depth as usize <= outer);
        let callee = calls.get(position + 1);
        let pc = callee.map_or(self.registers.pc, |callee| callee.site);
        Some((&calls[position], pc))
    }

    pub(crate) fn trail(&self) -> Trail {
        let mut places = self.own_calls().map(|(_, pc)| pc);
        std::array::from_fn(|_| places.next().unwrap_or(0))
    }

    /// The library function that the user's code is waiting for, if any.
    pub(crate) fn agent(&self) -> Option<&str> {
        let (call, _) = self
            .calls()
            .take_while(|(call, _)| self.image.is_library(call.function))
            .last()?;
        Some(&self.image.functions[call.function].name)
    }

    pub(crate) fn is_checking(&self, check: Check) -> bool {
        let exempt = self
            .own_calls()
            .next()
            .map(|(call, _)| self.image.functions[call.function].unchecked);
        !(self.settings.allowed | exempt.unwrap_or_default()).has(check)
    }

    /// Adds the place and the stack.
    pub(crate) fn located(&self, mut report: Report) -> Report {
        if report.place == Place::NONE {
            report.place = self.place();
        }
        report.stack = self.narrator().call_stack();
        report
    }

    /// For a fault after which there is no way to go on.
    #[cold]
    pub(crate) fn fatal(&self, check: Check, report: Report) -> Box<Ending> {
        Box::new(Ending::Faulted(self.located(Report {
            kind: Some(check.kind()),
            ..report
        })))
    }

    /// Ends the run, unless the check is off.
    #[cold]
    pub(crate) fn fault(&self, check: Check, report: impl FnOnce() -> Report) -> Flow {
        if self.is_checking(check) {
            return Err(self.fatal(check, report()));
        }
        Ok(())
    }

    pub(crate) fn exceeded(&self, limit: Limit, message: String) -> Box<Ending> {
        Box::new(Ending::Exceeded(limit, self.located(Report::new(message))))
    }

    fn out_of_steps(&self) -> Box<Ending> {
        let steps = self.settings.max_steps.unwrap_or_default();
        self.exceeded(
            Limit::Steps,
            format!("the program was still running after {steps} steps"),
        )
    }

    /// Counts work that takes longer than an instruction.
    pub(crate) fn charge(&mut self, steps: u64) -> Flow {
        self.registers.surcharge = self.registers.surcharge.saturating_add(steps);
        if self
            .settings
            .max_steps
            .is_some_and(|most| self.registers.surcharge > most)
        {
            return Err(self.out_of_steps());
        }
        Ok(())
    }

    pub(crate) fn signalled(&self, signal: u8) -> Box<Ending> {
        let message = match signal {
            2 => "the program was interrupted".into(),
            6 => "the program aborted".into(),
            _ => format!("the program was ended by signal {signal}"),
        };
        Box::new(Ending::Signalled {
            signal,
            report: self.located(Report::new(message)),
        })
    }

    #[inline]
    pub(crate) fn cell_address(&self, cell: Cell) -> u32 {
        self.registers
            .calls
            .last()
            .map_or(STACK_TOP, |call| call.base)
            + 8 * u32::from(cell)
    }

    #[inline]
    pub(crate) fn cell(&self, cell: Cell) -> Word {
        self.memory.word(self.cell_address(cell))
    }

    #[inline]
    pub(crate) fn set_cell(&mut self, cell: Cell, word: Word) {
        self.memory.set_word(self.cell_address(cell), word);
    }

    #[inline]
    pub(crate) fn operand(&self, operand: Operand) -> Word {
        self.cell(operand.cell).plus(operand.constant as u64)
    }

    fn datum(&self, cell: Cell, constant: i32, ty: Type) -> Datum {
        let low = self.cell(cell).plus(constant as u64);
        let high = if ty.size() > 8 {
            self.cell(cell + 1)
        } else {
            Word::default()
        };
        Datum {
            bits: eval::truncate(ty, u128::from(high.bits) << 64 | u128::from(low.bits)),
            undefined: eval::truncate(
                ty,
                u128::from(high.undefined_bits()) << 64 | u128::from(low.undefined_bits()),
            ),
        }
    }

    fn set_datum(&mut self, cell: Cell, ty: Type, datum: Datum) {
        let [low, high] = datum.to_words(ty);
        self.set_cell(cell, low);
        if ty.size() > 8 {
            self.set_cell(cell + 1, high);
        }
    }
}
