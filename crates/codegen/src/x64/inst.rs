//! The assembly AST: one variant for each shape of x86-64 instruction.
//!
//! Before allocation every virtual register is written once, so an instruction that overwrites its
//! first operand names the old value (`left` or `src`) and the new one (`dst`) apart. The allocator
//! gives the two one register.

use quad_base::IdRange;
use quad_ir::{GlobalId, SlotId};
use quad_object::Unwind;

use super::Located;
use super::opcode::{
    AluOp, AtomicOp, Bare, CompareOp, Condition, MemoryOp, NegateOp, ScanOp, ShiftOp, SseOp,
};
use super::register::Size;
use super::vector::{Masking, VectorOp};
use crate::machine::allocate::Move;
use crate::machine::code::{AsmId, Label, RegId, RoutineId, TableId, TargetId};
use crate::machine::operands::Bindings;
use crate::machine::register::Reg;

/// What a memory operand is counted from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Reg(Reg),
    Zero,
    // In the frame, which has no layout until allocation ends.
    Slot(SlotId),
    /// The first argument on the stack.
    Incoming,
    /// The end of the space for the arguments of calls, above which `alloca` puts its memory.
    AboveOutgoing,
    // Relative to the instruction, which leaves no room for an index.
    Global(GlobalId),
    /// The global's entry in the global offset table.
    Got(GlobalId),
    RoutineGot(RoutineId),
    Constants,
    Table(TableId),
    Label(Label),
    /// The entry in the global offset table that holds a thread-local's offset from the thread
    /// pointer.
    ThreadGot(GlobalId),
    /// The thread's control block, which `%fs` points to.
    Thread,
    /// A thread-local's offset from the thread pointer, which is the index.
    ThreadOffset(GlobalId),
    /// The same block in a kernel, which `%gs` points to.
    KernelThread,
    // Addresses that the linker writes as they are, in 32 signed bits, and that may have an index.
    Absolute(GlobalId),
    AbsoluteTable(TableId),
    // The same in 64 bits. Only `lea` takes these, and is then a `movabs`.
    Far(GlobalId),
    FarRoutine(RoutineId),
}

/// `base + (index << shift) + displacement`
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub base: Base,
    pub index: Option<Reg>,
    pub shift: u8,
    pub displacement: i32,
}

