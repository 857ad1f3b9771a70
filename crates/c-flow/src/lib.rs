//! The warnings that need a function's flow: what is unset, freed, out of scope or out of bounds at some point of it.
//!
//! This is abstract interpretation of the typed tree, before any optimisation, so the answers are the same at every `-O`
//! level. One walk runs the function on *facts* in the place of values: a variable is in a range, or points into an
//! object, or has a *flaw* such as being unset. A branch copies the facts and sharpens each copy by its condition, and
//! where paths meet their facts are joined. A loop forgets what it assigns, so no fixed point is needed, and the time is
//! linear in the function's size.
//!
//! ```c
//! int x;            // x: unset
//! if (c) x = 1;     // x: 1 on one path, unset on the other
//! return x;         // x: unset if c is false
//! ```
//!
//! A false warning is worse than a missed one. So a flaw on only some paths is kept only while nothing suggests that
//! such a path cannot run, or cannot reach the use; `state` and `condition` explain how.
//!
//! `statement`, `loops`, `condition` and `expression` are the interpreter, and `warn/` has the warnings that it calls.
//!
//! This crate is internal to Quad and has no stable interface.

mod condition;
mod expression;
mod loops;
mod state;
mod statement;
mod value;
mod variables;
mod walk;
mod warn;

use quad_base::Session;
use quad_c_frontend::Finished;
use quad_c_frontend::attribute::Attribute;

use crate::walk::Walk;

/// Reports what is wrong in the flow of one function.
pub fn check(function: Finished, session: &mut Session) {
    if !session.warnings.is_thorough() && !is_suspect(&function, session) {
        return;
    }
    let mut walk = Walk::new(&function, session);
    statement::function(&mut walk);
    for finding in walk.findings {
        session.report(finding);
    }
}

/// The default warnings must cost next to nothing. So the walk is made only if some call or result is wrong on its face,
/// or the function promises not to return.
fn is_suspect(function: &Finished, session: &Session) -> bool {
    let unit = function.unit;
    let attributes = &unit.decls[function.definition.decl].attributes;
    if attributes.has(Attribute::NoReturn) {
        return true;
    }
    let mut walk = None;
    for &expr in function.suspects {
        let call = unit.call(expr);
        if call.is_some_and(|call| {
            warn::library::contract(call.library_name(unit, &session.names)).is_none()
                && call.warning_text(unit).is_none()
        }) {
            continue;
        }
        let walk = walk.get_or_insert_with(|| Walk::new(function, session));
        let value = expression::evaluate(walk, expr);
        if call.is_none() {
            warn::lifetime::returned(walk, expr, value);
        }
    }
    walk.is_some_and(|walk| !walk.findings.is_empty())
}
