//! The operations.
//!
//! Division, shifts, high multiplication, bit counts, overflow tests and conversions to and from floats take
//! integers of 32 bits or more; only IR for the checking VM converts a float to fewer.
//! An `f16` is only moved and resized. A truth value is an `i32` that is 0 or 1.

use quad_base::{IdRange, Symbol, named_enum};

use crate::machine::Instruction;
use crate::vector::VectorOp;
use crate::{
    AsmId, CaseId, GlobalRef, LayoutId, SignatureId, SlotId, Type, Value, ValueList, WideId,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    // Floating values. They stand in no block, and whoever uses one computes it there.
    /// A constant of at most 64 bits, sign-extended from its type's width. A float is its bit pattern.
    Const(i64),
    /// A constant of more than 64 bits.
    WideConst(WideId),
    /// Any value of its type.
    Undefined,
    SlotAddress(SlotId),
    GlobalAddress {
        global: GlobalRef,
        offset: i32,
    },

    /// A parameter of a block. It stands in the block's `params`, not among its instructions.
    Param,
    /// Result `index` of an asm statement, or of a call that gives a tuple. `of` defines it; this instruction, which
    /// `of` dominates, only names it.
    Output {
        of: Value,
        index: u32,
    },

    Unary {
        op: UnaryOp,
        operand: Value,
    },
    /// Both operands have the result's type, but a count for a shift or rotation is any integer up to `i64`.
    /// `no_overflow` promises that the exact signed result fits.
    Binary {
        op: BinaryOp,
        no_overflow: bool,
        left: Value,
        right: Value,
    },
    /// An operation on vectors whose lanes have the type `lane`. It says how many of the operands count.
    Vector {
        op: VectorOp,
        lane: Type,
        operands: [Value; 3],
    },
    /// An instruction of the processor. It says how many of the operands count.
    Machine {
        instruction: Instruction,
        immediate: u8,
        operands: [Value; 3],
    },
    /// A gather or a scatter of the processor. Each lane is at the base plus its own index times `scale`, which is 1, 2, 4 or 8.
    Indexed {
        instruction: Instruction,
        scale: u8,
        operands: ValueList,
    },
    /// A truth value. Pointers compare as unsigned integers.
    Compare {
        op: Comparison,
        left: Value,
        right: Value,
    },
    /// A truth value: whether the exact result does not fit the operands' type, which is `i32` or `i64`.
    Overflows {
        op: OverflowOp,
        left: Value,
        right: Value,
    },
    Convert {
        op: Conversion,
        operand: Value,
    },
    /// `condition` is an integer or a pointer, and true unless it is zero.
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },

    /// `base + index * scale`, where `index` is an `i64`. The result points into the same object as `base`.
    Offset {
        base: Value,
        index: Value,
        scale: i32,
    },
    /// The bytes from the pointer `right` to the pointer `left`, as an `i64`.
    Distance {
        left: Value,
        right: Value,
    },
    /// `address`, which from now on may reach only the next `size` bytes. They mark members, for the checking
    /// VM and for [questions about sizes](crate::object_size).
    Bound {
        address: Value,
        size: u32,
        /// The array member that those bytes are, if that is known.
        name: Symbol,
        /// If that is the last member, which may be longer than it says: how many bytes of padding follow it.
        padding: Option<u8>,
    },
    /// `address`, which may reach its whole object again, whatever member it came from.
    Unbound(Value),

    Load {
        address: Value,
        offset: i32,
        access: Access,
    },
    Store {
        address: Value,
        offset: i32,
        value: Value,
        access: Access,
    },
    /// The two ranges are the same or do not overlap.
    Copy {
        destination: Value,
        source: Value,
        size: u32,
        is_volatile: bool,
    },
    Fill {
        destination: Value,
        byte: u8,
        size: u32,
    },

    /// Stores an integer or pointer of at most 64 bits, and gives the old one. Sequentially consistent.
    AtomicExchange {
        address: Value,
        value: Value,
    },
    /// Adds an integer of at most 64 bits, and gives the old one. Sequentially consistent.
    AtomicAdd {
        address: Value,
        value: Value,
    },
    /// Stores `replacement` if memory holds `expected`, and gives what it held. Sequentially consistent.
    CompareExchange {
        address: Value,
        expected: Value,
        replacement: Value,
    },
    /// No memory access moves across it. `Plain` restrains the compiler alone.
    Fence(Ordering),
    /// `locality` runs from 0, no reuse, to 3.
    Prefetch {
        address: Value,
        locality: u8,
    },

    /// The slot's object begins its life, with undefined contents. Present only if lowering was asked for lifetimes.
    SlotStart(SlotId),
    SlotEnd(SlotId),
    /// Takes `size`, an `i64`, bytes of stack until the function returns or the stack is restored.
    Alloca {
        size: Value,
        align: u32,
    },
    StackSave,
    StackRestore(Value),

    /// `operands` are the callee, then the values that [`Signature`](crate::Signature) describes.
    Call {
        signature: SignatureId,
        operands: ValueList,
    },
    /// Initialises the `va_list` at this address.
    VaStart(Value),
    /// The next variable argument, a scalar.
    VaArg(Value),
    /// Copies the next variable argument, an aggregate, to `destination`.
    VaArgAggregate {
        list: Value,
        destination: Value,
        layout: LayoutId,
    },
    /// The frame pointer of the caller this many levels up.
    FrameAddress(u32),
    ReturnAddress(u32),
    /// Writes into the 32 bytes at `buffer` code that calls `function` with the static chain `chain`.
    Trampoline {
        buffer: Value,
        function: Value,
        chain: Value,
    },
    /// Saves a place to come back to in five words at this address. Gives 0, and 1 on coming back.
    SaveContext(Value),
    /// Goes back to a saved context, and so never continues.
    RestoreContext(Value),
    /// `operands` are those that the [`InlineAsm`](crate::InlineAsm) consumes, in its order.
    Asm {
        asm: AsmId,
        operands: ValueList,
    },
    /// Stops the program, and so never continues.
    Trap,

    // Terminators. Each block ends with one, which chooses among the block's `edges`.
    Jump,
    /// Takes edge 0 unless `condition`, an integer or a pointer, is zero, and then edge 1.
    Branch {
        condition: Value,
        likelihood: Likelihood,
    },
    /// `value` is an `i32` or `i64`. The cases are disjoint and sorted as signed numbers. Edge 0 is the default.
    Switch {
        value: Value,
        cases: IdRange<CaseId>,
    },
    /// Jumps to the address of one of the function's `labels`. The edges have no arguments.
    IndirectJump(Value),
    /// An asm statement that continues along edge 0, or jumps along edge N, which its text calls `%lN`.
    /// The edges have no arguments.
    AsmGoto {
        asm: AsmId,
        operands: ValueList,
    },
    /// Holds nothing, the scalar result, a tuple, or the address of an aggregate result. It may hold nothing in a
    /// function that has a result, which is then undefined.
    Return(ValueList),
    Unreachable,
}

