//! Register allocation: from any number of virtual registers to the few that the processor has.
//!
//! A value that is needed later is *live*, and two values that are live together cannot share a
//! register. When there are too few, a value is *spilled*: stored in a slot of the frame, and
//! *reloaded* before it is needed. There are two allocators:
//!
//! - [`local`] looks at each instruction once, and serves `-O0`.
//! - [`priority`] looks at the whole function, and serves optimised code.
//!
//! Both keep the blocks, and the order of the instructions. They put physical registers in every
//! operand, add [`Move`]s, and drop the copies, the binds and the arguments of jumps. [`check`]
//! proves that the result still means the same.

pub mod check;
pub mod local;
pub mod priority;

use quad_ir::SlotId;

use super::isa::{Instruction, Kind};
use super::register::{Class, Reg};

/// Where a value can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    Reg(Reg),
    Slot(SlotId),
}

/// A move, a spill or a reload. As an instruction, it has a register on at least one side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Move {
    pub to: Location,
    pub from: Location,
    /// That of the value, which may be passing through a spare register of another.
    pub class: Class,
}

impl Move {
    #[inline]
    pub fn between(dst: Reg, src: Reg) -> Move {
        Move {
            to: Location::Reg(dst),
            from: Location::Reg(src),
            class: dst.class(),
        }
    }

    #[inline]
    pub fn spill(slot: SlotId, src: Reg) -> Move {
        Move {
            to: Location::Slot(slot),
            from: Location::Reg(src),
            class: src.class(),
        }
    }

    #[inline]
    pub fn reload(dst: Reg, slot: SlotId) -> Move {
        Move {
            to: Location::Reg(dst),
            from: Location::Slot(slot),
            class: dst.class(),
        }
    }
}

/// What becomes of the instructions of the kind [`Kind::Bind`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binds {
    Dropped,
    /// The checker must see where among the moves each one was.
    Kept,
}

/// Whether allocation leaves an instruction in the code.
#[inline(always)]
fn survives(inst: &impl Instruction, binds: Binds) -> bool {
    match inst.kind() {
        Kind::Copy { .. } => false,
        Kind::Bind => binds == Binds::Kept,
        _ => true,
    }
}
