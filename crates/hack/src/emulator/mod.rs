//! Two emulators, one for VM code and one for the Hack CPU, behind an interface that a computer made of chips has too.

mod cpu;
mod phrase;
mod vm;

pub use cpu::Cpu;
use quad_base::{Diagnostic, Session, Span};
pub use vm::{Block, HeapCheck, HeapFault, Vm};

use crate::Service;
use crate::asm::{Region, Rom};
use crate::memory::{HEAP, KEYBOARD, Ram, STACK};
use crate::service::describe_error;

pub trait Machine {
    /// Runs at most `steps` steps.
    fn run(&mut self, steps: u64) -> Stop;
    /// The steps taken so far.
    fn steps(&self) -> u64;
    /// The pace at which games are playable.
    fn steps_per_second(&self) -> u64;
    /// Whether the program has a `Sys.wait` that the machine reports.
    fn can_wait(&self) -> bool;
    fn ram(&self) -> &Ram;
    fn ram_mut(&mut self) -> &mut Ram;
    fn registers(&self) -> Registers;
    /// Whatever else its next steps depend on, beyond the RAM and the registers.
    fn hidden_state(&self) -> Vec<u16> {
        Vec::new()
    }
    /// Whether it is in `Sys.halt` or `Sys.init`, where an endless loop is the way to end.
    fn is_parked(&self, session: &Session) -> bool;
    /// The next step and the state before it, for a trace. `None` if there is no such step.
    fn describe_step(&self, session: &Session) -> Option<String>;
    /// The values of the program counter in each function. Empty if the program has no names.
    fn regions(&self, session: &Session) -> Vec<Region>;
    /// Says where the fault at which it has just stopped happened.
    fn explain(&self, session: &Session, fault: Fault) -> Diagnostic;
}

/// The VM has only a program counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Registers {
    pub pc: usize,
    pub a: i16,
    pub d: i16,
}

/// Whether a machine runs a program for a person, or for a test script, which sets it up itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Program,
    Script,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    OutOfSteps,
    /// The next step reads the keyboard.
    WillPoll,
    /// The program has just read the keyboard.
    Polled,
    /// The program has just entered a part of the OS, with this first argument.
    Service(Service, i16),
    Halted,
    Fault(Fault),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// `Sys.error` was called with this code.
    Reported(i16),
    /// The program waits for a key that will never come.
    InputEnded,
    StackOverflow,
    StackUnderflow,
    NullObject,
    /// A field or an array element lies at this address, outside the heap and the devices.
    WildObject(i16),
    WildArray(i16),
    /// A block of the heap is used outside its bounds or its lifetime.
    Heap(HeapFault),
    /// `local` or `argument` is used while its base lies below the stack.
    NoFrame,
    MissingFunction,
    MissingReturn,
    BadReturnAddress,
    /// The CPU was asked for this address in RAM.
    NoSuchWord(u16),
    /// The CPU jumped past the end of the ROM.
    NoSuchInstruction,
    /// A computer made of chips did something other than the Hack CPU would.
    Diverged,
}

impl Fault {
    /// The report for a processor that has stopped at `pc`.
    pub fn in_machine_code(self, rom: &Rom, pc: usize) -> Diagnostic {
        let span = match (self, rom.spans.get(pc)) {
            (Fault::NoSuchWord(_), Some(&span)) => span,
            _ => Span::default(),
        };
        let mut note = format!("the program counter is {pc}");
        if let Some(region) = rom.region_at(pc) {
            note += &format!(", in {}", region.name);
        }
        let error = Diagnostic::error(span, self.message()).with_note(Span::default(), note);
        if rom.markers().next().is_none() {
            return error;
        }
        error.with_help("run the Jack source on the VM emulator to see its line and the call stack")
    }

    fn message(self) -> String {
        match self {
            Fault::Reported(code) => describe_error(code),
            Fault::InputEnded => "the program is waiting for a key, but its input has ended".into(),
            Fault::StackOverflow => format!(
                "stack overflow: the stack's {} words are used up",
                HEAP - STACK
            ),
            Fault::StackUnderflow => "stack underflow: there is nothing on the stack to pop".into(),
            Fault::NullObject => "null object: a field is used while 'this' is null".into(),
            Fault::WildObject(address) => {
                format!("not an object: a field at address {address} is outside the heap")
            }
            Fault::WildArray(address) if (0..STACK as i16).contains(&address) => {
                format!(
                    "null array, most likely: an element at address {address} is outside the heap"
                )
            }
            Fault::WildArray(address) => {
                format!(
                    "an array element at address {address} is outside the heap, the screen and the keyboard"
                )
            }
            Fault::Heap(fault) => fault.check.name().into(),
            Fault::NoFrame => {
                "this segment has no base address: no function was called, and no script set it"
                    .into()
            }
            Fault::MissingFunction => "call to missing function".into(),
            Fault::MissingReturn => "the function reached its end without a return".into(),
            Fault::BadReturnAddress => {
                "a function returned, but its return address had been overwritten".into()
            }
            Fault::NoSuchWord(address) => {
                format!("there is no RAM at address {address}; the last is {KEYBOARD}")
            }
            Fault::NoSuchInstruction => "the program jumped to an address outside the ROM".into(),
            Fault::Diverged => "the chips differ from the Hack computer".into(),
        }
    }
}
