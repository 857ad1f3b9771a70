//! What the constraint of an asm operand allows.

use quad_ir::{Function, Op, Value};
use quad_target::Target;

use crate::processor::{self, AsmLetters};

/// These say how an operand is used, or separate alternatives.
const MODIFIERS: &str = "=+&%,*?!# ";
/// On every processor, these allow a register among other things.
const ANYTHING: &str = "gX";
/// On every processor, these allow a symbol, a floating constant, or a special kind of address.
const OTHERS: &str = "sEF<>";

pub struct Constraint<'s> {
    pub text: &'s str,
    /// The letters, whichever of its alternatives they are in.
    letters: String,
    meanings: &'static AsmLetters,
}

impl<'s> Constraint<'s> {
    pub fn new(target: Target, text: &'s str) -> Constraint<'s> {
        let letters = text.chars().filter(|&letter| !MODIFIERS.contains(letter));
        Constraint {
            text,
            letters: letters.collect(),
            meanings: processor::asm_letters(target),
        }
    }

    pub fn allows_memory(&self) -> bool {
        self.letters.contains(self.meanings.memory)
    }

    pub fn allows_immediates(&self) -> bool {
        let mut rows = self.meanings.immediates.iter();
        self.letters.contains('s') || rows.any(|row| self.letters.contains(row.0))
    }

    /// Those of the letters that name registers, if any do.
    pub fn registers(&self) -> Option<String> {
        // "=@ccz" names a flag.
        if self.letters.starts_with('@') {
            return Some(self.letters.clone());
        }
        let mut registers = self.letters.clone();
        registers.retain(|letter| self.names_registers(letter));
        (!registers.is_empty()).then_some(registers)
    }

    fn names_registers(&self, letter: char) -> bool {
        let is_immediate = self.meanings.immediates.iter().any(|row| row.0 == letter);
        let is_memory = self.meanings.memory.contains(&letter);
        ANYTHING.contains(letter) || !(is_immediate || is_memory || OTHERS.contains(letter))
    }

    /// Few instructions take a symbol or a large number, so those are immediates only if there is no other choice.
    pub fn takes_as_immediate(&self, function: &Function, value: Value, has_choice: bool) -> bool {
        match function.op(value) {
            Op::Const(_) if function.ty(value).is_float() => false,
            Op::Const(signed) => {
                if has_choice && !self.meanings.usual_immediates.contains(&signed) {
                    return false;
                }
                let unsigned = function.constant(value).map_or(signed, |bits| bits as i64);
                self.allows_integer(signed) || self.allows_integer(unsigned)
            }
            Op::GlobalAddress { .. } => {
                !has_choice && self.letters.contains(['i', 's', 'g', 'X', 'S'])
            }
            _ => false,
        }
    }

    fn allows_integer(&self, integer: i64) -> bool {
        let mut rows = self.meanings.immediates.iter();
        rows.any(|&(letter, low, high)| {
            self.letters.contains(letter)
                && (low..=high).contains(&integer)
                && (self.meanings.has_shape)(letter, integer)
        })
    }
}
