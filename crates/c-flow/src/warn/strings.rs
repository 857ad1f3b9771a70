//! Follows the lengths of strings, for `-Wstringop-overflow`, `-Wstringop-truncation` and `-Wstring-compare`.
//!
//! The length of the string in a local array is known from its initialiser or from a copy, until its address goes to
//! anything but the functions here.

use quad_base::{Diagnostic, Warning, counted};
use quad_c_frontend::ast::{ExprId, ExprKind};
use quad_c_frontend::query::Call;
use quad_c_frontend::unit::DeclId;
use smallvec::SmallVec;

use super::library::Arguments;
use super::{bounds, lifetime};
use crate::state::{EVERYWHERE, Fact};
use crate::value::{Origin, Value};
use crate::walk::Walk;

/// What was known of an argument that is a local array, before the call.
#[derive(Clone, Copy, Default)]
pub struct Text {
    variable: Option<(DeclId, usize)>,
    fact: Fact,
}

impl Text {
    /// Whether no other pointer to the array can exist.
    fn is_private(self) -> bool {
        self.fact.value.is_some() || self.fact.flaw.is_some() && self.fact.stretch == EVERYWHERE
    }

    /// `char word[3] = "yes"`
    fn is_unterminated(self, walk: &Walk) -> bool {
        let Some((id, _)) = self.variable else {
            return false;
        };
        let size = walk.unit.types.size(walk.unit.decls[id].ty);
        walk.tables.value(self.fact).exact() == Some(size.into())
    }
}

pub fn before_call(walk: &Walk, call: Call) -> SmallVec<[Text; 4]> {
    let unit = walk.unit;
    let text = |&argument: &ExprId| {
        let id = unit.named(unit.ast.decayed(unit.uncast(argument))?)?;
        let slot = walk.slot(id, argument)?;
        Some(Text {
            variable: Some((id, slot)),
            fact: walk.state.fact(slot),
        })
    };
    call.arguments
        .iter()
        .map(|argument| text(argument).unwrap_or_default())
        .collect()
}

/// The length of the string that is the argument `index`.
pub fn length(walk: &Walk, arguments: &Arguments, index: usize) -> Option<i128> {
    if let Value::Address(object, Some(offset)) = arguments.value(index)
        && let Origin::Literal(text) = walk.tables.objects[object].origin
    {
        let rest = walk.unit.strings[text].get(usize::try_from(offset).ok()?..)?;
        return rest
            .iter()
            .position(|&byte| byte == 0)
            .map(|length| length as i128);
    }
    let text = *arguments.texts.get(index)?;
    if text.is_unterminated(walk) {
        return None;
    }
    walk.tables.value(text.fact).exact()
}

/// The bytes that a string at the argument `index` can have. It may not run on from one member into the next.
pub fn room(walk: &Walk, arguments: &Arguments, index: usize) -> Option<i128> {
    let unit = walk.unit;
    if let Some(array) = unit
        .ast
        .decayed(unit.uncast(*arguments.call.arguments.get(index)?))
        && let Some((element, _)) = unit.fixed_array(walk.node(array).ty)
        && let Some(length) = bounds::declared_length(walk, array).filter(|&length| length > 0)
    {
        return Some(i128::from(length) * i128::from(unit.types.size(element)));
    }
    bounds::room(walk, arguments.value(index))
}

/// The call has left the argument `index` with a string of this length.
fn set_length(walk: &mut Walk, arguments: &Arguments, index: usize, length: Option<i128>) {
    if let (Some(text), Some(length)) = (arguments.texts.get(index), length)
        && let Some((_, slot)) = text.variable
        && text.is_private()
    {
        walk.learn(slot, Value::exactly(length));
    }
}

/// The first argument is read up to its terminator.
pub fn read(walk: &mut Walk, arguments: &Arguments) -> Option<()> {
    let text = *arguments.texts.first()?;
    let (id, slot) = text.variable?;
    if text.is_unterminated(walk) {
        let problem = "reads past the end of an array that has no room for a terminator".to_owned();
        arguments.report(walk, Warning::StringopOverread, 0, problem);
    } else if text.is_private() {
        walk.state.set(slot, text.fact);
        lifetime::read(walk, id, slot, arguments.call.arguments[0]);
    }
    Some(())
}

pub fn measure(walk: &mut Walk, arguments: &Arguments) -> Value {
    walk.pending.has_measured = true;
    if let Some(length) = length(walk, arguments, 0) {
        return Value::exactly(length);
    }
    let mut value = arguments.value(0);
    if value == Value::Unknown
        && let Some((_, slot)) = arguments
            .call
            .arguments
            .first()
            .and_then(|&string| walk.read_variable(walk.unit.uncast(string)))
    {
        value = walk.new_object(Origin::Unknown, Value::Unknown, arguments.loc(walk));
        walk.learn(slot, value);
    }
    match value {
        Value::Address(object, Some(0)) => Value::Length(object, 0),
        _ => Value::Unknown,
    }
}

