//! Expressions without side effects. Their constructors do constant folding and algebraic simplification, so a tree is
//! never larger than it need be: `(x - 1) + 3` is built as `x + 2`, and `x + x` as a doubling.

use quad_base::{Symbol, define_id};

use crate::vm::{BinaryOp, UnaryOp};

define_id! {
    /// An argument, a local or a temporary. No pointer can reach one, and no call changes it.
    pub struct Slot;
}

/// Deeper trees are cut into statements, which bounds every recursion over one.
pub const DEEPEST: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variable {
    Slot(Slot),
    Static(Symbol, u16),
    /// A word of the `temp` segment that carries a value between functions.
    Temp(u16),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expr {
    Constant(i16),
    Variable(Variable),
    /// The word at an address.
    Memory(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Double(Box<Expr>),
    /// Never `Gt`, and never a constant subtracted. If the order does not matter, a constant is on the right.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
}

impl From<Slot> for Expr {
    fn from(slot: Slot) -> Expr {
        Expr::Variable(Variable::Slot(slot))
    }
}

impl Expr {
    pub fn memory(address: Expr) -> Expr {
        Expr::Memory(Box::new(address))
    }

    pub fn unary(op: UnaryOp, operand: Expr) -> Expr {
        match operand {
            Expr::Constant(value) => Expr::Constant(op.apply(value)),
            Expr::Unary(inner_op, inner) if inner_op == op => *inner,
            _ => Expr::Unary(op, Box::new(operand)),
        }
    }

    pub fn double(operand: Expr) -> Expr {
        match operand {
            Expr::Constant(value) => Expr::Constant(value.wrapping_add(value)),
            _ => Expr::Double(Box::new(operand)),
        }
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        use BinaryOp::{Add, And, Eq, Gt, Lt, Or, Sub};
        use Expr::Constant;
        match (op, left, right) {
            (_, Constant(left), Constant(right)) => Constant(op.apply(left, right)),
            (Gt, left, right) => Expr::binary(Lt, right, left),
            (Add | And | Or | Eq, left @ Constant(_), right) => Expr::binary(op, right, left),
            (Sub, left, Constant(value)) => Expr::binary(Add, left, Constant(value.wrapping_neg())),
            (Sub, Constant(0), right) => Expr::unary(UnaryOp::Neg, right),
            (Add | Or, left, Constant(0)) | (And, left, Constant(-1)) => left,
            (And, _, Constant(0)) | (Lt, _, Constant(i16::MIN)) | (Lt, Constant(i16::MAX), _) => {
                Constant(0)
            }
            (Or, _, Constant(-1)) => Constant(-1),
            (Add | And | Or, Expr::Binary(inner, left, first), second @ Constant(_))
                if inner == op && matches!(*first, Constant(_)) =>
            {
                Expr::binary(op, *left, Expr::binary(op, *first, second))
            }
            (Add, left, Expr::Unary(UnaryOp::Neg, right)) => Expr::binary(Sub, left, *right),
            (Add, left, right) if left == right => Expr::double(left),
            (Eq, left, Constant(0)) if left.is_boolean() => Expr::unary(UnaryOp::Not, left),
            (Eq, left, Constant(-1)) if left.is_boolean() => left,
            (_, left, right) => Expr::Binary(op, Box::new(left), Box::new(right)),
        }
    }

    /// Whether the value is always 0 or -1.
    pub fn is_boolean(&self) -> bool {
        match self {
            Expr::Constant(value) => matches!(value, 0 | -1),
            Expr::Unary(UnaryOp::Not, operand) => operand.is_boolean(),
            Expr::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                left.is_boolean() && right.is_boolean()
            }
            Expr::Binary(op, ..) => op.is_comparison(),
            _ => false,
        }
    }

    pub fn is_never_negative(&self) -> bool {
        match self {
            Expr::Constant(value) => *value >= 0,
            Expr::Binary(BinaryOp::And, left, right) => {
                left.is_never_negative() || right.is_never_negative()
            }
            _ => false,
        }
    }

    pub fn slot(&self) -> Option<Slot> {
        if let Expr::Variable(Variable::Slot(slot)) = *self {
            Some(slot)
        } else {
            None
        }
    }

    /// Whether it is as cheap to repeat as to keep.
    pub fn is_atom(&self) -> bool {
        matches!(self, Expr::Constant(_) | Expr::Variable(Variable::Slot(_)))
    }

    fn operands(&self) -> impl Iterator<Item = &Expr> {
        let (first, second) = match self {
            Expr::Constant(_) | Expr::Variable(_) => (None, None),
            Expr::Memory(operand) | Expr::Unary(_, operand) | Expr::Double(operand) => {
                (Some(&**operand), None)
            }
            Expr::Binary(_, left, right) => (Some(&**left), Some(&**right)),
        };
        first.into_iter().chain(second)
    }

    pub fn depth(&self) -> usize {
        1 + self.operands().map(Expr::depth).max().unwrap_or(0)
    }

    pub fn size(&self) -> usize {
        1 + self.operands().map(Expr::size).sum::<usize>()
    }

    /// Whether this or any part of it passes the `test`.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.operands().any(|operand| operand.any(test))
    }

    pub fn reads(&self, slot: Slot) -> bool {
        self.any(&|part| part.slot() == Some(slot))
    }

    /// Calls `visit` once for each read of a slot.
    pub fn each_slot(&self, visit: &mut impl FnMut(Slot)) {
        if let Some(slot) = self.slot() {
            visit(slot);
        }
        for operand in self.operands() {
            operand.each_slot(visit);
        }
    }

    /// The same expression, folded anew, with each slot for which there is a `replacement` replaced.
    pub fn substituted(&self, replacement: &impl Fn(Slot) -> Option<Expr>) -> Expr {
        let part = |part: &Expr| part.substituted(replacement);
        match self {
            Expr::Constant(_) | Expr::Variable(_) => self
                .slot()
                .and_then(replacement)
                .unwrap_or_else(|| self.clone()),
            Expr::Memory(address) => Expr::memory(part(address)),
            Expr::Unary(op, operand) => Expr::unary(*op, part(operand)),
            Expr::Double(operand) => Expr::double(part(operand)),
            Expr::Binary(op, left, right) => Expr::binary(*op, part(left), part(right)),
        }
    }
}
