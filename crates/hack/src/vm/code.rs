//! VM commands, their meaning on constants, and their text.

use quad_base::{Interner, Span, Symbol};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Segment {
    Constant,
    Local,
    Argument,
    This,
    That,
    Pointer,
    Temp,
    Static,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    And,
    Or,
    Eq,
    Gt,
    Lt,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Push(Segment, u16),
    Pop(Segment, u16),
    Unary(UnaryOp),
    Binary(BinaryOp),
    Label(Symbol),
    Goto(Symbol),
    IfGoto(Symbol),
    Function { name: Symbol, locals: u16 },
    Call { name: Symbol, arguments: u16 },
    Return,
}

/// A command, and the Jack or VM text that it came from.
#[derive(Debug, Clone, Copy)]
pub struct Line {
    pub command: Command,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Read from a `.vm` file.
    Text,
    /// Compiled from the user's Jack.
    Jack,
    /// Compiled from Quad's OS, so what its functions do is known.
    Os,
}

/// The code of one file. It has statics of its own.
#[derive(Debug, Clone)]
pub struct Module {
    pub name: Symbol,
    pub origin: Origin,
    pub lines: Vec<Line>,
}

pub(super) const SEGMENTS: [(Segment, &str); 8] = [
    (Segment::Constant, "constant"),
    (Segment::Local, "local"),
    (Segment::Argument, "argument"),
    (Segment::This, "this"),
    (Segment::That, "that"),
    (Segment::Pointer, "pointer"),
    (Segment::Temp, "temp"),
    (Segment::Static, "static"),
];

/// The commands that take no operands.
pub(super) const BARE_COMMANDS: [(Command, &str); 10] = [
    (Command::Binary(BinaryOp::Add), "add"),
    (Command::Binary(BinaryOp::Sub), "sub"),
    (Command::Binary(BinaryOp::And), "and"),
    (Command::Binary(BinaryOp::Or), "or"),
    (Command::Binary(BinaryOp::Eq), "eq"),
    (Command::Binary(BinaryOp::Gt), "gt"),
    (Command::Binary(BinaryOp::Lt), "lt"),
    (Command::Unary(UnaryOp::Neg), "neg"),
    (Command::Unary(UnaryOp::Not), "not"),
    (Command::Return, "return"),
];

impl Segment {
    pub fn name(self) -> &'static str {
        SEGMENTS[self as usize].1
    }
}

impl UnaryOp {
    #[inline(always)]
    pub fn apply(self, value: i16) -> i16 {
        match self {
            UnaryOp::Neg => value.wrapping_neg(),
            UnaryOp::Not => !value,
        }
    }
}

impl BinaryOp {
    #[inline(always)]
    pub fn apply(self, left: i16, right: i16) -> i16 {
        match self {
            BinaryOp::Add => left.wrapping_add(right),
            BinaryOp::Sub => left.wrapping_sub(right),
            BinaryOp::And => left & right,
            BinaryOp::Or => left | right,
            BinaryOp::Eq => -i16::from(left == right),
            BinaryOp::Gt => -i16::from(left > right),
            BinaryOp::Lt => -i16::from(left < right),
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, BinaryOp::Eq | BinaryOp::Gt | BinaryOp::Lt)
    }
}

impl Command {
    pub fn text(self, names: &Interner) -> String {
        match self {
            Command::Push(segment, index) => format!("push {} {index}", segment.name()),
            Command::Pop(segment, index) => format!("pop {} {index}", segment.name()),
            Command::Label(label) => format!("label {}", names.text(label)),
            Command::Goto(label) => format!("goto {}", names.text(label)),
            Command::IfGoto(label) => format!("if-goto {}", names.text(label)),
            Command::Function { name, locals } => format!("function {} {locals}", names.text(name)),
            Command::Call { name, arguments } => format!("call {} {arguments}", names.text(name)),
            Command::Unary(_) | Command::Binary(_) | Command::Return => BARE_COMMANDS
                .iter()
                .filter(|row| row.0 == self)
                .map(|row| row.1)
                .collect(),
        }
    }

    pub fn callee(self) -> Option<Symbol> {
        if let Command::Call { name, .. } = self {
            Some(name)
        } else {
            None
        }
    }

    pub fn defined_function(self) -> Option<Symbol> {
        if let Command::Function { name, .. } = self {
            Some(name)
        } else {
            None
        }
    }
}

impl Module {
    /// The text of a `.vm` file.
    pub fn text(&self, names: &Interner) -> String {
        self.lines
            .iter()
            .map(|line| line.command.text(names) + "\n")
            .collect()
    }

    /// The lines of each function. Any commands before the first function come first.
    pub fn functions(&self) -> impl Iterator<Item = &[Line]> {
        self.lines
            .chunk_by(|_, next| next.command.defined_function().is_none())
    }
}