/// Whether `size` is just the length of the string that is the argument `index`.
fn is_length_of(walk: &Walk, size: Value, arguments: &Arguments, index: usize) -> bool {
    // A later argument may have measured it, so a variable is asked again.
    let variable = arguments
        .call
        .arguments
        .get(index)
        .and_then(|&string| walk.read_variable(walk.unit.uncast(string)));
    let string = variable.map_or(arguments.value(index), |(_, slot)| walk.value_in(slot));
    matches!((size, string), (Value::Length(one, 0), Value::Address(other, Some(0))) if one == other)
}

/// `strcpy` and `strcat`
pub fn copy(walk: &mut Walk, arguments: &Arguments, appends: bool) -> Option<()> {
    let kept = if appends {
        length(walk, arguments, 0)
    } else {
        Some(0)
    };
    let added = length(walk, arguments, 1);
    if appends && let Some((_, slot)) = arguments.texts.first()?.variable {
        walk.state.set(slot, Fact::default());
    }
    // Only a dropped result leaves no pointer to the array behind.
    if walk.pending.discarded == Some(arguments.call.expr) {
        set_length(
            walk,
            arguments,
            0,
            kept.zip(added).map(|(kept, added)| kept + added),
        );
    }
    set_length(walk, arguments, 1, added);
    if let Value::Address(object, Some(0)) = arguments.value(0)
        && is_length_of(walk, walk.tables.objects[object].size, arguments, 1)
    {
        let problem =
            "writes a terminator too, but the block has only the string's length".to_owned();
        arguments.report(walk, Warning::StringopOverflow, 0, problem);
    }
    let needed = kept.unwrap_or(0) + added? + 1;
    let room = room(walk, arguments, 0)?;
    if needed > room {
        let problem = format!(
            "needs {} with the terminator, but the destination has {room}",
            counted(needed as usize, "byte")
        );
        arguments.report(walk, Warning::StringopOverflow, 0, problem);
    }
    Some(())
}

/// `strncpy(name, text, sizeof name)`
pub fn copy_at_most(walk: &mut Walk, arguments: &Arguments) -> Option<()> {
    let unit = walk.unit;
    let bound = arguments.value(2);
    let is_whole = bound.exact().is_some() && bound.exact() == room(walk, arguments, 0);
    let may_be_cut = match length(walk, arguments, 1) {
        Some(length) => bound
            .exact()
            .is_some_and(|bound| (1..=length).contains(&bound)),
        None => {
            is_length_of(walk, bound, arguments, 1)
                || is_whole
                    && room(walk, arguments, 1).is_none_or(|source| Some(source) > bound.exact())
                    && !walk.pending.has_measured
        }
    };
    let destination = unit.uncast(*arguments.call.arguments.first()?);
    let holder = match unit.ast.decayed(destination) {
        Some(array) => array,
        None if is_length_of(walk, bound, arguments, 1) => unit.ast.as_written(destination),
        None => return None,
    };
    let declared = match walk.node(holder).kind {
        ExprKind::Name(id) => unit.decls[id].loc,
        ExprKind::Member { member, .. } => unit.types.members[member].loc,
        _ => return None,
    };
    if may_be_cut && walk.state.is_reachable && !unit.non_strings.contains(&declared) {
        let finding = Diagnostic::named(
            Warning::StringopTruncation,
            arguments.loc(walk).span("strncpy".len()),
            "'strncpy' may leave this string without a terminator",
        );
        walk.pending
            .unterminated
            .push(finding.with_help("copy one byte less, and set the last byte to '\\0'"));
    }
    Some(())
}

/// Any store of a character may be the missing terminator.
pub fn stored(walk: &mut Walk, target: ExprId) {
    if !walk.pending.unterminated.is_empty() && walk.unit.types.size(walk.node(target).ty) == 1 {
        walk.pending.unterminated.clear();
    }
}

/// `strncat(line, text, sizeof line)`
pub fn append_at_most(walk: &mut Walk, arguments: &Arguments) -> Option<()> {
    if is_length_of(walk, arguments.value(2), arguments, 1) {
        let problem = "is limited by the length of the source, and not by the room that is left";
        arguments.report(walk, Warning::StringopOverflow, 0, problem.to_owned());
    }
    let bound = arguments.value(2).exact()?;
    if bound == room(walk, arguments, 0)?
        && length(walk, arguments, 1).is_none_or(|length| length >= bound)
    {
        let problem = format!(
            "may add {bound} bytes and a terminator, but the whole destination has {bound}"
        );
        arguments.report(walk, Warning::StringopOverflow, 0, problem);
    }
    Some(())
}

/// `strcmp(answer, "quit")`, where `answer` has three bytes
pub fn compare(walk: &mut Walk, arguments: &Arguments) -> Option<()> {
    for (array, other) in [(0, 1), (1, 0)] {
        if let (Some(room), Some(length)) = (
            room(walk, arguments, array),
            self::length(walk, arguments, other),
        ) && length >= room
            && self::length(walk, arguments, array).is_none()
        {
            let problem = format!(
                "never finds these equal: a string of length {length} does not fit in {}",
                counted(room as usize, "byte")
            );
            arguments.report(walk, Warning::StringCompare, array, problem);
        }
    }
    Some(())
}