const _: () = assert!(size_of::<Op>() == 16);

named_enum! {
    pub enum UnaryOp {
        Neg = "neg",
        Not = "not",
        /// Undefined for zero.
        LeadingZeros = "clz",
        /// Undefined for zero.
        TrailingZeros = "ctz",
        CountOnes = "popcount",
        SwapBytes = "bswap",
        FNeg = "fneg",
        FAbs = "fabs",
        FSqrt = "fsqrt",
    }
}

named_enum! {
    pub enum BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        SDiv = "sdiv",
        UDiv = "udiv",
        SRem = "srem",
        URem = "urem",
        /// The upper half of the double-width product.
        SMulHigh = "smulhigh",
        UMulHigh = "umulhigh",
        And = "and",
        Or = "or",
        Xor = "xor",
        /// The result of a shift is undefined unless the count is less than the width.
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        /// A rotation takes its count modulo the width.
        RotateLeft = "rotl",
        RotateRight = "rotr",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
    }
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Add | Mul | SMulHigh | UMulHigh | And | Or | Xor | FAdd | FMul
        )
    }

    pub fn is_division(self) -> bool {
        matches!(
            self,
            BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem
        )
    }

    #[inline]
    pub fn is_float(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv)
    }

    /// Whether the right operand is a count of bits.
    pub fn is_shift(self) -> bool {
        use BinaryOp::*;
        matches!(self, Shl | LShr | AShr | RotateLeft | RotateRight)
    }

    pub fn right_type(self, left: Type) -> Type {
        if self.is_shift() { Type::I32 } else { left }
    }

    /// How C writes it, if it can.
    pub fn operator(self) -> Option<&'static str> {
        use BinaryOp::*;
        Some(match self {
            Add | FAdd => "+",
            Sub | FSub => "-",
            Mul | FMul => "*",
            SDiv | UDiv | FDiv => "/",
            SRem | URem => "%",
            And => "&",
            Or => "|",
            Xor => "^",
            Shl => "<<",
            LShr | AShr => ">>",
            _ => return None,
        })
    }
}

