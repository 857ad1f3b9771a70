//! What a processor provides.
//!
//! [`Instruction`] is all that the algorithms see of one instruction. [`Isa`] lists the steps that
//! only the processor can take, for the pipeline to call. Both are generic parameters, so each
//! processor gets its own copy of the algorithms, with these small methods inlined.

use std::fmt::Debug;

use quad_base::IdRange;
use quad_ir::{Function, GlobalId, SlotId, Value};
use quad_object::{Architecture, Property, Unwind};

use super::allocate::Move;
use super::assembly::Printer;
use super::buffer::Jump;
use super::code::{Code, Label, Located, RegId, TargetId};
use super::emit::Encoder;
use super::frame::{Anchor, Frame, VectorUse};
use super::frequency::Test;
use super::linearize::Sequence;
use super::operands::{BindingPool, Bindings, Visitor};
use super::register::{Class, Reg, RegSet};
use crate::Options;

pub trait Instruction: Copy + PartialEq + Debug + From<Basic> + Send + Sync + 'static {
    /// The parsed text of an asm statement.
    type Asm: Clone + Debug + Send + Sync;

    const REGISTERS: Registers;

    fn kind(&self) -> Kind;

    fn visit(&mut self, pool: &mut BindingPool, visitor: &mut impl Visitor);

    /// Changes the targets of a [`Kind::Jump`] or a [`Kind::Branch`].
    fn retarget(&mut self, target_for: impl Fn(Label) -> Label);

    /// The slot that it reads or writes, or takes the address of.
    fn slot(&self) -> Option<SlotId>;

    /// Whether it is wrong to run it before the prologue.
    fn needs_frame(&self) -> bool;

    /// Whether it cannot name the function's [extra registers](VectorUse::extra_registers).
    fn lacks_extra_registers(&self, _: &VectorUse) -> bool {
        false
    }

    // The rest only make code better. It is always right to answer `None`.

    /// The same instruction, reading `slot` in place of `reg`. Whether there is one does not depend
    /// on the slot.
    fn with_slot_operand(&self, reg: Reg, slot: SlotId) -> Option<Self>;

    /// The same instruction, overwriting its other operand.
    fn commuted(&self) -> Option<Commuted<Self>>;

    /// Its result, if it is slower than a move and gives the same value wherever it runs.
    fn constant_result(&mut self) -> Option<&mut Reg>;

    /// What is known on going to `target` from the branch that ends `block`.
    fn test(block: &[Located<Self>], target: Label) -> Option<Test>;
}

/// The roles of a processor's registers.
pub struct Registers {
    /// All but the stack pointer, the frame pointer, and any that the system reserves.
    pub allocatable: RegSet,
    /// A function may change these freely. Of two free registers, the first is used.
    pub caller_saved: RegSet,
    /// A function that changes one of these must restore it.
    pub callee_saved: RegSet,
    /// The frame pointer, if it is allocated too in a function whose frame does without it.
    pub frame_pointer: RegSet,
    /// Where a call leaves the return address, unless it pushes it.
    pub link: Option<Reg>,
    /// Optimised code keeps it free, to carry a value of any class from one slot to another.
    pub spare: Reg,
    /// By class, the bytes that a spilled register takes.
    pub spill_sizes: [u32; Class::COUNT],
    /// By class, the bytes of a callee-saved register that its function must restore.
    pub save_sizes: [u32; Class::COUNT],
    /// How many constants may each hold a register all the way round a loop.
    pub most_hoisted: usize,
    /// Whether signals leave alone what lies just below the stack pointer. If not, an epilogue tells
    /// the unwinder that it has restored each register.
    pub has_red_zone: bool,
    /// Where the stack pointer is at a function's first instruction.
    pub entry_anchor: Anchor,
    pub name: fn(Reg) -> &'static str,
    pub dwarf_number: fn(Reg) -> u16,
}

