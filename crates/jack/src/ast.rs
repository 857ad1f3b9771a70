//! The syntax tree of one class. Expressions live in an arena, and refer to each other by id.

use std::borrow::Cow;

use quad_base::{IdVec, Interner, Span, Symbol, define_id};

use crate::token::{Keyword, Punct};

define_id! {
    pub struct ExprId;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Int,
    Char,
    Boolean,
    Void,
    Class(Symbol),
}

#[derive(Debug, Clone)]
pub struct Class {
    pub name: Name,
    /// Statics and fields.
    pub variables: Vec<Declaration>,
    pub subroutines: Vec<Subroutine>,
    pub expressions: IdVec<ExprId, Expr>,
    /// Whether a syntax error has cost it a declaration.
    pub is_damaged: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VariableKind {
    Static,
    Field,
    Argument,
    Local,
}

#[derive(Debug, Clone, Copy)]
pub struct Declaration {
    pub kind: VariableKind,
    pub ty: Type,
    pub name: Name,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SubroutineKind {
    Constructor,
    Function,
    Method,
}

#[derive(Debug, Clone)]
pub struct Subroutine {
    pub kind: SubroutineKind,
    pub result: Type,
    pub name: Name,
    pub parameters: Vec<Declaration>,
    pub locals: Vec<Declaration>,
    pub body: Block,
    /// The closing brace.
    pub end: Span,
    /// Whether a syntax error has cost it part of its body.
    pub is_damaged: bool,
}

pub type Block = Vec<Statement>;

#[derive(Debug, Clone)]
pub struct Statement {
    pub kind: StatementKind,
    /// Its first word.
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum StatementKind {
    /// The target is a variable or an element.
    Let {
        target: ExprId,
        value: ExprId,
    },
    /// There is one arm, and another for each `else if`.
    If {
        arms: Vec<Arm>,
        otherwise: Option<Block>,
    },
    While {
        condition: ExprId,
        body: Block,
    },
    /// `start` and `step` hold at most one statement each.
    For {
        start: Block,
        condition: Option<ExprId>,
        step: Block,
        body: Block,
    },
    Do(ExprId),
    Return(Option<ExprId>),
    Break,
    Continue,
}

#[derive(Debug, Clone)]
pub struct Arm {
    /// The word `if`.
    pub span: Span,
    pub condition: ExprId,
    pub body: Block,
}

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    /// The token that stands for it: its operator, name or literal.
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum ExprKind {
    Integer(u16),
    String(Symbol),
    Boolean(bool),
    Null,
    This,
    Variable(Symbol),
    Element {
        array: ExprId,
        index: ExprId,
    },
    /// A receiver that looks like a variable may turn out to name a class.
    Call {
        receiver: Option<ExprId>,
        name: Symbol,
        arguments: Vec<ExprId>,
    },
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Multiply,
    Divide,
    Add,
    Subtract,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
}

/// With C's precedence, which counts only under `--precedence`.
const OPERATORS: [(BinaryOp, Punct, u8); 12] = [
    (BinaryOp::Multiply, Punct::Star, 6),
    (BinaryOp::Divide, Punct::Slash, 6),
    (BinaryOp::Add, Punct::Plus, 5),
    (BinaryOp::Subtract, Punct::Minus, 5),
    (BinaryOp::Less, Punct::Less, 4),
    (BinaryOp::Greater, Punct::Greater, 4),
    (BinaryOp::LessEqual, Punct::LessEqual, 4),
    (BinaryOp::GreaterEqual, Punct::GreaterEqual, 4),
    (BinaryOp::Equal, Punct::Equal, 3),
    (BinaryOp::NotEqual, Punct::NotEqual, 3),
    (BinaryOp::And, Punct::Ampersand, 2),
    (BinaryOp::Or, Punct::Bar, 1),
];

impl BinaryOp {
    pub fn of(punct: Punct) -> Option<BinaryOp> {
        OPERATORS.iter().find(|row| row.1 == punct).map(|row| row.0)
    }

    pub fn text(self) -> &'static str {
        OPERATORS[self as usize].1.name()
    }

    pub fn precedence(self) -> u8 {
        OPERATORS[self as usize].2
    }

    pub fn is_comparison(self) -> bool {
        (BinaryOp::Equal.precedence()..=BinaryOp::Less.precedence()).contains(&self.precedence())
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, BinaryOp::And | BinaryOp::Or)
    }
}

impl Type {
    pub fn text(self, names: &Interner) -> Cow<'_, str> {
        let keyword = match self {
            Type::Int => Keyword::Int,
            Type::Char => Keyword::Char,
            Type::Boolean => Keyword::Boolean,
            Type::Void => Keyword::Void,
            Type::Class(name) => return names.text(name),
        };
        keyword.name().into()
    }
}

impl VariableKind {
    pub fn text(self) -> &'static str {
        ["static", "field", "argument", "local"][self as usize]
    }
}

impl SubroutineKind {
    pub fn text(self) -> &'static str {
        ["constructor", "function", "method"][self as usize]
    }
}
