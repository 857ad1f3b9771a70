//! The assembly AST.

use quad_base::IdRange;
use quad_ir::{GlobalId, SlotId};
use quad_object::Unwind;

use super::access::{Access, number};
use super::register::Size;
use super::symbol::{Symbol, Way};
use super::table::Op;
use super::table::field::{Condition, Extend, Field, IS_DOUBLE, IS_FULL, IS_WIDE, Place};
use crate::machine::allocate::Move;
use crate::machine::code::{AsmId, Label, RegId, RoutineId, TargetId};
use crate::machine::operands::Bindings;
use crate::machine::register::Reg;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inst {
    Compute(Operation),
    /// One that reads its destination too. That is its `third`, which must get the same register.
    Modify(Operation),
    Memory(Memory),
    /// Takes an address in the frame.
    FrameAddress {
        dst: Reg,
        address: Address,
    },
    /// The few instructions that reach a symbol.
    Symbol {
        way: Way,
        dst: Reg,
        symbol: Symbol,
        addend: i32,
    },
    Call {
        callee: Callee,
        bindings: Bindings,
    },
    TailCall {
        callee: Callee,
        bindings: Bindings,
    },
    Asm {
        asm: AsmId,
        bindings: Bindings,
        targets: IdRange<TargetId>,
    },
    Jump {
        target: Label,
        args: IdRange<RegId>,
    },
    /// If it is far, it is the opposite test and a plain jump.
    JumpIf {
        test: Test,
        target: Label,
        is_far: bool,
    },
    JumpIndirect {
        target: Reg,
        targets: IdRange<TargetId>,
    },
    Label(Label),
    AlignLoop,
    Unwind(Unwind),

    // These are gone after allocation.
    Copy {
        dst: Reg,
        src: Reg,
    },
    Bind(Bindings),

    // `lower` turns these into others.
    Transfer(Move),
    Constant {
        size: Size,
        dst: Reg,
        value: i64,
    },
    /// A float, by way of a general register.
    FloatBits {
        size: Size,
        dst: Reg,
        bits: i64,
    },
    Atomic(Atomic),
    /// Takes the signature off a return address.
    Strip {
        dst: Reg,
        src: Reg,
    },
    /// Lowers the stack pointer by `size`, and touches each page on the way.
    GrowStack {
        size: Reg,
    },
    Branch {
        test: Test,
        if_true: Label,
        if_false: Label,
    },
    Return(Bindings),
    Unreachable,
}

const _: () = assert!(size_of::<Inst>() <= 32);

/// A row of the table, with its operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Operation {
    pub op: Op,
    pub dst: Option<Reg>,
    pub left: Option<Reg>,
    pub right: Option<Reg>,
    pub third: Option<Reg>,
    /// The bits of all that is not a register: sizes, constants, shifts and conditions.
    pub fields: u32,
}

impl Op {
    #[inline]
    pub fn with(self, fields: u32) -> Operation {
        Operation {
            op: self,
            dst: None,
            left: None,
            right: None,
            third: None,
            fields,
        }
    }

    #[inline]
    pub fn bare(self) -> Operation {
        self.with(0)
    }

    /// On general registers of this size.
    #[inline]
    pub fn sized(self, size: Size) -> Operation {
        self.with(if size == Size::Double { IS_WIDE } else { 0 })
    }

    #[inline]
    pub fn wide(self) -> Operation {
        self.with(IS_WIDE)
    }

    #[inline]
    pub fn float(self, size: Size) -> Operation {
        self.with(if size == Size::Double { IS_DOUBLE } else { 0 })
    }

    /// On whole vectors with lanes of this size, if it has such a form.
    pub fn lanes(self, lane: Size) -> Option<Operation> {
        let fields = self.row().operands.iter().find_map(|&field| match field {
            Field::V(_, lanes) => Some(lanes.bits(lane).map(|bits| bits | IS_FULL)),
            Field::Full(_, lanes)
            | Field::Low(_, lanes)
            | Field::Wide(_, lanes)
            | Field::Element(_, lanes) => Some(lanes.bits(lane)),
            _ => None,
        });
        Some(self.with(fields??))
    }

    /// On whole vectors, whose lanes make no difference.
    #[inline]
    pub fn full(self) -> Operation {
        self.with(IS_FULL)
    }
}

impl Operation {
    #[inline]
    pub fn with(mut self, fields: u32) -> Operation {
        self.fields |= fields;
        self
    }

    #[inline]
    pub fn left(mut self, reg: Reg) -> Operation {
        self.left = Some(reg);
        self
    }

    #[inline]
    pub fn right(mut self, reg: Reg) -> Operation {
        self.right = Some(reg);
        self
    }

    #[inline]
    pub fn third(mut self, reg: Reg) -> Operation {
        self.third = Some(reg);
        self
    }

    #[inline]
    pub fn on(self, left: Reg, right: Reg) -> Operation {
        self.left(left).right(right)
    }