/// What an instruction means to the algorithms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Ordinary,
    /// A move that vanishes if both sides get one register. It visits them as tied.
    Copy {
        dst: Reg,
        src: Reg,
    },
    /// Only ties virtual registers to physical ones, as at the function's entry.
    Bind,
    /// A move, spill or reload that an allocator made.
    Move(Move),
    Call,
    Trap,
    /// If it has targets it ends its block, and the first is where it falls through to.
    Asm {
        targets: IdRange<TargetId>,
    },

    // These end a block.
    Jump {
        target: Label,
        args: IdRange<RegId>,
    },
    Branch {
        if_true: Label,
        if_false: Label,
    },
    JumpIndirect {
        targets: IdRange<TargetId>,
    },
    Return(Bindings),
    TailCall,
    Unreachable,

    // These are no instructions of the processor.
    Label(Label),
    Directive,
}

/// The instructions that the algorithms make.
#[derive(Debug, Clone, Copy)]
pub enum Basic {
    Move(Move),
    Copy {
        dst: Reg,
        src: Reg,
    },
    Bind(Bindings),
    Jump(Label),
    /// A jump with arguments for its target's parameters.
    Pass {
        target: Label,
        args: IdRange<RegId>,
    },
    Return(Bindings),
    Unreachable,
    Trap,
    /// Marks where an indirect call, or else an indirect jump, may land.
    LandingPad {
        is_for_calls: bool,
    },
    Label(Label),
    /// Pads the code so that a loop starts well.
    AlignLoop,
    Unwind(Unwind),
}

pub struct Commuted<I> {
    pub inst: I,
    /// The virtual register that the original overwrites, and the one that `inst` does.
    pub old: Reg,
    pub new: Reg,
}

/// Something that finished code names.
pub enum Reference {
    Label(Label),
    Global(GlobalId),
}

/// An instruction set architecture.
pub trait Isa: Sized + 'static {
    type Inst: Instruction;
    type Jump: Jump;

    /// What object files need to know.
    const ARCHITECTURE: &'static Architecture;

    /// Whether the targets of a jump table need landing pads, when those of other jumps do.
    const MARKS_TABLE_TARGETS: bool = false;

    /// Whether constants take instructions of their own, so that it pays to keep them in registers.
    const SHARES_CONSTANTS: bool = false;

    /// Whether the processor lacks an arithmetic operation, a conversion or a comparison.
    fn lacks(function: &Function, value: Value) -> bool;

    /// Rewrites what it lacks, and `va_arg` and trampolines, as other IR.
    fn expand(function: Function) -> Function;

    /// Peephole optimisation, after allocation.
    fn improve(code: &mut Code<Self::Inst>);

    /// Places the saved registers and the slots, and gives the frame's size.
    fn lay_out_frame(frame: &mut Frame, options: &Options) -> u64;

    fn prologue(frame: &Frame, options: &Options, out: &mut Sequence<Self::Inst>);

    /// Everything before the return or the tail call.
    fn epilogue(frame: &Frame, out: &mut Sequence<Self::Inst>);

    /// Writes the real instructions that `inst` stands for. A branch may fall through to `next`.
    fn lower(inst: &Self::Inst, next: Option<Label>, out: &mut Sequence<Self::Inst>);

    /// Sees the finished list, and adds what the options ask for at entries, returns and indirect branches.
    fn protect(_: &mut Code<Self::Inst>, _: &Options) {}

    /// Sees the finished list, and lengthens the jumps that an assembler would leave too short.
    fn lengthen_jumps(_: &mut Code<Self::Inst>) {}

    /// Gives `None` for an asm statement that only the system's assembler can read.
    fn encode(encoder: &mut Encoder<Self>, inst: &Self::Inst) -> Option<()>;

    /// Appends an instruction's text, without indentation. It may take several lines.
    fn print(printer: Printer<Self::Inst>, inst: &Self::Inst, out: &mut String);

    fn for_each_reference(code: &Code<Self::Inst>, visit: impl FnMut(Reference));

    /// What the object tells the linker about the protections that its code has.
    fn property(options: &Options) -> Option<Property>;
}
