//! Turns each operation on vectors into those that the processor has, and says what that costs.
//!
//! An operation is *native* if the back end selects it as it stands. For any other, the processor's file may have a
//! *recipe*, a few native operations and `machine` instructions. The rest are done one lane at a time.
//!
//! ```text
//!                              %less = machine.pcmpgtd %b, %a
//! %least = smin.i32 %a, %b     %first = and.i64 %less, %a             with SSE2
//!                              %second = machine.pandn %less, %b
//!                              %least = or.i64 %first, %second
//! ```
//!
//! The cost of an operation is that of its recipe, so the vectoriser and the back end cannot disagree.

use quad_base::Loc;
use quad_target::{Processor, Target};

use super::{VectorOp, aarch64, lanes, short, x86_64};
use crate::edit::{self, Rewritten};
use crate::{Emitter, Function, Op, Type, Value};

/// The target, with the features that this function may use.
fn own_target(function: &Function, mut target: Target) -> Target {
    target.features = function.rules.features.unwrap_or(target.features);
    target
}

/// The lengths of vector that are worth using in a function, from the longest.
pub fn widths(function: &Function, target: Target) -> &'static [u32] {
    let target = own_target(function, target);
    match target.processor {
        Processor::X86_64 => x86_64::widths(target.features),
        Processor::Aarch64 => &[16],
    }
}

/// Whether the back end can select this instruction. `ty` is that of its result.
pub fn is_native(target: Target, op: VectorOp, lane: Type, ty: Type) -> bool {
    match target.processor {
        Processor::X86_64 => x86_64::is_native(target.features, op, lane, ty),
        Processor::Aarch64 => aarch64::is_native(op, lane),
    }
}

/// Emits native operations that do what `value` does, and gives their result. On failure, it may have emitted some.
fn recipe(out: &mut Emitter, target: Target, value: Value) -> Option<Value> {
    match target.processor {
        Processor::X86_64 => x86_64::recipe(out, target.features, value),
        Processor::Aarch64 => aarch64::recipe(out, value),
    }
}

/// How long a native operation keeps the processor busy, where an addition counts one.
fn native_cost(function: &Function, target: Target, value: Value) -> u32 {
    match target.processor {
        Processor::X86_64 => x86_64::native_cost(function, value),
        Processor::Aarch64 => aarch64::native_cost(function, value),
    }
}

fn needs_expansion(function: &Function, target: Target, value: Value) -> bool {
    match function.op(value) {
        Op::Vector { op, lane, .. } => !is_native(target, op, lane, function.ty(value)),
        _ => false,
    }
}

/// What an [`Op::Vector`] costs, unless it would have to be done a lane at a time.
pub fn cost(function: &mut Function, target: Target, value: Value) -> Option<u32> {
    let target = own_target(function, target);
    if !needs_expansion(function, target, value) {
        return Some(native_cost(function, target, value));
    }
    let mut out = Emitter::new(function, Loc::NONE);
    let result = recipe(&mut out, target, value)?;
    let steps = out.take_needed(&[result]);
    Some(
        steps
            .iter()
            .map(|&step| native_cost(function, target, step))
            .sum(),
    )
}

/// Leaves only native operations, and says whether there were others.
pub fn expand(function: &mut Function, target: Target) -> bool {
    let target = own_target(function, target);
    let had_short_vectors = short::lengthen(function);
    if !function
        .all_insts()
        .any(|value| needs_expansion(function, target, value))
    {
        return had_short_vectors;
    }
    edit::rewrite(function, |builder, value| {
        if !needs_expansion(&builder.function, target, value) {
            return Rewritten::Kept;
        }
        let mut out = Emitter::new(&mut builder.function, builder.loc);
        let (result, steps) = match recipe(&mut out, target, value) {
            Some(result) => (result, out.take_needed(&[result])),
            None => {
                out.insts.clear();
                (lanes::one_at_a_time(&mut out, value), out.insts)
            }
        };
        for step in steps {
            builder.keep(step);
        }
        Rewritten::Replaced(result)
    });
    true
}
