//! What the algorithms in `machine/` see of an instruction, and the instructions that they make.

use quad_ir::SlotId;

use super::inline_asm::{Argument, Statement};
use super::inst::{Address, Base, Callee, Inst, Memory, Mode, Operation, Test};
use super::register::{REGISTERS, SP, Size, X0, X1};
use super::symbol::{Symbol, Way};
use super::table::Op;
use super::table::field::Condition;
use super::{Code, Located};
use crate::machine::allocate::{Location, Move};
use crate::machine::code::Label;
use crate::machine::frequency;
use crate::machine::isa::{Basic, Commuted, Instruction, Kind, Reference, Registers};
use crate::machine::operands::{BindingPool, Visitor};
use crate::machine::register::{Reg, RegSet};

/// The number that gcc gives the breakpoint of `__builtin_trap`.
const TRAP: u32 = 1000;

impl From<Basic> for Inst {
    #[inline(always)]
    fn from(basic: Basic) -> Inst {
        match basic {
            Basic::Move(movement) => Inst::Transfer(movement),
            Basic::Copy { dst, src } => Inst::Copy { dst, src },
            Basic::Bind(bindings) => Inst::Bind(bindings),
            Basic::Jump(target) => Inst::jump(target),
            Basic::Pass { target, args } => Inst::Jump { target, args },
            Basic::Return(bindings) => Inst::Return(bindings),
            Basic::Unreachable => Inst::Unreachable,
            Basic::Trap => Op::Brk.with(TRAP << 5).into(),
            Basic::LandingPad { is_for_calls: true } => Op::BtiCall.bare().into(),
            Basic::LandingPad { .. } => Op::BtiJump.bare().into(),
            Basic::Label(label) => Inst::Label(label),
            Basic::AlignLoop => Inst::AlignLoop,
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
            Inst::Compute(Operation { op: Op::Brk, .. }) => Kind::Trap,
            Inst::Call { .. } => Kind::Call,
            Inst::TailCall { .. } => Kind::TailCall,
            Inst::Asm { targets, .. } => Kind::Asm { targets },
            Inst::Jump { target, args } => Kind::Jump { target, args },
            Inst::JumpIndirect { targets, .. } => Kind::JumpIndirect { targets },
            Inst::Label(label) => Kind::Label(label),
            Inst::AlignLoop | Inst::Unwind(_) => Kind::Directive,
            Inst::Copy { dst, src } => Kind::Copy { dst, src },
            Inst::Bind(_) => Kind::Bind,
            Inst::Transfer(movement) => Kind::Move(movement),
            Inst::Branch {
                if_true, if_false, ..
            } => Kind::Branch { if_true, if_false },
            Inst::Return(bindings) => Kind::Return(bindings),
            Inst::Unreachable => Kind::Unreachable,
            _ => Kind::Ordinary,
        }
    }

    #[inline(always)]
    fn visit(&mut self, pool: &mut BindingPool, visitor: &mut impl Visitor) {
        match self {
            Inst::Compute(operation) => {
                if let Some(dst) = &mut operation.dst {
                    visitor.write(dst);
                }
                read(&mut operation.left, visitor);
                read(&mut operation.right, visitor);
                read(&mut operation.third, visitor);
            }
            Inst::Modify(operation) => {
                if let (Some(dst), Some(old)) = (&mut operation.dst, &mut operation.third) {
                    visitor.overwrite(dst, old);
                }
                read(&mut operation.left, visitor);
                read(&mut operation.right, visitor);
            }
            Inst::Memory(memory) => visit_memory(memory, visitor),
            Inst::Symbol {
                way: Way::Descriptor,
                dst,
                ..
            } => {
                visitor.write_in(dst, X0);
                visitor.clobber(RegSet::of(X0) | RegSet::of(X1));
            }
            Inst::FrameAddress { dst, .. }
            | Inst::Symbol { dst, .. }
            | Inst::Constant { dst, .. }
            | Inst::FloatBits { dst, .. } => visitor.write(dst),
            Inst::Call { callee, bindings } => {
                pool.visit(*bindings, visitor);
                if let Callee::Indirect(target) = callee {
                    visitor.read(target);
                }
            }
            Inst::TailCall { bindings, .. }
            | Inst::Asm { bindings, .. }
            | Inst::Bind(bindings)
            | Inst::Return(bindings) => pool.visit(*bindings, visitor),
            Inst::Copy { dst, src } => visitor.overwrite(dst, src),
            Inst::Atomic(atomic) => {
                if let Some(dst) = &mut atomic.dst {
                    visitor.write(dst);
                }
                visitor.read(&mut atomic.address);
                read(&mut atomic.value, visitor);
                read(&mut atomic.expected, visitor);
            }
            Inst::Strip { dst, src } => {
                visitor.write(dst);
                visitor.read(src);
            }
            Inst::JumpIndirect { target: reg, .. }
            | Inst::GrowStack { size: reg }
            | Inst::Branch {
                test: Test::Zero { reg, .. } | Test::Bit { reg, .. },
                ..
            } => visitor.read(reg),
            Inst::Branch { .. }
            | Inst::Jump { .. }
            | Inst::JumpIf { .. }
            | Inst::Label(_)
            | Inst::AlignLoop
            | Inst::Unwind(_)
            | Inst::Transfer(_)
            | Inst::Unreachable => {}
        }
    }

