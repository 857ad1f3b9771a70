//! What the debugger needs of a machine.

use quad_base::{Loc, Session};
use quad_ir::Typed;
use quad_vm::Datum;
use quad_vm::report::{Block, Pointee};

use crate::value::{Place, Value};

/// Where [`Subject::advance`] has stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    /// At the start of a line, which may be the first of a call.
    Line {
        is_first: bool,
    },
    /// At some other point in the user's code.
    Within,
    /// Where the steps that it was given ran out.
    Between,
    /// Before a read, for which there is no input yet. It has taken no step since.
    Waiting,
    Ended,
}

#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub session: &'a Session,
    pub loc: Loc,
}

impl<'a> Location<'a> {
    pub fn file_and_line(self) -> Option<(&'a str, u32)> {
        self.session.sources.file_and_line(self.loc)
    }
}

/// What a fault is about.
#[derive(Clone, Copy)]
pub enum Culprit {
    /// The value at this address, of this size.
    Value(u64, u64),
    /// An object whose life has ended. Only the subject knows what the number means.
    Object(u64),
}

pub struct Variable<'a> {
    pub name: String,
    pub place: Place<'a>,
    pub is_parameter: bool,
    /// A later variable has its name.
    pub is_hidden: bool,
    /// The function or class that a static variable belongs to.
    pub owner: Option<String>,
}

impl<'a> Variable<'a> {
    pub fn new(name: impl Into<String>, place: Place<'a>) -> Self {
        Variable {
            name: name.into(),
            place,
            is_parameter: false,
            is_hidden: false,
            owner: None,
        }
    }
}

/// A machine with its program. From one checkpoint it must always take the same steps, without repeating their input or output.
pub trait Subject {
    type Checkpoint;
    /// What an address counts.
    const UNIT_BITS: u32;

    /// The steps taken so far.
    fn clock(&self) -> u64;
    /// Takes at least one step, and no more once the clock is at `until`.
    fn advance(&mut self, until: u64) -> Event;
    /// The same, but it does not stop at lines.
    fn hurry(&mut self, until: u64) -> Event;
    fn checkpoint(&self, earlier: Option<&Self::Checkpoint>) -> Self::Checkpoint;
    fn restore(&mut self, checkpoint: &Self::Checkpoint);
    /// In bytes.
    fn weight(checkpoint: &Self::Checkpoint) -> usize;
    /// Writes out what the program has printed, and gives what else there is to tell the user.
    fn flush(&mut self) -> String;

    /// How the run has ended, if it has.
    fn ending(&self) -> Option<String>;
    fn has_failed(&self) -> bool;
    fn culprit(&self) -> Option<Culprit>;
    fn is_alive(&self, object: u64) -> bool;

    /// Greater in a callee than in its caller.
    fn depth(&self) -> usize;
    /// The number of the line that starts here. It must be quick.
    fn line(&self) -> u32;
    /// One of the user's calls, counted from the innermost: its function's name, its arguments as text, and where it is.
    fn frame(&self, frame: usize) -> Option<(String, String, Location<'_>)>;
    /// Every line that has code, with its function's name.
    fn lines(&self) -> Vec<(String, Location<'_>)>;

    fn locals(&self, frame: usize) -> Vec<Variable<'_>>;
    /// Any other name: a global, a field, a constant or a register.
    fn lookup(&self, name: &str, frame: usize) -> Option<Value<'_>>;
    fn registers(&self) -> Vec<(&'static str, u64)>;
    /// Up to 16 units, or one word of Hack.
    fn read(&self, address: u64, size: u64) -> Option<Datum>;
    fn size_of(&self, ty: Typed) -> u64;
    /// A number or a pointer in memory, as text.
    fn show(&self, place: Place) -> String;

    /// The variables that last for the whole run.
    fn globals(&self) -> Vec<Variable<'_>>;
    /// What else a picture of a call shows, which has no name in the source.
    fn segments(&self, _frame: usize) -> Vec<Variable<'_>> {
        Vec::new()
    }
    /// The blocks of the heap that are in use.
    fn blocks(&self) -> Vec<Block>;
    /// Where a block was allocated, and what it holds if that shows there.
    fn allocation(&self, block: &Block) -> Option<(Location<'_>, Option<Typed<'_>>)>;
    /// Where the value at `place` leads, if it is a pointer to something.
    fn pointee(&self, place: Place) -> Option<Pointee>;
}
