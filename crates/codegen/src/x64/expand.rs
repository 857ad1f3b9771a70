//! Rewrites the operations that the processor lacks as others that it has. None of them needs a
//! branch.

use quad_ir::abi::system_v::{self, va_list};
use quad_ir::{
    Access, BinaryOp, Builder, Comparison, Conversion, Function, Op, Passing, Type, UnaryOp, Value,
    eval,
};

use quad_target::Feature;

use crate::machine::expand::{self, Part, binary, count_ones, is_wide, rounded_up};

/// Whether [`expand`] replaces an arithmetic operation, a conversion or a comparison.
#[inline]
pub fn is_needed(function: &Function, value: Value) -> bool {
    let ty = function.ty(value);
    let is_hard = |ty| {
        matches!(
            ty,
            Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::F80
        )
    };
    match function.op(value) {
        Op::Unary {
            op: UnaryOp::CountOnes,
            ..
        } => {
            ty == Type::I128
                || !function
                    .rules
                    .features
                    .is_some_and(|all| all.has(Feature::Popcnt))
        }
        Op::Convert {
            op: Conversion::UnsignedToFloat | Conversion::FloatToUnsigned,
            operand,
        } => is_hard(ty) && is_hard(function.ty(operand)),
        _ => is_wide(function, value),
    }
}

pub fn expand(function: Function) -> Function {
    Builder::rewrite(function, |builder, value| {
        let ty = builder.ty(value);
        let op = match builder.function.op(value) {
            _ if expand::common(builder, value, next_argument) => return,
            Op::Trampoline {
                buffer,
                function,
                chain,
            } => return trampoline(builder, buffer, function, chain),
            _ if !is_needed(&builder.function, value) => return builder.keep(value),
            Op::Unary { operand, .. } => count_ones(builder, operand),
            Op::Convert {
                op: Conversion::UnsignedToFloat,
                operand,
            } => unsigned_to_float(builder, operand, ty),
            Op::Convert { operand, .. } => float_to_unsigned(builder, operand, ty),
            op => unreachable!("{op:?} has no expansion"),
        };
        builder.redefine(value, op);
    })
}

/// How far a `va_list` has got through the saved registers of one class.
struct Cursor {
    /// The member of the list that says so, and its value.
    member: i32,
    offset: Value,
    /// The bytes of one register, of the whole argument, and of its pieces so far.
    step: i64,
    needed: i64,
    taken: i64,
}

/// Takes an argument from a `va_list`, as section 3.5.7 of the ABI describes.
fn next_argument(builder: &mut Builder, list: Value, passing: &Passing) -> Vec<Part> {
    let (extent, align) = system_v::stack_extent(passing);
    let size = if let Passing::Aggregate(layout) = passing {
        layout.size
    } else {
        extent
    };
    let overflow = builder.load(Type::Ptr, list, va_list::OVERFLOW_AREA, Access::PLAIN);
    let on_stack = rounded_up(builder, overflow, align);
    let beyond = builder.offset_by(on_stack, extent.into());
    let Some(pieces) = system_v::argument_pieces(passing) else {
        builder.store(beyond, list, va_list::OVERFLOW_AREA, Access::PLAIN);
        return vec![(on_stack, 0, size)];
    };

    let (integers, vectors) = pieces.counts();
    let mut fits = None;
    let mut open = |member, end: u32, step: i64, count: u8| {
        if count == 0 {
            return None;
        }
        let needed = step * i64::from(count);
        let offset = builder.load(Type::I32, list, member, Access::PLAIN);
        let has_room =
            builder.compare_with(Comparison::ULessEqual, offset, i64::from(end) - needed);
        fits = Some(match fits {
            Some(other) => builder.binary(BinaryOp::And, other, has_room),
            None => has_room,
        });
        Some(Cursor {
            member,
            offset,
            step,
            needed,
            taken: 0,
        })
    };
    let mut cursors = [
        open(va_list::INTEGER_OFFSET, va_list::INTEGERS_END, 8, integers),
        open(va_list::VECTOR_OFFSET, va_list::VECTORS_END, 16, vectors),
    ];
    let Some(fits) = fits else { return Vec::new() };
    for cursor in cursors.iter().flatten() {
        let advanced = builder.binary_with(BinaryOp::Add, cursor.offset, cursor.needed);
        let offset = builder.select(fits, advanced, cursor.offset);
        builder.store(offset, list, cursor.member, Access::PLAIN);
    }
    let overflow = builder.select(fits, overflow, beyond);
    builder.store(overflow, list, va_list::OVERFLOW_AREA, Access::PLAIN);

    let area = builder.load(Type::Ptr, list, va_list::SAVE_AREA, Access::PLAIN);
    let mut parts = Vec::new();
    for piece in pieces.iter() {
        let cursor = &mut cursors[usize::from(!piece.is_integer())];
        let cursor = cursor.as_mut().expect("it was counted");
        let index = builder.convert(Conversion::ZeroExtend, cursor.offset, Type::I64);
        let first = builder.emit(
            Op::Offset {
                base: area,
                index,
                scale: 1,
            },
            Type::Ptr,
        );
        let saved = builder.offset_by(first, cursor.taken);
        cursor.taken += cursor.step;
        let stacked = builder.offset_by(on_stack, piece.offset.into());
        parts.push((
            builder.select(fits, saved, stacked),
            piece.offset,
            piece.size,
        ));
    }
    parts
}