impl Address {
    #[inline]
    pub fn new(base: Base, displacement: i32) -> Address {
        Address {
            base,
            index: None,
            shift: 0,
            displacement,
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

    #[inline]
    pub fn indexed(base: Reg, index: Reg, shift: u8) -> Address {
        Address {
            base: Base::Reg(base),
            index: Some(index),
            shift,
            displacement: 0,
        }
    }

    #[inline]
    pub fn plus(self, bytes: i32) -> Address {
        Address {
            displacement: self.displacement.wrapping_add(bytes),
            ..self
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    Immediate(i32),
    Memory(Address),
}

/// An operand beside which memory may stand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Reg(Reg),
    Immediate(i32),
}

impl From<Source> for Operand {
    #[inline]
    fn from(source: Source) -> Operand {
        match source {
            Source::Reg(reg) => Operand::Reg(reg),
            Source::Immediate(value) => Operand::Immediate(value),
        }
    }
}

impl From<Reg> for Operand {
    #[inline]
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

impl From<Address> for Operand {
    #[inline]
    fn from(address: Address) -> Operand {
        Operand::Memory(address)
    }
}

impl From<Reg> for Source {
    #[inline]
    fn from(reg: Reg) -> Source {
        Source::Reg(reg)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Global(GlobalId),
    Routine(RoutineId),
    Indirect(Operand),
}

#[rustfmt::skip]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inst {
    /// A move of a whole register that vanishes if the allocator can give both sides the same one.
    Copy { dst: Reg, src: Reg },
    Mov { size: Size, dst: Reg, src: Operand },
    MovAbs { dst: Reg, value: [u32; 2] },
    /// Clears a register of either class with `xor`, which for a general register spoils the flags.
    Zero { dst: Reg },
    Extend { sign: Sign, from: Size, to: Size, dst: Reg, src: Operand },
    Lea { size: Size, dst: Reg, src: Address },
    Store { size: Size, dst: Address, src: Source },
    Push(Reg),
    Pop(Reg),

    Alu { op: AluOp, size: Size, dst: Reg, left: Reg, right: Operand },
    AluMemory { op: AluOp, size: Size, dst: Address, src: Source },
    Negate { op: NegateOp, size: Size, dst: Reg, src: Reg },
    /// A count in a register is in `%cl`.
    Shift { op: ShiftOp, size: Size, dst: Reg, src: Reg, count: Source },
    /// `shld` or `shrd`: a shift of 64 bits that takes its new bits from `fill`.
    DoubleShift { op: ShiftOp, dst: Reg, src: Reg, fill: Reg, count: Source },
    Multiply { size: Size, dst: Reg, left: Reg, right: Operand },
    MultiplyBy { size: Size, dst: Reg, src: Operand, factor: i32 },
    /// `%rdx:%rax = %rax * right`
    MultiplyWide { sign: Sign, size: Size, low: Reg, high: Reg, left: Reg, right: Reg },
    /// Fills `%rdx` with the sign of `%rax`.
    SpreadSign { size: Size, high: Reg, low: Reg },
    /// `%rax, %rdx = %rdx:%rax / divisor`
    Divide { sign: Sign, size: Size, quotient: Reg, remainder: Reg, low: Reg, high: Reg, divisor: Reg },
    Scan { op: ScanOp, size: Size, dst: Reg, src: Reg },
    SwapBytes { size: Size, dst: Reg, src: Reg },

    Compare { op: CompareOp, size: Size, left: Reg, right: Operand },
    CompareMemory { op: CompareOp, size: Size, left: Address, right: Source },
    /// Writes only the low byte.
    Set { condition: Condition, dst: Reg },
    /// `dst` becomes `right` if the condition holds, and otherwise `left`.
    MoveIf { condition: Condition, size: Size, dst: Reg, left: Reg, right: Operand },

    Atomic { op: AtomicOp, size: Size, dst: Reg, src: Reg, address: Address },
    /// `expected` and `old` are in `%rax`.
    CompareExchange { size: Size, old: Reg, expected: Reg, replacement: Reg, address: Reg },

    Sse { op: SseOp, dst: Reg, left: Reg, right: Operand },
    /// A move or conversion that writes all of `dst`.
    SseMove { op: SseOp, dst: Reg, src: Operand },
    SseStore { op: SseOp, dst: Address, src: Reg },
    SseCompare { op: SseOp, left: Reg, right: Operand },

    /// A row of the table of vector instructions. In SSE's encoding, `dst` overwrites `left`.
    Vector { op: VectorOp, dst: Option<Reg>, left: Option<Reg>, right: Operand },
    /// One with a mask or three sources. `dst` overwrites `third`, unless that chooses between the others.
    /// If it touches memory, `right` is the address.
    VectorOf3 { op: VectorOp, masking: Masking, dst: Option<Reg>, third: Option<Reg>, left: Option<Reg>, right: Reg },
    /// A gather, whose `dst` overwrites `data`, or a scatter of `data`. Either clears its mask, which is then `spent`.
    /// The immediate of `op` is the scale of the indices.
    Indexed { op: VectorOp, dst: Option<Reg>, data: Reg, spent: Reg, mask: Reg, base: Reg, indices: Reg },

    Bare(Bare),
    Memory { op: MemoryOp, address: Address },
    /// Its bindings say what it clobbers, so a callee may have any convention.
    Call { callee: Callee, bindings: Bindings },
    /// The sequence that the ABI fixes for calling `__tls_get_addr`, which the linker may rewrite.
    /// Without a routine, Darwin's call through the variable's descriptor.
    ThreadAddress { global: GlobalId, routine: Option<RoutineId>, dst: Reg },
    Asm { asm: AsmId, bindings: Bindings, targets: IdRange<TargetId> },

    // These stand for several instructions, or for none, until the blocks are laid out.
    /// Ties virtual registers to physical ones, as at the function's entry.
    Bind(Bindings),
    /// A move, spill or reload that an allocator made.
    Transfer(Move),
    /// [`Inst::MoveIf`] for vector registers: a jump over a move.
    SseMoveIf { condition: Condition, dst: Reg, left: Reg, right: Reg },
    /// Lowers the stack pointer by `size`, touching every page, and leaves rubbish in `spent`.
    GrowStack { spent: Reg, size: Reg },

    // Each block ends with one of these, or with an asm statement that has labels.
    Jump { target: Label, args: IdRange<RegId> },
    Branch { condition: Condition, if_true: Label, if_false: Label },
    /// An untracked jump may land where no `endbr64` is.
    JumpIndirect { target: Operand, targets: IdRange<TargetId>, is_untracked: bool },
    Return(Bindings),
    TailCall { callee: Callee, bindings: Bindings },
    /// Control never gets here.
    Unreachable,

    // Laying out the blocks makes these.
    Label(Label),
    JumpIf { condition: Condition, target: Label },
    /// Pads to a multiple of `1 << power` bytes, unless that takes more than `limit`.
    Align { power: u8, limit: u8 },
    Unwind(Unwind),
}

impl Inst {
    #[inline]
    pub fn jump(target: Label) -> Inst {
        Inst::Jump {
            target,
            args: IdRange::EMPTY,
        }
    }

    /// The shortest move of a constant that leaves the flags alone.
    #[inline]
    pub fn constant(size: Size, dst: Reg, value: i64) -> Inst {
        if size != Size::Quad || u32::try_from(value).is_ok() {
            Inst::Mov {
                size: Size::Long,
                dst,
                src: Operand::Immediate(value as i32),
            }
        } else if let Ok(value) = i32::try_from(value) {
            Inst::Mov {
                size,
                dst,
                src: Operand::Immediate(value),
            }
        } else {
            // Halves keep the alignment of an instruction, and so its size, down.
            Inst::MovAbs {
                dst,
                value: [value as u32, (value >> 32) as u32],
            }
        }
    }

    /// The memory operand.
    pub fn address(&self) -> Option<&Address> {
        use Inst::*;
        match self {
            Lea { src: address, .. }
            | Store { dst: address, .. }
            | AluMemory { dst: address, .. }
            | CompareMemory { left: address, .. }
            | Atomic { address, .. }
            | SseStore { dst: address, .. }
            | Memory { address, .. } => Some(address),
            Mov { src: operand, .. }
            | Extend { src: operand, .. }
            | Alu { right: operand, .. }
            | Multiply { right: operand, .. }
            | MultiplyBy { src: operand, .. }
            | Compare { right: operand, .. }
            | MoveIf { right: operand, .. }
            | Sse { right: operand, .. }
            | Vector { right: operand, .. }
            | SseMove { src: operand, .. }
            | SseCompare { right: operand, .. }
            | Call {
                callee: Callee::Indirect(operand),
                ..
            }
            | JumpIndirect {
                target: operand, ..
            } => {
                if let Operand::Memory(address) = operand {
                    Some(address)
                } else {
                    None
                }
            }
            _ => None,
        }
    }
}

const _: () = assert!(size_of::<Located>() == 36);