named_enum! {
    pub enum Comparison {
        Equal = "eq",
        NotEqual = "ne",
        SLess = "slt",
        SLessEqual = "sle",
        SGreater = "sgt",
        SGreaterEqual = "sge",
        ULess = "ult",
        ULessEqual = "ule",
        UGreater = "ugt",
        UGreaterEqual = "uge",
        FEqual = "feq",
        /// With `FUnordered`, the only comparison that holds for a NaN.
        FNotEqual = "fne",
        /// This and the next three raise the invalid exception for a NaN.
        FLess = "flt",
        FLessEqual = "fle",
        FGreater = "fgt",
        FGreaterEqual = "fge",
        FUnordered = "funordered",
        /// This and the next three give the same answers, and raise nothing.
        FQuietLess = "fqlt",
        FQuietLessEqual = "fqle",
        FQuietGreater = "fqgt",
        FQuietGreaterEqual = "fqge",
    }
}

impl Comparison {
    pub fn is_signed(self) -> bool {
        use Comparison::*;
        matches!(self, SLess | SLessEqual | SGreater | SGreaterEqual)
    }

    pub fn is_float(self) -> bool {
        self as u8 >= Comparison::FEqual as u8
    }

    /// Whether it raises the invalid exception for a NaN.
    #[inline]
    pub fn is_signaling(self) -> bool {
        use Comparison::*;
        matches!(self, FLess | FLessEqual | FGreater | FGreaterEqual)
    }

    /// The comparison that gives the same answer and raises nothing.
    pub fn quiet(self) -> Comparison {
        use Comparison::*;
        match self {
            FLess => FQuietLess,
            FLessEqual => FQuietLessEqual,
            FGreater => FQuietGreater,
            FGreaterEqual => FQuietGreaterEqual,
            _ => self,
        }
    }

    /// The reverse of [`Comparison::quiet`].
    #[inline]
    pub fn plain(self) -> Comparison {
        use Comparison::*;
        match self {
            FQuietLess => FLess,
            FQuietLessEqual => FLessEqual,
            FQuietGreater => FGreater,
            FQuietGreaterEqual => FGreaterEqual,
            _ => self,
        }
    }

    /// The comparison that gives the same answer with its operands exchanged.
    pub fn swapped(self) -> Comparison {
        use Comparison::*;
        match self {
            Equal | NotEqual | FEqual | FNotEqual | FUnordered => self,
            SLess => SGreater,
            SLessEqual => SGreaterEqual,
            SGreater => SLess,
            SGreaterEqual => SLessEqual,
            ULess => UGreater,
            ULessEqual => UGreaterEqual,
            UGreater => ULess,
            UGreaterEqual => ULessEqual,
            FLess => FGreater,
            FLessEqual => FGreaterEqual,
            FGreater => FLess,
            FGreaterEqual => FLessEqual,
            FQuietLess => FQuietGreater,
            FQuietLessEqual => FQuietGreaterEqual,
            FQuietGreater => FQuietLess,
            FQuietGreaterEqual => FQuietLessEqual,
        }
    }