/// `endbr64; movabs $function, %r11; movabs $chain, %r10; jmp *%r11; nop`
fn trampoline(builder: &mut Builder, buffer: Value, function: Value, chain: Value) {
    let code = [
        (0, Type::I32, 0xfa1e_0ff3),
        (4, Type::I16, 0xbb49),
        (14, Type::I16, 0xba49),
        (24, Type::I32, 0x90e3_ff41),
    ];
    let code = code.map(|(offset, ty, bits)| (offset, builder.constant(ty, bits)));
    for (offset, value) in code.into_iter().chain([(6, function), (16, chain)]) {
        builder.store(value, buffer, offset, Access::UNALIGNED);
    }
}

fn power_of_two(builder: &mut Builder, ty: Type, exponent: u32) -> Value {
    let bits = eval::convert(Conversion::UnsignedToFloat, Type::I128, ty, 1 << exponent);
    builder.constant(ty, bits.expect("every integer converts"))
}

fn unsigned_to_float(builder: &mut Builder, operand: Value, to: Type) -> Op {
    if builder.ty(operand) == Type::I32 {
        let operand = builder.convert(Conversion::ZeroExtend, operand, Type::I64);
        return Op::Convert {
            op: Conversion::SignedToFloat,
            operand,
        };
    }
    let is_large = builder.compare_with(Comparison::SLess, operand, 0);
    if to == Type::F80 {
        let signed = builder.convert(Conversion::SignedToFloat, operand, to);
        let modulus = power_of_two(builder, to, 64);
        return Op::Select {
            condition: is_large,
            if_true: builder.binary(BinaryOp::FAdd, signed, modulus),
            if_false: signed,
        };
    }
    // Halving keeps the lowest bit, which decides how a tie rounds.
    let half = builder.binary_with(BinaryOp::LShr, operand, 1);
    let odd = builder.binary_with(BinaryOp::And, operand, 1);
    let half = builder.binary(BinaryOp::Or, half, odd);
    let signed = builder.select(is_large, half, operand);
    let float = builder.convert(Conversion::SignedToFloat, signed, to);
    Op::Select {
        condition: is_large,
        if_true: builder.binary(BinaryOp::FAdd, float, float),
        if_false: float,
    }
}

fn float_to_unsigned(builder: &mut Builder, operand: Value, to: Type) -> Op {
    if to == Type::I32 {
        let operand = builder.convert(Conversion::FloatToSigned, operand, Type::I64);
        return Op::Convert {
            op: Conversion::Truncate,
            operand,
        };
    }
    let from = builder.ty(operand);
    let limit = power_of_two(builder, from, 63);
    let zero = builder.constant(from, 0);
    let is_large = builder.compare(Comparison::FGreaterEqual, operand, limit);
    let excess = builder.select(is_large, limit, zero);
    let reduced = builder.binary(BinaryOp::FSub, operand, excess);
    let top = builder.convert(Conversion::ZeroExtend, is_large, Type::I64);
    let top = builder.binary_with(BinaryOp::Shl, top, 63);
    binary(
        BinaryOp::Xor,
        builder.convert(Conversion::FloatToSigned, reduced, Type::I64),
        top,
    )
}
