//! The warnings. The interpreter calls them with what it knows.

pub mod bounds;
pub mod ending;
pub mod fallthrough;
pub mod library;
pub mod lifetime;
pub mod output;
pub mod strings;

use quad_base::{Diagnostic, Loc};
use quad_c_frontend::ast::ExprId;
use quad_c_frontend::unit::DeclId;

use crate::value::{ObjectId, Origin, Value};
use crate::walk::Walk;

/// What the warnings remember between events.
#[derive(Default)]
pub struct Pending {
    /// The latest expression whose value is dropped.
    pub discarded: Option<ExprId>,
    /// The first call of the function by itself.
    recursion: Option<Loc>,
    /// Some path leaves the function without such a call, and some path leaves it with one.
    can_finish: bool,
    ends_after_recursion: bool,
    /// Copies that leave no terminator, which a later store may still add.
    unterminated: Vec<Diagnostic>,
    /// The function has measured some string, and so may have checked that it fits.
    has_measured: bool,
    /// It has printed into some array, which bounds the string there in a way that is not followed.
    has_printed: bool,
    /// The latest value that was given to a variable with no name, such as the length of a variable array.
    pub length: Option<(DeclId, Value)>,
    /// A block from `malloc`, if no store, call or loop has come since that could have filled it.
    pub fresh_block: Option<ObjectId>,
    reported_leak: Option<Loc>,
}

/// Adds a note that shows where `object` comes from.
fn with_origin(walk: &Walk, finding: Diagnostic, object: ObjectId) -> Diagnostic {
    let object = &walk.tables.objects[object];
    match object.origin {
        Origin::Local(id) | Origin::Static(id) if !walk.name(id).is_empty() => {
            let name = walk.name(id);
            finding.with_note(
                object.loc.span(name.len()),
                format!("'{name}' is declared here"),
            )
        }
        Origin::Stack | Origin::Allocated(_) => {
            finding.with_note(object.loc, "it is allocated here")
        }
        _ => finding,
    }
}