    fn retarget(&mut self, target_for: impl Fn(Label) -> Label) {
        if let Inst::Jump { target, .. } = self {
            *target = target_for(*target);
        } else if let Inst::Branch {
            if_true, if_false, ..
        } = self
        {
            (*if_true, *if_false) = (target_for(*if_true), target_for(*if_false));
        }
    }

    fn slot(&self) -> Option<SlotId> {
        match *self {
            Inst::Transfer(Move { to, from, .. }) => match (to, from) {
                (Location::Slot(slot), _) | (_, Location::Slot(slot)) => Some(slot),
                _ => None,
            },
            _ => match self.address()?.base {
                Base::Slot(slot) => Some(slot),
                _ => None,
            },
        }
    }

    fn needs_frame(&self) -> bool {
        match *self {
            Inst::Call { .. }
            | Inst::Asm { .. }
            | Inst::JumpIndirect { .. }
            | Inst::Strip { .. }
            | Inst::Symbol {
                way: Way::Descriptor,
                ..
            } => true,
            Inst::Transfer(_) => self.slot().is_some(),
            _ => self
                .address()
                .is_some_and(|address| !matches!(address.base, Base::Reg(base) if base != SP)),
        }
    }

    /// Only loads and stores touch memory.
    #[inline]
    fn with_slot_operand(&self, _: Reg, _: SlotId) -> Option<Inst> {
        None
    }

    /// Hardly any instruction overwrites an operand.
    #[inline]
    fn commuted(&self) -> Option<Commuted<Inst>> {
        None
    }

    fn constant_result(&mut self) -> Option<&mut Reg> {
        match self {
            Inst::Constant { value: 0, .. }
            | Inst::Symbol {
                way: Way::Descriptor | Way::Near | Way::Guard,
                ..
            } => None,
            Inst::FrameAddress { dst, address } => {
                matches!(address.base, Base::Slot(_)).then_some(dst)
            }
            Inst::Constant { dst, .. } | Inst::FloatBits { dst, .. } | Inst::Symbol { dst, .. } => {
                Some(dst)
            }
            Inst::Compute(Operation {
                op: Op::FmovImmediate | Op::VMoviBytes | Op::VMoviHalves | Op::VMoviWords,
                dst,
                ..
            }) => dst.as_mut(),
            _ => None,
        }
    }

    fn test(block: &[Located], target: Label) -> Option<frequency::Test> {
        let (last, rest) = block.split_last()?;
        let Inst::Branch { test, if_true, .. } = last.inst else {
            return None;
        };
        let compares_integers = matches!(
            rest.last().map(|located| located.inst),
            Some(Inst::Compute(Operation {
                op: Op::Cmp | Op::CmpImmediate | Op::CmnImmediate | Op::CmpExtended,
                ..
            }))
        );
        Some(
            match if target == if_true {
                test
            } else {
                test.negated()
            } {
                // A narrower value that is compared with zero is often a flag, and says nothing.
                Test::Zero {
                    is_zero: true,
                    size: Size::Double,
                    ..
                } => frequency::Test::Null,
                Test::Bit {
                    is_set: true,
                    bit: 31 | 63,
                    ..
                } => frequency::Test::Negative,
                Test::Flags(Condition::Equal) if compares_integers => frequency::Test::Equal,
                _ => frequency::Test::Other,
            },
        )
    }
}

#[inline(always)]
fn read(reg: &mut Option<Reg>, visitor: &mut impl Visitor) {
    if let Some(reg) = reg {
        visitor.read(reg);
    }
}

/// Before allocation, no access moves its base.
#[inline(always)]
fn visit_memory(memory: &mut Memory, visitor: &mut impl Visitor) {
    if memory.access.is_load() {
        visitor.write(&mut memory.reg);
        if let Some(second) = &mut memory.second {
            visitor.write(second);
        }
    } else {
        visitor.read(&mut memory.reg);
        read(&mut memory.second, visitor);
    }
    if let Base::Reg(base) = &mut memory.address.base {
        visitor.read(base);
    }
    if let Mode::Index { reg, .. } = &mut memory.address.mode {
        visitor.read(reg);
    }
}

impl Inst {
    fn address(&self) -> Option<Address> {
        match *self {
            Inst::Memory(Memory { address, .. }) | Inst::FrameAddress { address, .. } => {
                Some(address)
            }
            _ => None,
        }
    }
}

pub fn for_each_reference(code: &Code, mut visit: impl FnMut(Reference)) {
    for located in &code.insts {
        match located.inst {
            Inst::Jump { target, .. } | Inst::JumpIf { target, .. } => {
                visit(Reference::Label(target))
            }
            Inst::Call { callee, .. } | Inst::TailCall { callee, .. } => {
                if let Callee::Global(global) = callee {
                    visit(Reference::Global(global));
                }
            }
            Inst::Symbol { symbol, .. } => match symbol {
                Symbol::Global(global) => visit(Reference::Global(global)),
                Symbol::Label(label) => visit(Reference::Label(label)),
                _ => {}
            },
            _ => {}
        }
    }
    for statement in code.asms.as_slice() {
        for argument in &statement.arguments {
            if let Argument::Symbol(global, _) = *argument {
                visit(Reference::Global(global));
            }
        }
    }
}
