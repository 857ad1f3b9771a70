//! The VM's instructions.
//!
//! A register is a [`Cell`]: a few bytes at a fixed distance from BP. Variables are cells too, so `a = b + c` is one
//! instruction, and needs no check of any address.

pub mod frame;
mod print;

use std::sync::Arc;

use quad_base::{IdVec, Loc, Symbol as Name, define_id};
use quad_ir::{
    AsmId, BinaryOp, Comparison, Conversion, OverflowOp, Passing, Signature, SourceTypeId, Type,
    UnaryOp,
};
use smallvec::SmallVec;

pub use self::print::{Printer, listing};
use crate::image::{FunctionId, Symbol};

define_id! { pub struct LocalId; }

/// The place of an instruction in the text segment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pc {
    pub function: FunctionId,
    pub index: u32,
}

impl Pc {
    pub fn to_bits(self) -> u64 {
        (self.function.index() as u64) << 32 | u64::from(self.index)
    }

    pub fn from_bits(bits: u64) -> Pc {
        Pc {
            function: FunctionId::new((bits >> 32) as usize),
            index: bits as u32,
        }
    }
}

/// One function's instructions, and the shape of its frame.
#[derive(Debug, Default)]
pub struct Body {
    pub insts: Vec<Inst>,
    pub locs: Vec<Loc>,
    /// For each instruction, a bit for each of the `temporaries` that is still needed after it.
    pub live: Vec<u64>,
    /// The offsets of the cells that hold the middles of expressions.
    pub temporaries: Vec<i32>,
    pub locals: IdVec<LocalId, Local>,
    /// The bytes below BP.
    pub frame_size: u32,
    /// About what the frame would take in a native build. This, and not its real size, counts towards overflow.
    pub stack_cost: u64,
    /// SP moves while the function runs, and so is kept in the frame's header.
    pub moves_sp: bool,
    /// Some of its locals may become objects, which die when it returns.
    pub has_objects: bool,
    /// The locals whose addresses are taken, from low to high.
    pub escaped: Vec<Extent>,
}

impl Body {
    /// Whether a pointer could reach any of these bytes.
    pub fn is_escaped(&self, extent: Extent) -> bool {
        let after = self
            .escaped
            .partition_point(|local| i64::from(local.offset) < extent.end());
        self.escaped[..after]
            .last()
            .is_some_and(|local| local.overlaps(extent))
    }
}

/// A variable, a parameter, or a temporary struct.
#[derive(Debug, Clone, Copy)]
pub struct Local {
    pub offset: i32,
    pub size: u32,
    /// If the program takes its address, where the frame keeps its identity.
    pub tag_offset: Option<i32>,
    pub name: Name,
    pub loc: Loc,
    pub source_type: Option<SourceTypeId>,
    pub is_parameter: bool,
    /// No pointer may write to it.
    pub is_const: bool,
}

impl Local {
    pub fn extent(&self) -> Extent {
        Extent {
            offset: self.offset,
            size: self.size,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub offset: i32,
    pub ty: Type,
}

/// Some bytes of the frame, with no type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    pub offset: i32,
    pub size: u32,
}

impl Extent {
    pub fn end(self) -> i64 {
        i64::from(self.offset) + i64::from(self.size)
    }

