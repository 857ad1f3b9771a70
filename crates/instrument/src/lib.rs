//! Turns IR into IR that checks itself.
//!
//! Each value gets a *companion* beside it: a pointer the identity of its object, and a number the mask of its undefined
//! bits. Each operation that can go wrong gets a *guard* before it: a cheap test, and a call into the runtime if that fails.
//!
//! ```text
//! %x = load.i32 %p          guard (%p + 3 + 2 * %id - entry.biased >= entry.limit)    the object has those bytes
//!                           %x = load.i32 %p
//!                           %mask = load.i32 shadow(%p)
//! branch %x, ...            guard (%mask != 0)                                        the condition is defined
//!                           branch %x, ...
//! ```
//!
//! This happens before any optimisation that could rely on the program being right, so every level finds the same faults.
//! The optimiser then treats the checks as it does other code. [`quad_runtime::interface`] describes the representation.
//!
//! This crate is internal to Quad and has no stable interface.

mod body;
mod callees;
pub mod coverage;
mod guards;
mod inline;
mod prepare;
mod registration;
mod rewrite;
mod survey;
mod tables;

use quad_base::Session;
use quad_fault::{Check, Checks};
use quad_ir::Program;

use crate::callees::Callees;
pub use crate::guards::expand_guards;
use crate::registration::Registration;
use crate::tables::Tables;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub target: quad_target::Target,
    pub checks: Checks,
    /// The checks after whose reports the program goes on.
    pub recovers: Checks,
    /// The checks that stop the program with a trap, and so need no runtime.
    pub traps: Checks,
    /// Functions that are declared `inline` are inlined first, if they are small; and so are other small ones.
    pub inlines_declared: bool,
    pub inlines_others: bool,
    /// Each call that is not inlined has a frame, which holds its arguments for reports.
    pub keeps_arguments: bool,
    /// Each variable that a debugger knows stays up to date in memory.
    pub mirrors_variables: bool,
    pub counts_steps: bool,
    /// The code may be part of a shared library.
    pub is_position_independent: bool,
    /// No function is taken to be the C library's for its name alone.
    pub ignores_builtins: bool,
    /// The compiler's working folder, from which reports find the source.
    pub folder: String,
}

impl Options {
    fn tracks_identities(&self) -> bool {
        self.checks.has_any(Checks::OF_IDENTITY)
    }

    fn tracks_definedness(&self) -> bool {
        self.checks.has(Check::Uninitialized)
    }

    /// Whether a function must find out if its caller is checked.
    fn stamps_calls(&self) -> bool {
        let of_calls = Checks::of(&[
            Check::Uninitialized,
            Check::BadCall,
            Check::MissingReturn,
            Check::BadFormat,
        ]);
        self.checks.has_any(Checks::OF_IDENTITY | of_calls)
    }

    pub fn needs_runtime(&self) -> bool {
        !(self.checks - self.traps).is_empty() || self.counts_steps
    }
}

/// The result has guards, which [`expand_guards`] must turn into branches before code is made.
pub fn instrument(program: &mut Program, options: &Options, session: &Session) {
    let module = &mut program.module;
    // IR text may have come from a checked build.
    let is_runtime = |global: &quad_ir::Global| global.name == quad_runtime::interface::PERFORM;
    if module.globals.as_slice().iter().any(is_runtime) {
        return;
    }
    let mut tables = Tables::new(module, options, session);
    let functions = std::mem::take(&mut program.functions);
    let (functions, resolvers) = callees::set_resolvers_aside(functions, module);
    let mut bodies: Vec<_> = functions
        .into_iter()
        .map(|function| prepare::prepare(function, module, options, &mut tables))
        .collect();
    inline::inline_calls(&mut bodies, module, options, &mut tables);
    let callees = Callees::new(&mut bodies, &resolvers, module, options, session);

    let mut registration = Registration::new(module, options);
    for body in bodies {
        let shared = rewrite::Shared {
            module,
            options,
            callees: &callees,
            tables: &mut tables,
            registration: &mut registration,
        };
        program.functions.push(rewrite::rewrite(body, shared));
    }
    program.functions.extend(resolvers);
    registration.finish(program, tables, &callees, options);
}
