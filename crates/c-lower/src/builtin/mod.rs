//! The functions that the compiler implements itself.

mod atomic;
mod float;
mod integer;
pub mod marks;
mod memory;
pub mod object_size;
mod overflow;
mod round;

use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::Ty;
use quad_ir::{Op, Value};

use crate::emit::conversion::from_argument;
use crate::emit::{Emitter, Lvalue, Operand, vector};
use crate::{processor, shape};

/// A builtin whose arguments have been evaluated. It gives a `ty`.
pub fn emit(out: &mut Emitter, builtin: Builtin, arguments: &[Operand], ty: Ty) -> Value {
    use Builtin::*;
    let value = |index: usize| arguments[index].value;
    match builtin {
        Abs | LeadingZeros | TrailingZeros | LeadingSignBits | FindFirstSet | CountOnes
        | Parity | SwapBytes | IsDigit | IsAscii | ToAscii => {
            integer::emit(out, builtin, value(0), ty)
        }
        Overflow(op) => overflow::store_and_test(out, op, arguments),
        WouldOverflow(op) => overflow::test(out, op, arguments),

        FloatAbs | CopySign | SquareRoot | SignBit | IsNan | IsInfinite | IsFinite | IsNormal
        | Classify | QuietCompare(_) | IsUnordered => float::emit(out, builtin, arguments),
        Round(rounding) => round::emit(out, rounding, value(0), ty),
        IntegerPower => float::integer_power(out, value(0), value(1), ty),
        ParseNan => {
            let suffix = out.types.float(ty).map_or("", |kind| kind.suffix());
            out.call_library(&format!("nan{suffix}"), &[value(0)], out.value_type(ty))
        }

        Alloca | AllocaAligned => memory::alloca(out, arguments),
        MemoryCopy | MemoryMove | MemorySet => memory::write(out, builtin, arguments),
        BytesCopy | BytesZero | BytesCompare => memory::old_form(out, builtin, arguments),
        StringLength => out.call_library("strlen", &[value(0)], out.size_type()),
        Prefetch => {
            let locality = match arguments.get(2) {
                Some(locality) => constant(out, locality.value).clamp(0, 3) as u8,
                None => 3,
            };
            let address = value(0);
            single(out, Op::Prefetch { address, locality }, ty)
        }

        Expect | Identity => value(0),
        Unreachable if out.options.is_instrumented || !out.is_checked() => {
            out.builder.unreachable();
            out.nothing()
        }
        Unreachable | Trap => single(out, Op::Trap, ty),
        FrameAddress => single(out, Op::FrameAddress(constant(out, value(0)) as u32), ty),
        ReturnAddress => single(out, Op::ReturnAddress(constant(out, value(0)) as u32), ty),
        SetJump => {
            out.builder.function.calls_returns_twice = true;
            single(out, Op::SaveContext(value(0)), ty)
        }
        LongJump => single(out, Op::RestoreContext(value(0)), ty),

        VaStart => single(out, Op::VaStart(value(0)), ty),
        VaArg => va_arg(out, value(0), ty),
        VaCopy => {
            let size = out.types.size(out.pointee(arguments[0].ty)) as u32;
            let copy = Op::Copy {
                destination: value(0),
                source: value(1),
                size,
                is_volatile: false,
            };
            single(out, copy, ty)
        }
        VaArgPack | VaArgPackLength => out.refuse(
            ty,
            "a pack of arguments can only be passed on, by a function that is 'always_inline'",
        ),

        AtomicLoad
        | AtomicStore
        | AtomicExchange
        | AtomicCompareExchange
        | CompareAndSwap { .. }
        | AtomicUpdate { .. } => atomic::emit(out, builtin, arguments, ty),
        ThreadFence | SignalFence => atomic::fence(out, builtin, arguments),

        Shuffle => vector::shuffle(out, arguments, ty),
        ShuffleConstant => vector::shuffle_constant(out, arguments, ty),
        ConvertVector => vector::convert(out, arguments[0], ty),

        Machine(builtin) => processor::builtin(out, builtin, arguments, ty),
        FillClosure | IsConstant | ObjectSize { .. } => {
            unreachable!("these do not evaluate their operands")
        }
    }
}

/// An argument that the checker has found to be constant.
fn constant(out: &Emitter, argument: Value) -> i64 {
    out.known(argument).unwrap_or(0)
}

/// A builtin that is one operation of the IR.
fn single(out: &mut Emitter, op: Op, ty: Ty) -> Value {
    let result = out.builder.emit(op, out.value_type(ty));
    if matches!(op, Op::Trap | Op::RestoreContext(_)) {
        out.builder.unreachable();
    }
    if out.types.is_void(ty) {
        out.nothing()
    } else {
        result
    }
}

fn va_arg(out: &mut Emitter, list: Value, ty: Ty) -> Value {
    if let Some(scalar) = shape::scalar(out.types, ty)
        && !shape::is_chunked(out.types, ty)
    {
        let argument = out.builder.emit(Op::VaArg(list), shape::widened(scalar));
        return from_argument(out, argument, ty);
    }
    let layout = out.shapes.layout(out.types, ty);
    let layout = out.builder.function.layouts.push(layout);
    let destination = out.temporary(ty);
    out.builder.effect(Op::VaArgAggregate {
        list,
        destination,
        layout,
    });
    if out.value_type(ty).is_vector() {
        return Lvalue::at(destination, ty.bare()).load(out);
    }
    from_argument(out, destination, ty)
}
