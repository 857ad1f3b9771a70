//! Rewrites the operations that the processor lacks as others that it has. None of them needs a
//! branch.

use quad_ir::abi::aapcs64::{self, va_list};
use quad_ir::{Access, BinaryOp, Builder, Comparison, Function, Op, Passing, Type, Value};

use crate::machine::expand::{self, Part, is_wide, rounded_up};

/// Whether [`expand`] replaces an arithmetic operation, a conversion or a comparison.
#[inline]
pub fn is_needed(function: &Function, value: Value) -> bool {
    is_wide(function, value)
}

pub fn expand(function: Function) -> Function {
    Builder::rewrite(function, |builder, value| {
        if !expand::common(builder, value, next_argument) {
            builder.keep(value);
        }
    })
}

/// Takes an argument from a `va_list`, as the appendix to AAPCS64 describes. The list counts the
/// saved registers of each class with a negative offset from their end.
fn next_argument(builder: &mut Builder, list: Value, passing: &Passing) -> Vec<Part> {
    if let Passing::Aggregate(layout) = passing
        && aapcs64::is_by_reference(passing)
    {
        let (place, ..) = next_argument(builder, list, &Passing::Scalar(Type::Ptr))[0];
        let copy = builder.load(Type::Ptr, place, 0, Access::PLAIN);
        return vec![(copy, 0, layout.size)];
    }
    let pieces = aapcs64::argument_pieces(passing);
    let (extent, align) = aapcs64::stack_extent(passing);
    let (top, member, step, count) = match aapcs64::registers_needed(passing, pieces) {
        (0, 0) => return Vec::new(),
        (0, vectors) => (va_list::VECTORS_TOP, va_list::VECTOR_OFFSET, 16, vectors),
        (integers, _) => (va_list::INTEGERS_TOP, va_list::INTEGER_OFFSET, 8, integers),
    };

    let mut offset = builder.load(Type::I32, list, member, Access::PLAIN);
    if aapcs64::starts_at_even_register(passing) {
        offset = builder.binary_with(BinaryOp::Add, offset, 15);
        offset = builder.binary_with(BinaryOp::And, offset, -16);
    }
    let advanced = builder.binary_with(BinaryOp::Add, offset, step * i64::from(count));
    builder.store(advanced, list, member, Access::PLAIN);
    let fits = builder.compare_with(Comparison::SLessEqual, advanced, 0);

    let stack = builder.load(Type::Ptr, list, va_list::STACK, Access::PLAIN);
    let on_stack = rounded_up(builder, stack, align);
    let beyond = builder.offset_by(on_stack, extent.into());
    let stack = builder.select(fits, stack, beyond);
    builder.store(stack, list, va_list::STACK, Access::PLAIN);

    let base = builder.load(Type::Ptr, list, top, Access::PLAIN);
    let index = builder.convert(quad_ir::Conversion::SignExtend, offset, Type::I64);
    let scale = 1;
    let first = builder.emit(Op::Offset { base, index, scale }, Type::Ptr);
    let mut parts = Vec::new();
    for (position, piece) in (0..).zip(pieces.iter()) {
        let saved = builder.offset_by(first, position * step);
        let stacked = builder.offset_by(on_stack, piece.offset.into());
        let source = builder.select(fits, saved, stacked);
        parts.push((source, piece.offset, piece.size));
    }
    parts
}
