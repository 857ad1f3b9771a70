//! Turns the typed AST of C into IR. This is the last crate that knows C.
//!
//! Every local gets a stack slot. A scalar is a value of the IR, and anything else is handled by its address.
//!
//! `schedule` decides which functions are lowered, `function` walks the tree of one, and `emit` and `builtin` write the
//! instructions for each operation. `globals` and `module` see to the symbols.
//!
//! This crate is internal to Quad and has no stable interface.

mod builtin;
mod debug;
mod emit;
mod function;
mod globals;
mod microsoft;
mod module;
mod processor;
mod schedule;
mod shape;
mod source_type;

use quad_c_frontend::{Parser, Unit};
use quad_c_preprocess::Preprocessor;
use quad_fault::Checks;
use quad_ir::{Function, Module};
use quad_target::Target;

use crate::schedule::Schedule;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub target: Target,
    pub purpose: Purpose,
    /// What `-fsanitize=` asks for. The IR then has the marks that the `instrument` crate needs.
    pub checks: Checks,
    pub is_instrumented: bool,
    /// `-ffp-contract=fast`
    pub may_fuse: bool,
    /// `-fassociative-math`, with the flags that it needs, and `-ffinite-math-only`.
    pub may_reorder: bool,
    pub has_only_finite_floats: bool,
    /// `-fwrapv`
    pub wraps: bool,
    /// `-ftrapv`
    pub traps_on_overflow: bool,
    /// `-fsignaling-nans`
    pub has_signaling_nans: bool,
    /// `-ftrivial-auto-var-init=`: what each byte of a local without an initialiser starts as.
    pub local_filler: Option<u8>,
    /// The stack is aligned only to a word, so arrays get no more alignment than their type has.
    pub has_loose_stack: bool,
    /// `-masm=intel`
    pub has_intel_asm: bool,
    /// `-fcommon`
    pub has_common_symbols: bool,
    /// `-fno-trapping-math`
    pub ignores_float_traps: bool,
    /// `-frounding-math`
    pub has_dynamic_rounding: bool,
    /// Some `-fstack-protector`, which needs to know what slots hold.
    pub protects_stack: bool,
    /// `-fstack-reuse=none`
    pub keeps_slots_apart: bool,
    /// `-fno-math-errno`
    pub omits_math_errno: bool,
    /// `-fcx-limited-range`: there are no infinities to rescue in complex arithmetic.
    pub has_limited_complex_range: bool,
    /// `-fPIC`: another library's symbol may take the place of one that is defined here.
    pub is_interposable: bool,
    /// `-fexceptions`: an exception that passes through a function runs its cleanups.
    pub has_exceptions: bool,
    /// `-finstrument-functions`
    pub instruments_functions: bool,
    /// Slots and globals get their source types.
    pub describes_types: bool,
    /// `-g`: the module describes the source's functions and variables.
    pub debugs: bool,
}

/// What will be done with the IR.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Purpose {
    /// It becomes machine code as it is, so temporaries share slots.
    #[default]
    Unoptimized,
    /// Bodies that serve only for inlining are included.
    Optimized,
    /// The VM checks it, and needs lifetimes, bounds, and library calls that stay calls.
    Checked,
}

pub struct Lowered {
    /// Incomplete if the session has errors.
    pub module: Module,
    pub unit: Unit,
    pub preprocessor: Preprocessor,
}

/// Reads the whole file, and gives each function to `consume` as soon as it is IR.
pub fn lower(mut parser: Parser, options: Options, consume: &mut dyn FnMut(Function)) -> Lowered {
    let mut schedule = Schedule::new(options, consume);
    while let Some(definition) = parser.next_definition() {
        let (unit, session) = parser.unit();
        if let Some(finished) = schedule.define(definition, unit, session) {
            parser.discard(finished);
        }
    }
    let (unit, session, preprocessor) = parser.finish();
    let module = schedule.finish(&unit, session);
    Lowered {
        module,
        unit,
        preprocessor,
    }
}
