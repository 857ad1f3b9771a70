//! The optimiser: IR to better IR. `passes/mod.rs` has the table that orders the passes.
//!
//! It knows no syntax and no instruction set, and its result does not depend on the number of threads.
//! This crate is internal to Quad and has no stable interface.

mod passes;
mod references;
mod schedule;
mod support;
mod unit;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Mutex;

use quad_base::Loc;
use quad_ir::analysis::{Analyses, AnalysisCache};
use quad_ir::{BlockId, Function};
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
    /// No pass brings in a vector, as a kernel asks: the vector registers hold the values of the user's program.
    pub avoids_vectors: bool,
    /// Recursion stays recursion.
    pub avoids_tail_calls: bool,
    /// No function is taken to be the C library's for its name; or these are not.
    pub ignores_builtins: bool,
    pub disabled_builtins: Vec<String>,
    pub disabled_passes: Vec<&'static str>,
    /// As at `-O1`: what makes code larger is done only if a flag asks for it.
    pub is_modest: bool,
    /// As at `-Og`: a debugger can see every variable.
    pub keeps_variables: bool,
    /// What the flags say of vectors in loops and in straight-line code, and of loops that are `memset` or `memcpy`.
    pub loop_vectors: Option<bool>,
    pub straight_vectors: Option<bool>,
    pub library_calls: Option<bool>,
    /// The most bytes of a vector that the vectorisers may use.
    pub widest_vector: Option<u32>,
    pub ignores_vector_costs: bool,
    pub unrolls_loops: bool,
    /// Which [`Remark`]s are wanted.
    pub remarks_on_successes: bool,
    pub remarks_on_misses: bool,
    /// How many of the unit's functions are optimised, if not all.
    pub function_limit: Option<usize>,
    /// The verifier runs after each pass, as it always does in a debug build.
    pub verifies: bool,
}

impl Options {
    fn is_ambitious(&self) -> bool {
        self.goal == Goal::Speed && !self.is_modest
    }

    fn vectorizes_loops(&self) -> bool {
        self.loop_vectors.unwrap_or(self.is_ambitious())
    }

    fn vectorizes_straight_code(&self) -> bool {
        self.straight_vectors.unwrap_or(self.is_ambitious())
    }

    fn makes_library_calls(&self) -> bool {
        self.library_calls.unwrap_or(self.is_ambitious())
    }
}

/// What was done with a loop or some stores, or why it was not.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub loc: Loc,
    pub is_success: bool,
    pub text: String,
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
    remarks: &'a Mutex<Vec<Remark>>,
    /// The headers of the loops that have a faster version in front of them, and so only ever do a few turns.
    remainders: RefCell<Vec<BlockId>>,
}

impl Context<'_> {
    /// The analyses of the function's graph as it is now. They are computed only if it has changed.
    fn analyses(&self, function: &Function) -> Rc<Analyses> {
        self.cache.get(function)
    }

    fn remark(&self, loc: Loc, is_success: bool, text: impl FnOnce() -> String) {
        let options = self.unit.options;
        let is_wanted = if is_success {
            options.remarks_on_successes
        } else {
            options.remarks_on_misses
        };
        if is_wanted {
            let remark = Remark {
                loc,
                is_success,
                text: text(),
            };
            self.remarks
                .lock()
                .expect("no pass panics while it holds the list")
                .push(remark);
        }
    }
}
