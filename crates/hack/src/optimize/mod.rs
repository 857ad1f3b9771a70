//! `-O`: compiles a whole program for the Hack CPU, instead of translating it one command at a time.
//!
//! The stack machine is what makes plain Hack code large, so none of it survives. Commands become expression trees,
//! which are computed in D and A. Each function's variables get fixed addresses, shared between functions that are
//! never active together. Only a recursive call uses a stack.
//!
//! The stages, in order: [`lift`], [`simplify`] and [`inline`] in turns, [`calls`], [`strings`], [`select`],
//! [`peephole`], [`frames`], [`outline`].

mod calls;
mod code;
mod control;
mod expr;
mod frames;
mod inline;
mod ir;
mod lift;
mod liveness;
mod outline;
mod peephole;
mod select;
mod simplify;
mod strings;

use quad_base::Interner;

use self::calls::CallGraph;
use self::ir::Functions;
use self::simplify::Arithmetic;
use crate::asm::Assembly;
use crate::translate::Labels;
use crate::vm::{FunctionId, Origin, Program};

/// Each round inlines one more level of trivial functions.
const INLINING_ROUNDS: usize = 3;

/// `kept` are the functions that can be reached. Returns `None` if the program may depend on the standard use of
/// memory: if it is bare VM code, whose results are what it leaves on the stack, or does what Jack cannot.
pub fn optimize(names: &mut Interner, program: &Program, kept: &[FunctionId]) -> Option<Assembly> {
    let entry = program.entry(names)?;
    let is_jack = program.functions[entry].origin != Origin::Text
        || program.function_named(names, "Main.main").is_some();
    if !is_jack {
        return None;
    }
    let mut functions = lift::lift(program, kept)?;
    let arithmetic = Arithmetic::of(program, names);
    let simplify_all = |functions: &mut Functions| {
        for function in functions.as_mut_slice() {
            simplify::simplify(function, arithmetic);
        }
    };
    for _ in 0..INLINING_ROUNDS {
        simplify_all(&mut functions);
        inline::inline_trivial_functions(&mut functions);
    }
    calls::cut_after_endless_calls(&mut functions);
    simplify_all(&mut functions);
    calls::drop_unused_results(&mut functions);
    simplify_all(&mut functions);

    let graph = CallGraph::of(&functions, entry);
    if let Some(append) = program.function_named(names, "String.appendChar") {
        strings::gather_literals(&mut functions, &graph, append);
    }
    let mut labels = Labels::new(names, program);
    let mut routines = select::select(&functions, &graph, &mut labels);
    for routine in &mut routines {
        peephole::improve(routine);
    }
    let code = outline::share(frames::lay_out(routines, &graph)?, &mut labels);
    Some(code::write(program, &code, labels))
}
