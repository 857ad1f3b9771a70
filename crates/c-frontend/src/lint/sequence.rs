//! `-Wsequence-point`: a variable is changed, and also read or changed, with no order between the two (C17 6.5p2).
//!
//! Each subexpression yields the variables that it reads and writes. An operator that leaves its operands unordered
//! compares their lists; `&&`, `||`, `?:` and `,` only join them. A write is *pending* until a sequence point or a call
//! completes it, and an assignment conflicts with the pending writes of its own operands.
//!
//! ```c
//! a[i] = i++;    // The left operand reads i, and the right one writes it.
//! i = i++;       // The write of i++ is still pending when i is assigned.
//! i = f(i++);    // Fine: the call completes it.
//! ```

use quad_base::limits::with_stack;
use quad_base::{Loc, Warning};

use super::Linter;
use crate::ast::{CastKind, ExprId, ExprKind};
use crate::builtin::Builtin;

/// Lists are compared pair by pair, so they are kept short.
const MOST_ACCESSES: usize = 64;

#[derive(Clone, Copy)]
struct Access {
    object: ExprId,
    is_write: bool,
    is_pending: bool,
    loc: Loc,
}

pub fn check(lint: &mut Linter, expr: ExprId) {
    let Err(write) = collect(lint, expr, &mut Vec::new()) else {
        return;
    };
    let what = match lint.unit.named(write.object) {
        Some(id) => format!("'{}'", lint.spell(lint.unit.name_of(id)).0),
        None => "this object".to_owned(),
    };
    let message = format!("{what} is changed here and used again, and C gives the two no order");
    lint.advise(
        Warning::SequencePoint,
        write.loc,
        message,
        "make the change a statement of its own",
    );
}

/// Appends the accesses of `expr`, or fails with a write that conflicts.
fn collect(lint: &Linter, expr: ExprId, accesses: &mut Vec<Access>) -> Result<(), Access> {
    use ExprKind::*;
    let kind = lint.kind(expr);
    if matches!(
        kind,
        Builtin {
            builtin: self::Builtin::IsConstant | self::Builtin::ObjectSize { .. },
            ..
        }
    ) {
        return Ok(());
    }
    let first = accesses.len();
    let is_ordered = matches!(
        kind,
        And(..) | Or(..) | Comma(..) | Conditional { .. } | Let { .. } | CompoundLiteral { .. }
    );
    let mut outcome = Ok(());
    let mut previous = first;
    lint.unit.ast.for_each_operand(expr, |operand| {
        let start = accesses.len();
        outcome = outcome.and_then(|()| with_stack(|| collect(lint, operand, accesses)));
        if is_ordered {
            complete(&mut accesses[previous..start]);
            previous = start;
        } else {
            outcome =
                outcome.and_then(|()| compare(lint, &accesses[first..start], &accesses[start..]));
        }
    });
    outcome?;
    let loc = lint.loc(expr);
    let access = match kind {
        Cast {
            kind: CastKind::Load,
            operand,
            ..
        } => Access {
            object: operand,
            is_write: false,
            is_pending: false,
            loc,
        },
        Assign { target, .. } | Update { target, .. } => {
            let write = Access {
                object: target,
                is_write: true,
                is_pending: true,
                loc,
            };
            if accesses[first..]
                .iter()
                .any(|earlier| earlier.is_pending && lint.unit.is_same(earlier.object, target))
            {
                return Err(write);
            }
            write
        }
        Call { .. } | Builtin { .. } | And(..) | Or(..) => {
            complete(&mut accesses[first..]);
            return Ok(());
        }
        _ => return Ok(()),
    };
    if accesses.len() < MOST_ACCESSES {
        accesses.push(access);
    }
    Ok(())
}

fn complete(accesses: &mut [Access]) {
    for access in accesses {
        access.is_pending = false;
    }
}

fn compare(lint: &Linter, earlier: &[Access], later: &[Access]) -> Result<(), Access> {
    for one in earlier {
        for other in later {
            if (one.is_write || other.is_write) && lint.unit.is_same(one.object, other.object) {
                return Err(if other.is_write { *other } else { *one });
            }
        }
    }
    Ok(())
}
