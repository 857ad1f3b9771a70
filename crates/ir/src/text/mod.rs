//! The IR as text, which parses back. `docs/ir.md` describes it.
//!
//! ```text
//! quad-ir 1
//!
//! function @twice(i32 %0) -> i32 {
//! b0:
//!     %1: i32 = mul %0, 2
//!     return %1
//! }
//! ```

mod cursor;
mod form;
mod parse;
mod parse_body;
mod print;
mod print_body;
mod properties;
mod quadruples;

pub use parse::parse;
pub use print::{Line, head_lines, print, print_function};
pub use print_body::{function_lines, passing};
pub use quadruples::{Quadruple, quadruples};

/// The first line of every file. The number changes only if old files would be misread.
const VERSION_LINE: &str = "quad-ir 1";

/// What comes before the types of a result of two, three or four scalars.
const TUPLE_WORDS: [&str; 3] = ["pair", "triple", "quadruple"];