    /// The comparison that gives the opposite answer. Because of NaNs, most float comparisons have none.
    pub fn negated(self) -> Option<Comparison> {
        use Comparison::*;
        Some(match self {
            Equal => NotEqual,
            NotEqual => Equal,
            SLess => SGreaterEqual,
            SLessEqual => SGreater,
            SGreater => SLessEqual,
            SGreaterEqual => SLess,
            ULess => UGreaterEqual,
            ULessEqual => UGreater,
            UGreater => ULessEqual,
            UGreaterEqual => ULess,
            FEqual => FNotEqual,
            FNotEqual => FEqual,
            FLess | FLessEqual | FGreater | FGreaterEqual | FUnordered => return None,
            FQuietLess | FQuietLessEqual | FQuietGreater | FQuietGreaterEqual => return None,
        })
    }
}

named_enum! {
    pub enum OverflowOp {
        SAdd = "sadd",
        UAdd = "uadd",
        SSub = "ssub",
        USub = "usub",
        SMul = "smul",
        UMul = "umul",
    }
}

named_enum! {
    pub enum Conversion {
        Truncate = "trunc",
        ZeroExtend = "zext",
        SignExtend = "sext",
        SignedToFloat = "stof",
        UnsignedToFloat = "utof",
        FloatToSigned = "ftos",
        FloatToUnsigned = "ftou",
        FloatResize = "fresize",
        /// To `i64`.
        PointerToInteger = "ptrtoint",
        /// From `i64`.
        IntegerToPointer = "inttoptr",
        /// Between an integer and a float or vector of the same width.
        Bitcast = "bitcast",
    }
}

impl Conversion {
    /// What turns one integer type into another: a truncation, `extension`, or nothing.
    #[inline]
    pub fn resizing(from: Type, to: Type, extension: Conversion) -> Option<Conversion> {
        match from.size().cmp(&to.size()) {
            std::cmp::Ordering::Less => Some(extension),
            std::cmp::Ordering::Equal => None,
            std::cmp::Ordering::Greater => Some(Conversion::Truncate),
        }
    }
}

named_enum! {
    #[derive(Default)]
    pub enum Ordering {
        /// Not atomic.
        #[default]
        Plain = "plain",
        /// A load acquires; a store releases.
        AcquireRelease = "acqrel",
        Sequential = "seqcst",
    }
}

named_enum! {
    /// How often a branch's condition holds.
    #[derive(Default)]
    pub enum Likelihood {
        #[default]
        Unknown = "unknown",
        Likely = "likely",
        Unlikely = "unlikely",
    }
}

impl Likelihood {
    pub fn negated(self) -> Likelihood {
        match self {
            Likelihood::Unknown => Likelihood::Unknown,
            Likelihood::Likely => Likelihood::Unlikely,
            Likelihood::Unlikely => Likelihood::Likely,
        }
    }
}

/// How a load or store touches memory. Atomic accesses are of at most 64 bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Access {
    pub is_volatile: bool,
    /// The address may lack the type's natural alignment.
    pub is_unaligned: bool,
    pub ordering: Ordering,
}

impl Access {
    pub const PLAIN: Access = Access {
        is_volatile: false,
        is_unaligned: false,
        ordering: Ordering::Plain,
    };
    pub const UNALIGNED: Access = Access {
        is_unaligned: true,
        ..Access::PLAIN
    };

    /// Whether the access may be merged with another, moved or dropped.
    #[inline]
    pub fn is_ordinary(self) -> bool {
        !self.is_volatile && self.ordering == Ordering::Plain
    }
}

