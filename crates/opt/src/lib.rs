//! The optimiser: IR to better IR. `passes/mod.rs` has the table that orders the passes.
//!
//! It knows no syntax and no instruction set, and its result does not depend on the number of threads.
//! This crate is internal to Quad and has no stable interface.

mod passes;
mod references;
mod schedule;
mod support;
mod unit;

use std::rc::Rc;

use quad_ir::Function;
use quad_ir::analysis::{Analyses, AnalysisCache};
use quad_target::Target;

use crate::passes::inline::Bodies;
pub use crate::passes::{ORDER, PASSES, Pass};
pub use crate::schedule::{Failure, optimize, run_passes};
use crate::unit::Unit;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub target: Target,
    pub goal: Goal,
    /// Another definition may take the place of an exported one at run time, as under `-fPIC`.
    pub is_interposable: bool,
    /// Only what checked code needs at `-O0` is done: values leave their slots, and checks that cannot fail go.
    pub only_tidies: bool,
    /// Only `always_inline` is obeyed.
    pub avoids_inlining: bool,
    /// Recursion stays recursion.
    pub avoids_tail_calls: bool,
    /// No function is taken to be the C library's for its name; or these are not.
    pub ignores_builtins: bool,
    pub disabled_builtins: Vec<String>,
    pub disabled_passes: Vec<&'static str>,
    /// How many of the unit's functions are optimised, if not all.
    pub function_limit: Option<usize>,
    /// The verifier runs after each pass, as it always does in a debug build.
    pub verifies: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Goal {
    #[default]
    Speed,
    Size,
}

/// Stands around each run of a pass, to time it or to see what it changes. It must call the last argument once.
pub type Observer<'a> = &'a (dyn Fn(Pass, &mut Function, &mut dyn FnMut(&mut Function)) + Sync);

/// What a pass can see beyond its function.
pub(crate) struct Context<'a> {
    unit: &'a Unit<'a>,
    /// Present while functions are being finished from the bottom up.
    bodies: Option<&'a Bodies>,
    /// The function is left as it is, but for calls that must be inlined.
    is_frozen: bool,
    cache: AnalysisCache,
}

impl Context<'_> {
    /// The analyses of the function's graph as it is now. They are computed only if it has changed.
    fn analyses(&self, function: &Function) -> Rc<Analyses> {
        self.cache.get(function)
    }
}
