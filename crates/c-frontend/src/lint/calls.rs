//! Arguments that a function's contract forbids: `-Wnonnull`, `-Wrestrict`, `-Wabsolute-value` and their like.

use quad_base::{Diagnostic, Warning};

use super::{Linter, format, parameters, sizes};
use crate::ast::{ExprId, ExprKind};
use crate::builtin::Builtin;
use crate::query::Call;
use crate::types::{FloatKind, TypeKind};

/// The library's functions whose first argument must not overlap this other one.
const RESTRICTED: &[(&[u8], usize)] = &[
    (b"strcpy", 1),
    (b"strncpy", 1),
    (b"strcat", 1),
    (b"strncat", 1),
];

// C11's memory orders.
const ACQUIRE: i128 = 2;
const RELEASE: i128 = 3;
const ACQUIRE_RELEASE: i128 = 4;

/// For the warnings that are on by default.
#[inline]
pub fn always(lint: &mut Linter, expr: ExprId) {
    let unit = lint.unit;
    let Some(call) = unit.call(expr) else {
        return;
    };
    match (call.builtin, call.arguments) {
        (Some(Builtin::AtomicLoad), &[_, order]) => {
            memory_order(lint, expr, order, &[RELEASE, ACQUIRE_RELEASE])
        }
        (Some(Builtin::AtomicStore), &[_, _, order]) => {
            memory_order(lint, expr, order, &[1, ACQUIRE, ACQUIRE_RELEASE])
        }
        _ if lint.is_unevaluated => {}
        (_, arguments) => {
            let names_object = |&argument: &ExprId| {
                let argument = unit.uncast(argument);
                match lint.kind(argument) {
                    ExprKind::Unary(..) => arguments.len() == 1,
                    _ => unit.addressed(argument).is_some_and(|object| {
                        arguments.len() == 1 || !matches!(lint.kind(object), ExprKind::String(_))
                    }),
                }
            };
            if arguments.iter().take(2).any(names_object) || call.warning_text(unit).is_some() {
                lint.notes.suspects.push(expr);
            }
        }
    }
}

fn memory_order(lint: &mut Linter, call: ExprId, order: ExprId, invalid: &[i128]) {
    if lint
        .unit
        .constant(order)
        .is_some_and(|order| invalid.contains(&order))
    {
        lint.warn_if_evaluated(
            Warning::InvalidMemoryModel,
            lint.loc(call),
            "this operation cannot have this memory order",
        );
    }
}

pub fn thorough(lint: &mut Linter, expr: ExprId) {
    let unit = lint.unit;
    let Some(call) = unit.call(expr) else {
        return;
    };
    if let Some(function) = call.function
        && let Some(format) = unit.decls[function].attributes.format()
    {
        format::check(lint, format, call);
    }
    let sentinel = call
        .function
        .and_then(|function| unit.decls[function].attributes.sentinel());
    if let Some(following) = sentinel {
        format::sentinel(lint, call, following.into());
    }
    sizes::memory_access(lint, call);
    parameters::short_arrays(lint, call);
    match (call.library_name(unit, &lint.session.names), call.builtin) {
        (_, Some(Builtin::Abs | Builtin::FloatAbs)) => absolute_value(lint, call),
        (_, Some(Builtin::FrameAddress | Builtin::ReturnAddress))
            if unit.constant(call.arguments[0]) != Some(0) =>
        {
            lint.session.warn(
                Warning::FrameAddress,
                lint.loc(expr),
                "a caller's frame cannot be found reliably",
            );
        }
        (b"", _) => {}
        (b"memset", _) => _ = sizes::memset(lint, call),
        (b"strftime", _) => _ = format::time(lint, call),
        (b"execl" | b"execlp", _) if sentinel.is_none() => _ = format::sentinel(lint, call, 0),
        (b"execle", _) if sentinel.is_none() => _ = format::sentinel(lint, call, 1),
        (b"sprintf", _) => overlap(lint, call, 2..call.arguments.len()),
        (b"snprintf", _) => overlap(lint, call, 3..call.arguments.len()),
        (name, _) => {
            if let Some(&(_, source)) = RESTRICTED.iter().find(|row| row.0 == name) {
                overlap(lint, call, source..source + 1);
            }
        }
    }
}

/// `sprintf(line, "%s!", line)`
fn overlap(lint: &mut Linter, call: Call, sources: std::ops::Range<usize>) {
    for &source in call.arguments.get(sources).unwrap_or_default() {
        let is_pointer = lint.unit.types.pointee(lint.ty(source)).is_some();
        if is_pointer
            && lint
                .unit
                .is_same(lint.written(call.arguments[0]), lint.written(source))
        {
            lint.session.warn(
                Warning::Restrict,
                lint.loc(source),
                "this argument is also the destination, and the two must not overlap",
            );
        }
    }
}

/// `abs(a - b)`, for doubles
fn absolute_value(lint: &mut Linter, call: Call) {
    let types = &lint.unit.types;
    let Some(&argument) = call.arguments.first() else {
        return;
    };
    let own = lint.ty(lint.written(argument));
    let taken = lint.ty(argument);
    let (problem, better) = match (types.kind(own), types.kind(taken)) {
        (TypeKind::Float(_), TypeKind::Int(_)) => ("drops its fraction", "fabs"),
        (TypeKind::Int(_), TypeKind::Float(_)) => (
            "makes it a floating-point number",
            if types.size(own) > 4 { "llabs" } else { "abs" },
        ),
        (TypeKind::Int(own), TypeKind::Int(_)) if !own.is_signed() && own.width() >= 32 => {
            let message = "an unsigned value is never negative, so it is its own absolute value";
            return lint
                .session
                .warn(Warning::AbsoluteValue, lint.loc(call.expr), message);
        }
        (TypeKind::Int(own), TypeKind::Int(taken)) if own.width() > taken.width() => {
            ("may cut it short", "llabs")
        }
        (TypeKind::Float(FloatKind::Double), TypeKind::Float(FloatKind::Float)) => {
            ("may cut it short", "fabs")
        }
        _ => return,
    };
    let name =
        String::from_utf8_lossy(call.library_name(lint.unit, &lint.session.names)).into_owned();
    let span = lint.loc(call.expr).span(name.len());
    let message = format!("'{name}' is given {}, and {problem}", lint.quote(own));
    let mut diagnostic = Diagnostic::named(Warning::AbsoluteValue, span, message)
        .with_help(format!("use '{better}'"));
    if lint.is_written(span.start, &name) {
        diagnostic = diagnostic.with_edit(span, better);
    }
    lint.session.report(diagnostic);
}
