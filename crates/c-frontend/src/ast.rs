//! The typed syntax tree. Every implicit conversion is a node, so lowering makes no decision of the language.

use quad_base::{IdRange, IdVec, Loc, Symbol, define_id};

use crate::builtin::Builtin;
use crate::types::{BitField, MemberId, Ty};
use crate::unit::{DeclId, LabelId, StringId};

define_id! { pub struct ExprId; }
define_id! {
    /// A statement's id is greater than those of the statements before it and inside it.
    pub struct StmtId;
}
define_id! { pub struct ArgumentId; }
define_id! { pub struct ItemId; }
define_id! { pub struct BitsId; }
define_id! { pub struct InitializerId; }
define_id! { pub struct SwitchId; }
define_id! { pub struct AsmId; }

#[derive(Default)]
pub struct Ast {
    pub exprs: IdVec<ExprId, Expr>,
    pub stmts: IdVec<StmtId, Stmt>,
    pub arguments: IdVec<ArgumentId, ExprId>,
    pub items: IdVec<ItemId, StmtId>,
    pub bits: IdVec<BitsId, u128>,
    pub initializers: IdVec<InitializerId, Initializer>,
    pub switches: IdVec<SwitchId, Switch>,
    pub asms: IdVec<AsmId, Asm>,
}

/// The size of an [`Ast`] at some moment.
#[derive(Debug, Clone, Copy)]
pub struct Mark {
    exprs: usize,
    stmts: usize,
    arguments: usize,
    items: usize,
    bits: usize,
    initializers: usize,
    switches: usize,
    asms: usize,
}

impl Ast {
    pub(crate) fn mark(&self) -> Mark {
        Mark {
            exprs: self.exprs.len(),
            stmts: self.stmts.len(),
            arguments: self.arguments.len(),
            items: self.items.len(),
            bits: self.bits.len(),
            initializers: self.initializers.len(),
            switches: self.switches.len(),
            asms: self.asms.len(),
        }
    }

    /// Forgets every node made since `mark`, so that the memory is used again.
    pub(crate) fn rewind(&mut self, mark: Mark) {
        self.exprs.truncate(mark.exprs);
        self.stmts.truncate(mark.stmts);
        self.arguments.truncate(mark.arguments);
        self.items.truncate(mark.items);
        self.bits.truncate(mark.bits);
        self.initializers.truncate(mark.initializers);
        self.switches.truncate(mark.switches);
        self.asms.truncate(mark.asms);
    }

    pub(crate) fn exprs_since(&self, mark: Mark) -> &[Expr] {
        &self.exprs.as_slice()[mark.exprs..]
    }

    /// The expressions of the definition that was read last.
    pub fn exprs_of(&self, definition: &FunctionBody) -> IdRange<ExprId> {
        IdRange::new(definition.mark.exprs, self.exprs.len())
    }

    /// The statements of the definition that was read last.
    pub fn stmts_of(&self, definition: &FunctionBody) -> IdRange<StmtId> {
        IdRange::new(definition.mark.stmts, self.stmts.len())
    }

    /// `expr` without the implicit conversions between numbers around it.
    pub fn as_loaded(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Cast {
            kind: CastKind::Scalar | CastKind::Retype,
            operand,
            is_explicit: false,
        } = self.exprs[expr].kind
        {
            expr = operand;
        }
        expr
    }

    /// `expr` without the implicit conversions around it.
    pub fn as_written(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Cast {
            operand,
            is_explicit: false,
            ..
        } = self.exprs[expr].kind
        {
            expr = operand;
        }
        expr
    }

    /// The array or function that `pointer` is the implicit address of.
    #[inline]
    pub fn decayed(&self, pointer: ExprId) -> Option<ExprId> {
        match self.exprs[pointer].kind {
            ExprKind::Cast {
                kind: CastKind::Decay,
                operand,
                ..
            } => Some(operand),
            _ => None,
        }
    }

    /// The function that a call names, unless it goes through a pointer.
    #[inline]
    pub fn named_callee(&self, callee: ExprId) -> Option<DeclId> {
        match self.exprs[self.decayed(callee)?].kind {
            ExprKind::Name(decl) => Some(decl),
            _ => None,
        }
    }

