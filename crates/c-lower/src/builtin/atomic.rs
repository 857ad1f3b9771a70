//! The `__atomic` and `__sync` builtins.

use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::Ty;
use quad_ir::{Op, Ordering, Value};

use crate::emit::conversion::{convert, narrow};
use crate::emit::{Emitter, Lvalue, Operand, atomic};

/// The IR's ordering for a memory order. It has none weaker than acquire and release.
fn ordering(out: &Emitter, order: Option<&Operand>) -> Ordering {
    match order.and_then(|order| out.known(order.value)) {
        Some(..atomic::SEQUENTIAL) => Ordering::AcquireRelease,
        _ => Ordering::Sequential,
    }
}

pub fn fence(out: &mut Emitter, builtin: Builtin, arguments: &[Operand]) -> Value {
    let ordering = match builtin {
        Builtin::SignalFence => Ordering::Plain,
        _ => ordering(out, arguments.first()),
    };
    out.builder.effect(Op::Fence(ordering));
    out.nothing()
}

/// Makes the update that was just emitted a barrier to all accesses, and not only to atomic ones.
fn complete_barrier(out: &mut Emitter) {
    if !out.options.target.updates_are_barriers() {
        out.builder.effect(Op::Fence(Ordering::Sequential));
    }
}

pub fn emit(out: &mut Emitter, builtin: Builtin, arguments: &[Operand], result: Ty) -> Value {
    let value = |index: usize| arguments[index].value;
    let address = value(0);
    let ty = out.pointee(arguments[0].ty).bare();
    match builtin {
        Builtin::AtomicLoad => atomic::load(out, address, ty, ordering(out, arguments.get(1))),
        Builtin::AtomicStore => {
            atomic::store(out, address, ty, value(1), ordering(out, arguments.get(2)));
            out.nothing()
        }
        Builtin::AtomicExchange => atomic::exchange(out, address, ty, value(1)),
        Builtin::AtomicUpdate { op, gives_old } => {
            // A pointer is updated as an integer.
            let integer = if out.types.is_integer(ty) {
                ty
            } else {
                out.types.ptrdiff_t()
            };
            let change = atomic::fetch_and(out, op, address, integer, value(1));
            // Only the `__sync` builtins lack a memory order.
            if arguments.len() == 2 {
                complete_barrier(out);
            }
            let given = if gives_old { change.old } else { change.new };
            convert(out, given, integer, ty)
        }
        Builtin::CompareAndSwap { gives_old } => {
            let expected_at = out.spill(value(1), ty);
            let matched = atomic::compare_exchange(out, address, ty, expected_at, value(2));
            complete_barrier(out);
            if gives_old {
                Lvalue::at(expected_at, ty).load(out)
            } else {
                narrow(out, matched, result)
            }
        }
        Builtin::AtomicCompareExchange => {
            let matched = atomic::compare_exchange(out, address, ty, value(1), value(2));
            narrow(out, matched, result)
        }
        _ => unreachable!("{builtin:?} is no atomic operation"),
    }
}
