//! Facts about a function's control flow.
//!
//! Each analysis has a `compute` that reuses its arrays, takes nearly linear time, and does not recurse.

mod cache;
mod dominators;
mod flow;
mod loops;

pub use cache::{Analyses, AnalysisCache};
pub use dominators::Dominators;
pub use flow::{ControlFlow, Predecessor};
pub use loops::{Loop, LoopId, Loops};