    pub fn overlaps(self, other: Extent) -> bool {
        i64::from(self.offset) < other.end() && i64::from(other.offset) < self.end()
    }
}

impl From<Cell> for Extent {
    fn from(cell: Cell) -> Extent {
        Extent {
            offset: cell.offset,
            size: cell.ty.size(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Cell(Cell),
    /// Sign-extended from its type's width, which is at most 64 bits.
    Constant(Type, i64),
}

impl Operand {
    pub fn ty(self) -> Type {
        match self {
            Operand::Cell(Cell { ty, .. }) | Operand::Constant(ty, _) => ty,
        }
    }
}

/// A way to a place in memory, such as `p->rows[i].name`.
#[derive(Debug, Clone)]
pub struct Address {
    pub base: Base,
    pub steps: SmallVec<[Step; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Pointer(Operand),
    Local(LocalId),
    Symbol(Symbol),
    /// Bytes of the frame that are known to be there.
    Frame(i32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Add(i64),
    /// Adds an `i64` times the scale.
    Index(Cell, i32),
    /// An array member of this size starts here, and the access must stay inside it.
    Member(u32, Name),
}

/// Whether the address of an access must be a multiple of its size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alignment {
    Natural,
    Any,
}

/// The index of an instruction in the same function.
pub type Target = u32;

#[derive(Debug, Clone)]
pub enum Inst {
    /// Every function's first instruction. It claims the frame.
    Enter,
    /// Goes back to the caller, who takes the result from above BP.
    Leave {
        has_result: bool,
    },
    Call(Box<Call>),
    Jump(Target),
    /// Jumps if the comparison gives `when`.
    Branch {
        op: Comparison,
        left: Operand,
        right: Operand,
        when: bool,
        target: Target,
    },
    /// The cases are sorted as signed numbers.
    Switch {
        value: Operand,
        cases: Box<[Case]>,
        default: Target,
    },
    Stop(Stop),

    Move {
        to: Cell,
        from: Operand,
    },
    /// Sets a cell to a constant of more than 64 bits.
    Wide {
        to: Cell,
        low: u64,
        high: u64,
    },
    Undefine(Extent),
    /// The local's life ends, and so pointers to it dangle.
    End(LocalId),

    Unary {
        op: UnaryOp,
        to: Cell,
        operand: Operand,
    },
    Binary {
        op: BinaryOp,
        no_overflow: bool,
        to: Cell,
        left: Operand,
        right: Operand,
    },
    Lanes {
        op: BinaryOp,
        lane: Type,
        to: Cell,
        left: Operand,
        right: Operand,
    },
    Compare {
        op: Comparison,
        to: Cell,
        left: Operand,
        right: Operand,
    },
    Overflows {
        op: OverflowOp,
        to: Cell,
        left: Operand,
        right: Operand,
    },
    Convert {
        op: Conversion,
        to: Cell,
        operand: Operand,
    },
    Select {
        to: Cell,
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },
    Distance {
        to: Cell,
        left: Operand,
        right: Operand,
    },

    /// Makes a pointer. It may point anywhere; only an access is checked.
    Locate {
        to: Cell,
        address: Address,
    },
    Load {
        to: Cell,
        address: Address,
        alignment: Alignment,
    },
    Store {
        address: Address,
        from: Operand,
        alignment: Alignment,
    },
    Copy {
        to: Box<Address>,
        from: Box<Address>,
        size: u32,
    },
    Fill {
        address: Address,
        byte: u8,
        size: u32,
    },

    /// Takes the next variable argument from the `va_list` that `list` points to.
    NextArgument {
        to: Extent,
        list: Operand,
        passing: Passing,
    },
    Special {
        op: Special,
        to: Cell,
        operands: Box<[Operand]>,
    },
    /// Runs inline asm, whose operands are in a row of cells, one every [`ASM_STRIDE`] bytes.
    Asm {
        asm: AsmId,
        cells: i32,
        types: Box<[Type]>,
    },
}

const _: () = assert!(size_of::<Inst>() <= 80);

pub const ASM_STRIDE: i32 = 16;

#[derive(Debug, Clone, Copy)]
pub struct Case {
    pub low: i64,
    pub high: i64,
    pub target: Target,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub callee: Callee,
    pub signature: Arc<Signature>,
    /// One for each of the signature's parameters.
    pub arguments: SmallVec<[Argument; 4]>,
    pub chain: Option<Operand>,
    /// Where the result goes, if anything uses it.
    pub result: Option<Extent>,
}

#[derive(Debug, Clone, Copy)]
pub enum Callee {
    Symbol(Symbol),
    Pointer(Operand),
}

#[derive(Debug, Clone, Copy)]
pub enum Argument {
    Scalar(Operand),
    Aggregate(Extent),
}

/// The rare operations on the stack itself. [`quad_ir::Op`] explains each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Special {
    /// With a local, the memory is that variable, whose alignment the frame cannot give.
    Alloca {
        align: u32,
        local: Option<LocalId>,
    },
    StackSave,
    StackRestore,
    FrameAddress(u32),
    ReturnAddress(u32),
    Trampoline,
    SaveContext,
    RestoreContext,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Trap,
    Unreachable,
    /// A computed `goto` whose address is no label of this function.
    NoSuchLabel,
    AsmGoto,
}

impl Inst {
    pub fn for_each_target(&self, mut visit: impl FnMut(Target)) {
        match self {
            Inst::Jump(target) | Inst::Branch { target, .. } => visit(*target),
            Inst::Switch { cases, default, .. } => cases
                .iter()
                .map(|case| case.target)
                .chain([*default])
                .for_each(visit),
            _ => {}
        }
    }

    pub fn retarget(&mut self, new: impl Fn(Target) -> Target) {
        match self {
            Inst::Jump(target) | Inst::Branch { target, .. } => *target = new(*target),
            Inst::Switch { cases, default, .. } => cases
                .iter_mut()
                .map(|case| &mut case.target)
                .chain([default])
                .for_each(|target| *target = new(*target)),
            _ => {}
        }
    }
}

/// The bytes of a value that mean something.
#[inline]
pub fn width(ty: Type) -> u32 {
    ty.bits() / 8
}
