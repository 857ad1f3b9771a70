//! What the algorithms in `machine/` see of an instruction, and the instructions that they make.

use quad_ir::SlotId;

use super::inline_asm::{Argument, Statement};
use super::inst::{Address, Base, Callee, Inst, Operand};
use super::opcode::Bare;
use super::register::{REGISTERS, RSP};
use super::{Code, Located, forms, guess, visit};
use crate::machine::allocate::{Location, Move};
use crate::machine::code::Label;
use crate::machine::frame::VectorUse;
use crate::machine::frequency::Test;
use crate::machine::isa::{Basic, Commuted, Instruction, Kind, Reference, Registers};
use crate::machine::operands::{BindingPool, Visitor};
use crate::machine::register::Reg;

impl From<Basic> for Inst {
    #[inline(always)]
    fn from(basic: Basic) -> Inst {
        match basic {
            Basic::Move(movement) => Inst::Transfer(movement),
            Basic::Copy { dst, src } => Inst::Copy { dst, src },
            Basic::Bind(bindings) => Inst::Bind(bindings),
            Basic::Pass { target, args } => Inst::Jump { target, args },
            Basic::Unreachable => Inst::Unreachable,
            Basic::Jump(target) => Inst::jump(target),
            Basic::Return(bindings) => Inst::Return(bindings),
            Basic::Trap => Inst::Bare(Bare::Trap),
            Basic::LandingPad { .. } => Inst::Bare(Bare::BranchTarget),
            Basic::Label(label) => Inst::Label(label),
            Basic::AlignLoop => Inst::Align {
                power: 4,
                limit: 10,
            },
            Basic::Unwind(rule) => Inst::Unwind(rule),
        }
    }
}

impl Instruction for Inst {
    type Asm = Statement;

    const REGISTERS: Registers = REGISTERS;

    #[inline(always)]
    fn kind(&self) -> Kind {
        match *self {
            Inst::Copy { dst, src } => Kind::Copy { dst, src },
            Inst::Bind(_) => Kind::Bind,
            Inst::Transfer(movement) => Kind::Move(movement),
            Inst::Call { .. } => Kind::Call,
            Inst::Bare(Bare::Trap) => Kind::Trap,
            Inst::Asm { targets, .. } => Kind::Asm { targets },
            Inst::Jump { target, args } => Kind::Jump { target, args },
            Inst::Branch {
                if_true, if_false, ..
            } => Kind::Branch { if_true, if_false },
            Inst::JumpIndirect { targets, .. } => Kind::JumpIndirect { targets },
            Inst::Return(bindings) => Kind::Return(bindings),
            Inst::TailCall { .. } => Kind::TailCall,
            Inst::Unreachable => Kind::Unreachable,
            Inst::Label(label) => Kind::Label(label),
            Inst::Align { .. } | Inst::Unwind(_) => Kind::Directive,
            _ => Kind::Ordinary,
        }
    }

    #[inline(always)]
    fn visit(&mut self, pool: &mut BindingPool, visitor: &mut impl Visitor) {
        visit::visit(self, pool, visitor);
    }

    fn retarget(&mut self, target_for: impl Fn(Label) -> Label) {
        match self {
            Inst::Jump { target, .. } => *target = target_for(*target),
            Inst::Branch {
                if_true, if_false, ..
            } => {
                *if_true = target_for(*if_true);
                *if_false = target_for(*if_false);
            }
            _ => {}
        }
    }

    fn slot(&self) -> Option<SlotId> {
        if let Inst::Transfer(
            Move {
                to: Location::Slot(slot),
                ..
            }
            | Move {
                from: Location::Slot(slot),
                ..
            },
        ) = *self
        {
            return Some(slot);
        }
        match self.address()?.base {
            Base::Slot(slot) => Some(slot),
            _ => None,
        }
    }

    fn needs_frame(&self) -> bool {
        match self {
            Inst::Call { .. }
            | Inst::ThreadAddress { .. }
            | Inst::Asm { .. }
            | Inst::JumpIndirect { .. } => true,
            Inst::Transfer(_) => self.slot().is_some(),
            _ => matches!(
                self.address().map(|address| address.base),
                Some(Base::Slot(_) | Base::Incoming | Base::AboveOutgoing | Base::Reg(RSP))
            ),
        }
    }

    #[inline]
    fn with_slot_operand(&self, reg: Reg, slot: SlotId) -> Option<Inst> {
        forms::from_memory(self, reg, Address::slot(slot))
    }

    #[inline]
    fn commuted(&self) -> Option<Commuted<Inst>> {
        forms::commuted(self)
    }

    fn constant_result(&mut self) -> Option<&mut Reg> {
        let is_constant = match *self {
            Inst::MovAbs { .. } => true,
            Inst::Lea { src, .. } => {
                matches!(
                    src.base,
                    Base::Global(_) | Base::Far(_) | Base::Table(_) | Base::Constants
                ) && src.index.is_none()
            }
            Inst::Mov {
                src: Operand::Memory(src),
                ..
            } => matches!(src.base, Base::Got(_)),
            Inst::SseMove {
                src: Operand::Memory(src),
                ..
            }
            | Inst::Vector {
                left: None,
                right: Operand::Memory(src),
                ..
            } => src.base == Base::Constants,
            _ => false,
        };
        match self {
            Inst::MovAbs { dst, .. }
            | Inst::Lea { dst, .. }
            | Inst::Mov { dst, .. }
            | Inst::SseMove { dst, .. }
            | Inst::Vector { dst: Some(dst), .. }
                if is_constant =>
            {
                Some(dst)
            }
            _ => None,
        }
    }

    fn lacks_extra_registers(&self, vectors: &VectorUse) -> bool {
        use Inst::*;
        match *self {
            Vector { op, .. } | VectorOf3 { op, .. } | Indexed { op, .. } => {
                op.lacks_upper_registers(vectors.features)
            }
            Sse { .. } | SseMove { .. } | SseStore { .. } | SseCompare { .. } => true,
            Asm { .. } => vectors.has_limited_asm,
            _ => false,
        }
    }

    fn test(block: &[Located], target: Label) -> Option<Test> {
        guess::test(block, target)
    }
}

pub fn for_each_reference(code: &Code, mut visit: impl FnMut(Reference)) {
    for located in &code.insts {
        if let Some(reference) = reference_in(&located.inst) {
            visit(reference);
        }
    }
    for statement in code.asms.as_slice() {
        for argument in &statement.arguments {
            match *argument {
                Argument::Symbol(global, _)
                | Argument::Memory(Address {
                    base: Base::Global(global),
                    ..
                }) => {
                    visit(Reference::Global(global));
                }
                _ => {}
            }
        }
    }
}

fn reference_in(inst: &Inst) -> Option<Reference> {
    match *inst {
        Inst::Jump { target, .. } | Inst::JumpIf { target, .. } => Some(Reference::Label(target)),
        Inst::Call {
            callee: Callee::Global(global),
            ..
        }
        | Inst::TailCall {
            callee: Callee::Global(global),
            ..
        }
        | Inst::ThreadAddress { global, .. } => Some(Reference::Global(global)),
        _ => match inst.address()?.base {
            Base::Label(label) => Some(Reference::Label(label)),
            Base::Global(global)
            | Base::Absolute(global)
            | Base::Far(global)
            | Base::Got(global)
            | Base::ThreadGot(global)
            | Base::ThreadOffset(global) => Some(Reference::Global(global)),
            _ => None,
        },
    }
}