    #[inline]
    pub fn to(mut self, dst: Reg) -> Inst {
        self.dst = Some(dst);
        Inst::Compute(self)
    }

    /// Makes `dst` what `old` is, but for the changes.
    pub fn changing(mut self, old: Reg, dst: Reg) -> Inst {
        self.dst = Some(dst);
        Inst::Modify(self.third(old))
    }

    pub fn register(&self, place: Place) -> Option<Reg> {
        match place {
            Place::D => self.dst,
            Place::N | Place::Both => self.left,
            Place::M => self.right,
            Place::A => self.third,
        }
    }

    /// The instruction's bits, once its registers are physical.
    #[inline]
    pub fn word(&self) -> u32 {
        let placed = |place: Place| self.register(place).map_or(0, number) * place.factor();
        let registers = placed(Place::D) | placed(Place::N) | placed(Place::M) | placed(Place::A);
        self.op.row().bits | self.fields | registers
    }
}

impl From<Operation> for Inst {
    #[inline]
    fn from(operation: Operation) -> Inst {
        Inst::Compute(operation)
    }
}

/// A load or a store of one register, or of two that lie side by side in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Memory {
    pub access: Access,
    pub reg: Reg,
    pub second: Option<Reg>,
    pub address: Address,
    /// It must stay one access, and keep its place among the others.
    pub is_volatile: bool,
}

impl Memory {
    #[inline]
    pub fn new(access: Access, reg: Reg, address: Address) -> Memory {
        Memory {
            access,
            reg,
            second: None,
            address,
            is_volatile: false,
        }
    }

    /// Its bits but for its base, if it can have this displacement.
    #[inline]
    pub fn bits(&self, displacement: i32) -> Option<u32> {
        let mode = self.address.mode;
        let bits = match self.second {
            None => self.access.bits(mode, displacement)?,
            Some(second) => self.access.pair_bits(mode, displacement)? | number(second) << 10,
        };
        Some(bits | number(self.reg))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub base: Base,
    pub displacement: i32,
    pub mode: Mode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Reg(Reg),
    Slot(SlotId),
    /// The frame address, where the caller's arguments start.
    Incoming,
    /// Just above the arguments of this function's calls.
    AboveOutgoing,
    /// The saved frame pointer, which the saved return address follows.
    Record,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Offset,
    /// The base register moves by the displacement, before the access or after it.
    Before,
    After,
    /// The base is a register, and there is no displacement. The scale is the access's size.
    Index {
        reg: Reg,
        extend: Extend,
        is_scaled: bool,
    },
}

impl Address {
    #[inline]
    pub fn new(base: Base, displacement: i32) -> Address {
        Address {
            base,
            displacement,
            mode: Mode::Offset,
        }
    }

    #[inline]
    pub fn at(base: Reg, displacement: i32) -> Address {
        Address::new(Base::Reg(base), displacement)
    }

    #[inline]
    pub fn slot(slot: SlotId) -> Address {
        Address::new(Base::Slot(slot), 0)
    }

    pub fn indexed(base: Reg, reg: Reg, extend: Extend, is_scaled: bool) -> Address {
        Address {
            mode: Mode::Index {
                reg,
                extend,
                is_scaled,
            },
            ..Address::at(base, 0)
        }
    }

    /// It has no index.
    #[inline]
    pub fn plus(mut self, bytes: i32) -> Address {
        debug_assert!(self.mode == Mode::Offset);
        self.displacement = self.displacement.wrapping_add(bytes);
        self
    }
}

/// What a conditional jump asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Test {
    Flags(Condition),
    Zero { is_zero: bool, size: Size, reg: Reg },
    Bit { is_set: bool, reg: Reg, bit: u8 },
}

impl Test {
    #[inline]
    pub fn negated(mut self) -> Test {
        match &mut self {
            Test::Flags(condition) => *condition = condition.negated(),
            Test::Zero { is_zero: sense, .. } | Test::Bit { is_set: sense, .. } => *sense = !*sense,
        }
        self
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Global(GlobalId),
    Routine(RoutineId),
    Indirect(Reg),
}

/// An access at `address` that is ordered with all others of its kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Atomic {
    pub op: AtomicOp,
    pub size: Size,
    /// Gets what memory held.
    pub dst: Option<Reg>,
    pub address: Reg,
    pub value: Option<Reg>,
    /// The exchange happens only if memory holds this.
    pub expected: Option<Reg>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AtomicOp {
    Load,
    Store,
    Exchange,
    Add,
}

impl Inst {
    #[inline]
    pub fn jump(target: Label) -> Inst {
        Inst::Jump {
            target,
            args: IdRange::default(),
        }
    }

    #[inline]
    pub fn jump_if(test: Test, target: Label) -> Inst {
        Inst::JumpIf {
            test,
            target,
            is_far: false,
        }
    }

    #[inline]
    pub fn memory(access: Access, reg: Reg, address: Address) -> Inst {
        Inst::Memory(Memory::new(access, reg, address))
    }
}