impl Op {
    #[inline]
    pub fn is_floating(&self) -> bool {
        matches!(
            self,
            Op::Const(_)
                | Op::WideConst(_)
                | Op::Undefined
                | Op::SlotAddress(_)
                | Op::GlobalAddress { .. }
        )
    }

    #[inline]
    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Jump | Branch { .. }
                | Switch { .. }
                | IndirectJump(_)
                | AsmGoto { .. }
                | Return(_)
                | Unreachable
        )
    }

    /// Whether the result depends on the operands alone. A division may still trap, and
    /// [`Function::may_raise`](crate::Function::may_raise) tells what an operation on floats may do.
    #[inline]
    pub fn is_pure(&self) -> bool {
        use Op::*;
        self.is_floating()
            || matches!(
                self,
                Unary { .. } | Binary { .. } | Compare { .. } | Overflows { .. }
            )
            || matches!(
                self,
                Convert { .. } | Select { .. } | Offset { .. } | Distance { .. }
            )
            || matches!(self, Bound { .. } | Unbound(_))
            || matches!(self, Vector { op, .. } if !op.touches_memory())
            || matches!(self, Machine { instruction, .. } if !instruction.touches_memory())
    }

    /// The operands that are kept in the function's pool.
    #[inline]
    pub fn list_mut(&mut self) -> Option<&mut ValueList> {
        match self {
            Op::Call { operands, .. } | Op::Asm { operands, .. } | Op::AsmGoto { operands, .. } => {
                Some(operands)
            }
            Op::Return(operands) | Op::Indexed { operands, .. } => Some(operands),
            _ => None,
        }
    }

    /// Visits the operands that are kept in the operation itself.
    #[inline]
    pub fn for_each_inline_operand(&mut self, mut visit: impl FnMut(&mut Value)) {
        use Op::*;
        match self {
            Const(_) | WideConst(_) | Undefined | SlotAddress(_) | GlobalAddress { .. } | Param => {
            }
            Fence(_) | SlotStart(_) | SlotEnd(_) | StackSave | FrameAddress(_)
            | ReturnAddress(_) | Trap => {}
            Call { .. } | Asm { .. } | AsmGoto { .. } | Return(_) | Jump | Unreachable => {}
            Indexed { .. } => {}
            Output { of: only, .. }
            | Unary { operand: only, .. }
            | Convert { operand: only, .. }
            | Bound { address: only, .. }
            | Unbound(only)
            | Load { address: only, .. }
            | Fill {
                destination: only, ..
            }
            | Prefetch { address: only, .. }
            | Alloca { size: only, .. }
            | StackRestore(only)
            | VaStart(only)
            | VaArg(only)
            | SaveContext(only)
            | RestoreContext(only)
            | Branch {
                condition: only, ..
            }
            | Switch { value: only, .. }
            | IndirectJump(only) => visit(only),
            Binary { left, right, .. }
            | Compare { left, right, .. }
            | Overflows { left, right, .. }
            | Distance { left, right }
            | Offset {
                base: left,
                index: right,
                ..
            }
            | Store {
                address: left,
                value: right,
                ..
            }
            | Copy {
                destination: left,
                source: right,
                ..
            }
            | AtomicExchange {
                address: left,
                value: right,
            }
            | AtomicAdd {
                address: left,
                value: right,
            }
            | VaArgAggregate {
                list: left,
                destination: right,
                ..
            } => {
                visit(left);
                visit(right);
            }
            Vector { op, operands, .. } => {
                operands[..op.operand_count()].iter_mut().for_each(visit)
            }
            Machine {
                instruction,
                operands,
                ..
            } => operands[..instruction.operand_count()]
                .iter_mut()
                .for_each(visit),
            Select {
                condition: first,
                if_true: second,
                if_false: third,
            }
            | CompareExchange {
                address: first,
                expected: second,
                replacement: third,
            }
            | Trampoline {
                buffer: first,
                function: second,
                chain: third,
            } => {
                visit(first);
                visit(second);
                visit(third);
            }
        }
    }
}
