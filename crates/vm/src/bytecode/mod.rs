//! The machine's instructions.
//!
//! An instruction names its operands, which are cells: words of the current frame, counted up from its lowest. Cell 0
//! always holds zero. The parameters come next, then the variables whose addresses are never taken, then temporaries.
//! A value of more than 64 bits takes two cells.
//!
//! ```text
//! | the caller's frame | variable arguments | PC, BP | arrays, structs ... | cells ... 2 1 0 |
//!                                                  BP                                      SP
//! ```
//!
//! Each instruction has a [`Meaning`], which says all that it does, and a [`Shortcut`], which is how the inner loop
//! does it when nothing is amiss.

mod print;
mod shortcut;

use std::sync::Arc;

use quad_base::{IdRange, Loc, Symbol, define_id};
use quad_fault::Check;
use quad_ir::{
    BinaryOp, Comparison, Conversion, OverflowOp, Signature, SourceTypeId, Type, UnaryOp,
};

pub use self::print::{describe, listing};
pub use self::shortcut::Shortcut;
use crate::image::{FunctionId, UnitId};
use crate::memory::objects::Member;
use crate::system::SystemCall;

define_id! { pub struct LocalId; }

/// An index into the program's instructions. The first belongs to no function.
pub type Pc = u32;
pub type Cell = u16;
pub const ZERO: Cell = 0;

/// An operand is `left`, or `right + constant`. An address is `left + right * extra + constant`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Inst {
    pub shortcut: Shortcut,
    /// What the shortcut needs besides: a number of bits, or the outcomes for which a comparison holds.
    pub detail: u8,
    /// The result; or what a store stores, or where a copy copies from.
    pub to: Cell,
    pub left: Cell,
    pub right: Cell,
    pub constant: i32,
    /// A scale, a place to jump to, or a row of one of the image's tables.
    pub extra: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Meaning {
    pub operation: Operation,
    /// The type of the operands, or of what is moved.
    pub ty: Type,
    pub loc: Loc,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// Only in an image for a debugger: code for the line `constant` starts here.
    Line,
    /// `extra` is the upper half.
    Constant,
    /// The address `extra`, in the object with the row `constant`.
    Address {
        is_sealed: bool,
    },
    /// Copies `left + constant`.
    Move,
    Undefine,
    Unary(UnaryOp),
    Binary {
        op: BinaryOp,
        is_checked: bool,
        right: Type,
    },
    Vector(BinaryOp, Type),
    Compare(Comparison),
    Overflows(OverflowOp),
    /// To this type.
    Convert(Conversion, Type),
    /// The cell `extra` chooses `left` or `right`.
    Select,
    /// Makes `to` undefined if `left` is.
    Taint,

    Locate,
    Distance,
    /// Confines `left + constant` to the array that row `extra` of the bounds describes.
    Bound,
    Unbound,
    /// Forbids writing through a pointer to a `const` local.
    Seal,
    Load {
        is_unsigned: bool,
        is_unaligned: bool,
    },
    Store {
        is_unaligned: bool,
    },
    /// These three are about `extra` bytes at `left + constant`.
    Copy,
    Fill(u8),
    Probe,
    /// Starts the life of a local that has an address, and puts that in `to`.
    Begin(LocalId),
    End(LocalId),
    /// `extra` is the alignment.
    Alloca,
    StackSave,
    StackRestore,
    FrameAddress,

    /// `extra` is the site.
    Call(FunctionId),
    CallIndirect,
    System(SystemCall),
    VaStart,
    /// A struct of `extra` bytes goes to the address in `right`.
    VaArg,
    /// Makes the buffer at `to` stand for the function `left` with the static chain `right`.
    Trampoline,
    SaveContext,
    /// Comes back to the context at `left` with the value `right + constant`.
    RestoreContext,
    /// `left` must be defined, since it is argument `constant` of the library function `extra`.
    Require,
    /// Fails the check if `left` is true. `right` has the number that the report needs.
    Violation(Check),

    Jump,
    /// `is_choice`: it only chooses between two numbers, so its condition may be undefined.
    Branch {
        op: Comparison,
        is_negated: bool,
        is_choice: bool,
    },
    Switch,
    IndirectJump,
    /// `constant` is the number of cells.
    Return,
    ReturnNothing,
    Unreachable,
    Trap,
    Refuse(Unsupported),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unsupported {
    Asm,
    OuterFrame,
}

pub fn cells_of(ty: Type) -> u16 {
    ty.size().div_ceil(8) as u16
}

/// `cell + constant`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Operand {
    pub cell: Cell,
    pub constant: i32,
}

/// A call, as its caller sees it.
#[derive(Debug, Clone)]
pub struct Site {
    /// One for each cell that is passed.
    pub arguments: Vec<Operand>,
    pub signature: Arc<Signature>,
    /// Equal for signatures that agree and have no variable arguments.
    pub shape: u32,
    pub uses_result: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Switch {
    /// Sorted ranges, both ends included.
    pub cases: Vec<(i64, i64, Pc)>,
    pub default: Pc,
    /// Where each value from that of the first case on goes, if the cases are close together.
    pub dense: Vec<Pc>,
}

impl Switch {
    #[inline]
    pub fn target(&self, value: i64) -> Pc {
        let Some(&(first, ..)) = self.cases.first() else {
            return self.default;
        };
        let offset = usize::try_from(value.wrapping_sub(first) as u64);
        if let Some(&target) = offset.ok().and_then(|offset| self.dense.get(offset)) {
            return target;
        }
        match self
            .cases
            .get(self.cases.partition_point(|&(_, high, _)| high < value))
        {
            Some(&(low, _, target)) if low <= value => target,
            _ => self.default,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Bound {
    pub member: Member,
    pub padding: Option<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Cell(Cell),
    /// This many bytes below BP, or the next aligned address above that.
    Frame(u32),
}

#[derive(Debug, Clone, Copy)]
pub struct Local {
    pub unit: UnitId,
    pub name: Symbol,
    pub loc: Loc,
    pub source_type: Option<SourceTypeId>,
    pub variable: Option<quad_ir::debug::VariableId>,
    pub size: u32,
    pub align: u32,
    pub home: Home,
    /// Its place among the parameters, if it is one.
    pub position: Option<u32>,
    /// The end of the code that brings it into being, if its declaration has any.
    pub declared_by: Option<Pc>,
}

/// What translation makes of a function.
#[derive(Debug, Clone, Default)]
pub struct Body {
    pub entry: Pc,
    pub end: Pc,
    /// It is the user's, and not the library's.
    pub is_own: bool,
    pub shape: u32,
    /// From the caller's SP to its own.
    pub frame_size: u32,
    /// About what a native build's frame would take.
    pub native_size: u32,
    pub locals: IdRange<LocalId>,
}