    /// Visits the operands of `expr` in the order of the source. Those of a statement expression are statements.
    pub fn for_each_operand(&self, expr: ExprId, mut visit: impl FnMut(ExprId)) {
        use ExprKind::*;
        match self.exprs[expr].kind {
            Error | Integer(_) | Bits(_) | Enumerator(_) | Name(_) | String(_)
            | LabelAddress(_) => {}
            OldValue | Bound | SizeOf(_) | Statements(_) => {}
            Deref(only) | AddressOf(only) | Unary(_, only) | Cast { operand: only, .. } => {
                visit(only)
            }
            Member { base, .. } | Part { base, .. } => visit(base),
            Subscript {
                pointer: first,
                index: second,
            }
            | Lane {
                base: first,
                index: second,
            }
            | Binary {
                left: first,
                right: second,
                ..
            }
            | Compare(_, first, second)
            | PointerOffset {
                pointer: first,
                index: second,
                ..
            }
            | PointerDifference(first, second)
            | And(first, second)
            | Or(first, second)
            | Comma(first, second)
            | Assign {
                target: first,
                value: second,
                ..
            }
            | Let {
                value: first,
                body: second,
            }
            | Complex(first, second) => {
                visit(first);
                visit(second);
            }
            Conditional {
                condition: first,
                if_true: second,
                if_false: third,
            }
            | Update {
                target: first,
                operand: second,
                result: third,
                ..
            } => {
                visit(first);
                visit(second);
                visit(third);
            }
            Call { callee, arguments } => {
                visit(callee);
                for &argument in &self.arguments[arguments] {
                    visit(argument);
                }
            }
            Builtin { arguments, .. } => {
                for &argument in &self.arguments[arguments] {
                    visit(argument);
                }
            }
            CompoundLiteral { initializer, .. } => {
                for value in self.initializers[initializer].values() {
                    visit(value);
                }
            }
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    /// Of the operator, if there is one.
    pub loc: Loc,
}

const _: () = assert!(size_of::<Expr>() == 24);

#[derive(Debug, Clone, Copy)]
pub enum ExprKind {
    /// Stands for something that has been reported.
    Error,
    /// A constant of an integer or pointer type of at most 64 bits.
    Integer(i64),
    /// A floating or 128-bit constant, as its bit pattern.
    Bits(BitsId),
    Enumerator(DeclId),

    // These designate objects or functions. A `Load` or a decay turns them into values.
    Name(DeclId),
    String(StringId),
    Deref(ExprId),
    /// `index` is a `ptrdiff_t`.
    Subscript {
        pointer: ExprId,
        index: ExprId,
    },
    /// `p->m` is `(*p).m`. A member of an anonymous member takes two nodes.
    Member {
        base: ExprId,
        member: MemberId,
        is_lvalue: bool,
    },
    /// `__real__` or `__imag__` of a complex operand.
    Part {
        base: ExprId,
        is_imaginary: bool,
    },
    /// An element of a vector. `index` is a `ptrdiff_t`.
    Lane {
        base: ExprId,
        index: ExprId,
    },
    /// One with automatic storage. A static one is the `Name` of an unnamed variable.
    CompoundLiteral {
        decl: DeclId,
        initializer: InitializerId,
    },

    Cast {
        kind: CastKind,
        operand: ExprId,
        is_explicit: bool,
    },
    AddressOf(ExprId),
    LabelAddress(LabelId),
    Unary(UnaryOp, ExprId),
    /// The operands have one type, apart from the count of a shift and a real operand beside a complex one.
    /// `is_parenthesized` matters only to warnings.
    Binary {
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        is_parenthesized: bool,
    },
    Compare(CompareOp, ExprId, ExprId),
    /// `index` is a `ptrdiff_t`, and counts elements.
    PointerOffset {
        pointer: ExprId,
        index: ExprId,
        is_subtraction: bool,
    },
    PointerDifference(ExprId, ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    Comma(ExprId, ExprId),
    Conditional {
        condition: ExprId,
        if_true: ExprId,
        if_false: ExprId,
    },
    Assign {
        target: ExprId,
        value: ExprId,
        is_parenthesized: bool,
    },
    /// A compound assignment, increment or decrement. `result` computes what to store from `OldValue` and `Bound`,
    /// which stands for `operand`.
    Update {
        target: ExprId,
        operand: ExprId,
        result: ExprId,
        is_postfix: bool,
    },
    /// Evaluates `value` once, and then `body`, in which `Bound` stands for it. `a ?: b` needs this.
    Let {
        value: ExprId,
        body: ExprId,
    },
    OldValue,
    Bound,
    Call {
        callee: ExprId,
        arguments: IdRange<ArgumentId>,
    },
    Builtin {
        builtin: Builtin,
        arguments: IdRange<ArgumentId>,
    },
    /// A complex number from its two parts.
    Complex(ExprId, ExprId),
    /// The size of a variable-length array. Other sizes are constants.
    SizeOf(Ty),
    /// A GNU statement expression: a block that, unless the type is `void`, ends with a `Yield`.
    Statements(StmtId),
}

impl ExprKind {
    /// Whether the node designates an object or a function, and is not a value. Not all of these are lvalues: `f().x`.
    #[inline]
    pub fn is_designator(&self) -> bool {
        use ExprKind::*;
        matches!(
            self,
            Name(_)
                | String(_)
                | Deref(_)
                | Subscript { .. }
                | Member { .. }
                | Part { .. }
                | Lane { .. }
                | CompoundLiteral { .. }
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CastKind {
    /// From an object to the value in it.
    Load,
    /// From an array to a pointer to its first element, or from a function to a pointer to it.
    Decay,
    /// Between arithmetic and pointer types.
    Scalar,
    /// Between types that are represented alike.
    Retype,
    /// The same bytes as another type, to or from a vector.
    Reinterpret,
    /// A vector with the operand in every lane.
    Splat,
    /// A union whose member of the operand's type holds the operand.
    ToUnion,
    ToVoid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    /// Of a complex number, the conjugate.
    Complement,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CompareOp {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl UnaryOp {
    pub fn spelling(self) -> &'static str {
        ["-", "~", "!"][self as usize]
    }
}

impl BinaryOp {
    pub fn spelling(self) -> &'static str {
        ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"][self as usize]
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
    }

    pub fn needs_integers(self) -> bool {
        !matches!(
            self,
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide
        )
    }

    /// The IR's operation for operands of the given class.
    #[inline]
    pub fn ir_op(self, class: NumberClass) -> quad_ir::BinaryOp {
        use quad_ir::BinaryOp::*;
        let by_class = match self {
            BinaryOp::Add => [Add, Add, FAdd],
            BinaryOp::Subtract => [Sub, Sub, FSub],
            BinaryOp::Multiply => [Mul, Mul, FMul],
            BinaryOp::Divide => [SDiv, UDiv, FDiv],
            BinaryOp::Remainder => [SRem, URem, URem],
            BinaryOp::ShiftLeft => [Shl; 3],
            BinaryOp::ShiftRight => [AShr, LShr, LShr],
            BinaryOp::BitAnd => [And; 3],
            BinaryOp::BitOr => [Or; 3],
            BinaryOp::BitXor => [Xor; 3],
        };
        by_class[class as usize]
    }
}

impl CompareOp {
    pub fn spelling(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }

    /// The operator that means the same with its operands exchanged.
    pub fn swapped(self) -> CompareOp {
        use CompareOp::*;
        [Equal, NotEqual, Greater, GreaterEqual, Less, LessEqual][self as usize]
    }

    /// The operator that holds of two integers when this one does not.
    pub fn negated(self) -> CompareOp {
        use CompareOp::*;
        [NotEqual, Equal, GreaterEqual, Greater, LessEqual, Less][self as usize]
    }

    /// The answer, if it is the same for all numbers from two ranges. Each is given by its lowest and highest number.
    pub fn holds_between(self, left: (i128, i128), right: (i128, i128)) -> Option<bool> {
        use CompareOp::*;
        match self {
            Less if left.1 < right.0 => Some(true),
            Less if left.0 >= right.1 => Some(false),
            Equal if left.1 < right.0 || right.1 < left.0 => Some(false),
            Equal if left == right && left.0 == left.1 => Some(true),
            Less | Equal => None,
            Greater => Less.holds_between(right, left),
            NotEqual | LessEqual | GreaterEqual => {
                Some(!self.negated().holds_between(left, right)?)
            }
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, CompareOp::Equal | CompareOp::NotEqual)
    }

    #[inline]
    pub fn ir_op(self, class: NumberClass) -> quad_ir::Comparison {
        use quad_ir::Comparison::*;
        let by_class = match self {
            CompareOp::Equal => [Equal, Equal, FEqual],
            CompareOp::NotEqual => [NotEqual, NotEqual, FNotEqual],
            CompareOp::Less => [SLess, ULess, FLess],
            CompareOp::LessEqual => [SLessEqual, ULessEqual, FLessEqual],
            CompareOp::Greater => [SGreater, UGreater, FGreater],
            CompareOp::GreaterEqual => [SGreaterEqual, UGreaterEqual, FGreaterEqual],
        };
        by_class[class as usize]
    }
}

/// What chooses among the machine's versions of an operator. Pointers are unsigned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NumberClass {
    Signed,
    Unsigned,
    Float,
}

#[derive(Debug, Clone, Copy)]
pub struct Stmt {
    pub kind: StmtKind,
    pub loc: Loc,
}

#[derive(Debug, Clone, Copy)]
pub enum StmtKind {
    Null,
    Expr(ExprId),
    /// `end` is where the closing brace is.
    Block {
        items: IdRange<ItemId>,
        end: Loc,
    },
    /// A variable in a block. `cleanup` is the call to make when its scope is left.
    Declare {
        decl: DeclId,
        initializer: Option<InitializerId>,
        cleanup: Option<ExprId>,
    },
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
    },
    While {
        condition: ExprId,
        body: StmtId,
    },
    DoWhile {
        body: StmtId,
        condition: ExprId,
    },
    /// The first clause comes before it, in a block around both.
    For {
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    Switch {
        value: ExprId,
        body: StmtId,
        switch: SwitchId,
    },
    /// It stands beside the statement that it labels, as an item of a block.
    Label(LabelId),
    Goto(LabelId),
    IndirectGoto(ExprId),
    Break,
    Continue,
    Return(Option<ExprId>),
    Asm(AsmId),
    /// Gives a statement expression its value.
    Yield(ExprId),
}

#[derive(Debug, Clone, Default)]
pub struct Switch {
    /// Disjoint, and sorted as values of the controlling type.
    pub cases: Vec<Case>,
    pub default: Option<LabelId>,
}

#[derive(Debug, Clone, Copy)]
pub struct Case {
    pub low: i128,
    pub high: i128,
    pub label: LabelId,
}

/// Braces and designators reduced to a list of stores, sorted by offset. The rest is zero.
///
/// Only a string or a static compound literal overlaps the stores after it, which override its parts.
#[derive(Debug, Clone, Default)]
pub struct Initializer {
    pub stores: Vec<Store>,
    /// A range of designators has given one expression to several stores. It is evaluated once.
    pub repeats_values: bool,
    /// Where the last element of a flexible array member ends, even if no store reaches so far.
    pub flexible_end: u64,
}

impl Initializer {
    pub fn values(&self) -> impl Iterator<Item = ExprId> {
        self.stores.iter().filter_map(|store| store.value)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Store {
    pub offset: u64,
    /// An array type if the value is a compound literal, or a string, which may be shorter or longer.
    pub ty: Ty,
    pub bit_field: Option<BitField>,
    pub is_big_endian: bool,
    /// Missing where a subobject is cleared because it is initialised anew.
    pub value: Option<ExprId>,
}

#[derive(Debug, Clone, Default)]
pub struct Asm {
    pub template: String,
    /// There are no operands, so a percent sign is only a percent sign.
    pub is_basic: bool,
    pub is_volatile: bool,
    /// Each is an lvalue.
    pub outputs: Vec<AsmOperand>,
    /// One that designates an object is not loaded, since the constraint may want its address.
    pub inputs: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    pub labels: Vec<LabelId>,
}

#[derive(Debug, Clone)]
pub struct AsmOperand {
    pub name: Option<Symbol>,
    pub constraint: String,
    pub expr: ExprId,
}

/// A function's definition.
#[derive(Debug, Clone)]
pub struct FunctionBody {
    pub decl: DeclId,
    /// The function's type. Its parameters are as they arrive, which in an old-style definition is promoted.
    pub ty: Ty,
    pub params: Vec<DeclId>,
    /// A block.
    pub body: StmtId,
    /// Holds every parameter and local.
    pub decls: IdRange<DeclId>,
    pub labels: IdRange<LabelId>,
    /// The variables of this function that nested functions use.
    pub captured: Vec<DeclId>,
    pub nested: Vec<FunctionBody>,
    /// If it is an OpenMP region, what its one parameter points to.
    pub closure: Vec<Capture>,
    /// It has something that makes sense only in its caller: `__builtin_va_arg_pack`, `alloca`, an immediate operand.
    pub depends_on_caller: bool,
    /// It has something that exists only once: a label whose address is taken, a nested function, `va_start`.
    pub is_unique: bool,
    pub(crate) mark: Mark,
}

/// A variable that an OpenMP region takes from outside.
#[derive(Debug, Clone, Copy)]
pub struct Capture {
    pub variable: DeclId,
    pub offset: u64,
    pub passing: Passing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Address,
    Copy,
    /// It is shared, and its own function waits for the region. There is room for an address, or a copy that is no larger.
    Either,
}
