//! Finds where a bad value came from, by reading the instructions before the fault backwards.

use super::{Narrator, Report};
use crate::bytecode::{Cell, Operation, Pc, ZERO};
use crate::machine::Activation;
use crate::memory::Word;

impl Narrator<'_> {
    /// A pointer to the variable or memory that made one of these cells undefined.
    pub(crate) fn source_of_undefined(self, cells: &[Cell]) -> Option<Word> {
        let (call, pc) = self.machine.calls().next()?;
        self.trace_back(call, pc, cells.to_vec())
    }

    /// The same for one of the `count` variable arguments that the user's code has given the library.
    pub(crate) fn source_of_argument(self, index: usize, count: usize) -> Option<Word> {
        let (call, pc) = self.machine.own_calls().next()?;
        let arguments = &self
            .image
            .sites
            .get(self.image.code[pc as usize].extra as usize)?
            .arguments;
        let argument = arguments.get((arguments.len() + index).checked_sub(count)?)?;
        self.trace_back(call, pc, vec![argument.cell])
    }

    /// The address and size of the variable or memory that the value in a cell of the user's came from.
    pub(crate) fn source_of(self, mut cell: Cell) -> Option<(Word, u32)> {
        let (call, pc) = self.machine.calls().next()?;
        let body = &self.image.functions[call.function].body;
        let is_steady = |cell| cell == ZERO || self.image.local_in(call.function, cell).is_some();
        for pc in (body.entry..=pc).rev().filter(|_| body.is_own) {
            if let Some(local) = self.image.local_in(call.function, cell) {
                return Some((Word::number(call.address_of(local).into()), local.size));
            }
            let inst = self.image.code[pc as usize - 1];
            let meaning = self.image.meanings[pc as usize - 1];
            match meaning.operation {
                Operation::Store { .. } | Operation::Copy => {}
                _ if inst.to != cell => {}
                // A temporary may have been used again since, and then the address is lost.
                Operation::Load { .. } if is_steady(inst.left) && is_steady(inst.right) => {
                    return Some((self.machine.address(&inst).ok()?, meaning.ty.size()));
                }
                Operation::Load { .. } => return None,
                _ if inst.left == ZERO => return None,
                _ => cell = inst.left,
            }
        }
        None
    }

    fn trace_back(self, call: &Activation, mut pc: Pc, mut cells: Vec<Cell>) -> Option<Word> {
        let address = |cell: Cell| call.base + 8 * u32::from(cell);
        let is_undefined = |cell: Cell| !self.memory.word(address(cell)).is_defined();
        cells.retain(|&cell| is_undefined(cell));
        loop {
            // An earlier temporary may have been used again since, so what it holds now says nothing.
            cells.retain(|&cell| {
                cell != ZERO
                    && (is_undefined(cell) || self.image.local_in(call.function, cell).is_none())
            });
            if let Some(&cell) = cells
                .iter()
                .find(|&&cell| self.image.local_in(call.function, cell).is_some())
            {
                return Some(Word::number(address(cell).into()));
            }
            if pc == self.image.functions[call.function].body.entry {
                return None;
            }
            pc -= 1;
            let inst = self.image.code[pc as usize];
            match self.image.meanings[pc as usize].operation {
                Operation::Store { .. } | Operation::Copy => {}
                _ if !cells.contains(&inst.to) => {}
                Operation::Load { .. } => return Some(self.machine.registers.last_undefined),
                _ => {
                    cells.retain(|&cell| cell != inst.to);
                    cells.extend([inst.left, inst.right]);
                }
            }
        }
    }

    pub(crate) fn undefined(self, subject: &str, source: Option<Word>) -> Report {
        let message = format!("{subject} depends on an uninitialized value");
        let Some((name, notes)) = source.and_then(|source| self.name_of_byte(source)) else {
            return Report::new(message);
        };
        self.machine.culprit.set(source.map(|source| (source, 1)));
        Report::new(format!("{message} from {name}")).with_notes(notes)
    }

    fn name_of_byte(self, pointer: Word) -> Option<(String, Vec<(super::Place, String)>)> {
        let Some(object) = self
            .memory
            .objects
            .remains(self.machine.identified(pointer))
        else {
            let (call, _) = self.machine.own_calls().next()?;
            let cell = Cell::try_from(pointer.bits.checked_sub(call.base.into())? / 8).ok()?;
            let declared = self.local(self.image.local_in(call.function, cell)?)?;
            return Some((format!("'{}'", declared.name), vec![declared.note()]));
        };
        let offset = pointer.bits.wrapping_sub(object.start.into());
        let name = match self.declared(object) {
            Some(declared) => format!("'{}'", declared.part_name(offset)),
            None => format!("offset {offset} of {}", self.describe(object)),
        };
        Some((name, self.history(object)))
    }
}
