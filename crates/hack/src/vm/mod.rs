//! VM code: the stack machine that Jack compiles to.

mod code;
pub(crate) mod flow;
mod parse;
mod program;

pub use code::{BinaryOp, Command, Line, Module, Origin, Segment, UnaryOp};
pub use parse::parse;
pub(crate) use program::statics_fit;
pub use program::{Function, FunctionId, Program};
