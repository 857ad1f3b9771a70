//! Instructions to bytes.

use quad_object::{RelocationKind, RelocationTarget};

use super::access::number;
use super::inst::{Callee, Inst, Memory, Operation};
use super::jump::{self, JumpForm, LONGEST_FUNCTION};
use super::symbol::{Symbol, Way};
use super::table::Op;
use super::{Encoder, frame, inline_asm, linking};
use crate::machine::register::Reg;
use crate::module::symbol_id;

impl Encoder<'_> {
    #[inline]
    pub(super) fn word(&mut self, word: u32) {
        self.buffer.long(word as i32);
    }

    /// Gives `None` for what is left to the system's assembler, which will explain it.
    #[inline]
    pub(super) fn inst(&mut self, inst: &Inst) -> Option<()> {
        match *inst {
            Inst::Compute(operation) => self.word(operation.word()),
            Inst::Modify(operation) => {
                let operation = Operation {
                    third: None,
                    ..operation
                };
                self.word(operation.word());
            }
            Inst::Memory(memory) => self.memory(memory)?,
            Inst::FrameAddress { dst, address } => {
                let sum = frame::sum(&self.code.frame, address).expect("it was lowered");
                self.inst(&sum.to(dst))?;
            }
            Inst::Symbol {
                way,
                dst,
                symbol,
                addend,
            } => self.symbol(way, dst, symbol, addend),
            Inst::Call { callee, .. } => self.transfer(callee, false),
            Inst::TailCall { callee, .. } => self.transfer(callee, true),
            Inst::Asm { asm, .. } => inline_asm::assemble(self, asm)?,
            Inst::Jump { target, .. } => {
                let form = JumpForm {
                    test: None,
                    is_far: false,
                };
                self.buffer.jump(form, target);
            }
            Inst::JumpIf {
                test,
                target,
                is_far,
            } => {
                let test = Some(test);
                self.buffer.jump(JumpForm { test, is_far }, target);
            }
            Inst::JumpIndirect { target, .. } => self.word(Op::Br.bare().left(target).word()),
            Inst::Label(label) if self.buffer.bytes.len() < LONGEST_FUNCTION => {
                self.buffer.bind(label)
            }
            Inst::Label(_) => return None,
            Inst::AlignLoop => self.buffer.align(3, 4),
            Inst::Unwind(rule) => self.buffer.unwind(rule),
            _ => unreachable!("{inst:?} is no real instruction"),
        }
        Some(())
    }

    #[inline]
    pub(super) fn memory(&mut self, memory: Memory) -> Option<()> {
        let (base, displacement) = frame::resolve(&self.code.frame, memory.address);
        self.word(memory.bits(displacement)? | number(base) << 5);
        Some(())
    }

    fn relocate(&mut self, kind: &'static RelocationKind, symbol: Symbol, mut addend: i32) {
        let target = match symbol {
            Symbol::Global(global) => RelocationTarget::Symbol(symbol_id(global)),
            Symbol::Routine(routine) => RelocationTarget::Routine(routine.index() as u32),
            Symbol::Constants => RelocationTarget::Constants,
            Symbol::Table(table) => {
                addend += self.table_offsets[table] as i32;
                RelocationTarget::Constants
            }
            Symbol::Label(_) => unreachable!("a label needs no linker"),
        };
        self.buffer.relocate(kind, target, addend);
    }

    pub(super) fn symbol(&mut self, way: Way, dst: Reg, symbol: Symbol, addend: i32) {
        for step in way.steps() {
            if let Symbol::Label(label) = symbol {
                self.buffer.use_label(&linking::NEAR, label, addend);
            } else if let Some(kind) = step.relocation {
                self.relocate(kind, symbol, addend);
            }
            self.word(step.bits | (step.factor * number(dst)));
        }
    }

    pub(super) fn transfer(&mut self, callee: Callee, is_tail: bool) {
        let (indirect, bits, kind) = if is_tail {
            (Op::Br, jump::JUMP, &linking::JUMP)
        } else {
            (Op::Blr, jump::CALL, &linking::CALL)
        };
        let symbol = match callee {
            Callee::Indirect(reg) => return self.word(indirect.bare().left(reg).word()),
            Callee::Global(global) => Symbol::Global(global),
            Callee::Routine(routine) => Symbol::Routine(routine),
        };
        self.relocate(kind, symbol, 0);
        self.word(bits);
    }
}
