//! Does without calls to the C library where a few instructions serve.
//!
//! ```c
//! memcpy(p, q, 8)    // becomes a load and a store
//! strlen("four")     // becomes 4
//! pow(x, 2)          // becomes x * x
//! ```
//!
//! The standard reserves these names, so an imported function that has one is taken to be the library's, unless
//! `-fno-builtin` is given. The table of [`Routine`]s also tells the other passes what such a call can do.

use quad_ir::edit::{self, Rewritten, Values};
use quad_ir::{
    Access, BinaryOp, Builder, Comparison, Conversion, Effects, Function, Op, Type, UnaryOp, Value,
    eval, object_size,
};

use super::fortified::Fortified;
use crate::Context;
use crate::support::alias::{Object, Region};
use crate::unit::Unit;

/// Larger copies and fills stay calls.
const LARGEST_INLINE: i64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    Copy,
    Move,
    Fill,
    /// Writes a string to its first argument, and gives that back.
    WriteString,
    Compare,
    Length,
    Absolute,
    FloatAbsolute,
    Power,
    /// `fmin` or `fmax`, with the test that chooses the first argument.
    Extreme(Comparison),
    /// Some other function of `<math.h>`.
    Mathematical,
    Allocate,
    /// Gives as many bytes as its second argument says, which need not be a new object.
    SizedBySecond,
    IsConstant,
    AskSize,
    PromiseSize,
    /// A fortified function.
    Checked(&'static Fortified),
}

const ROUTINES: &[(&str, Routine)] = &[
    (quad_ir::IS_CONSTANT, Routine::IsConstant),
    (object_size::ASK, Routine::AskSize),
    (object_size::PROMISE, Routine::PromiseSize),
    ("memcpy", Routine::Copy),
    ("memmove", Routine::Move),
    ("memset", Routine::Fill),
    ("strcpy", Routine::WriteString),
    ("strncpy", Routine::WriteString),
    ("strcat", Routine::WriteString),
    ("strncat", Routine::WriteString),
    ("memcmp", Routine::Compare),
    ("strlen", Routine::Length),
    ("malloc", Routine::Allocate),
    ("calloc", Routine::Allocate),
    ("realloc", Routine::SizedBySecond),
    ("aligned_alloc", Routine::SizedBySecond),
    ("pow", Routine::Power),
    ("powf", Routine::Power),
    ("fmin", Routine::Extreme(Comparison::FLess)),
    ("fminf", Routine::Extreme(Comparison::FLess)),
    ("fmax", Routine::Extreme(Comparison::FGreater)),
    ("fmaxf", Routine::Extreme(Comparison::FGreater)),
    ("abs", Routine::Absolute),
    ("labs", Routine::Absolute),
    ("llabs", Routine::Absolute),
    ("fabs", Routine::FloatAbsolute),
    ("fabsf", Routine::FloatAbsolute),
];

/// These have a version for `float` too, with the suffix `f`.
const MATHEMATICAL: &[&str] = &[
    "acos", "asin", "atan", "atan2", "cos", "exp", "exp2", "fmod", "hypot", "log", "log10", "log2",
    "round", "sin", "sqrt", "tan", "tanh",
];

impl Routine {
    pub fn named(name: &str) -> Option<Routine> {
        if let Some(&(_, routine)) = ROUTINES.iter().find(|&&(own, _)| own == name) {
            return Some(routine);
        }
        if MATHEMATICAL.contains(&name.strip_suffix('f').unwrap_or(name)) {
            return Some(Routine::Mathematical);
        }
        Fortified::named(name).map(Routine::Checked)
    }

    /// Whether its result is its first argument.
    pub fn gives_destination(self) -> bool {
        match self {
            Routine::Copy | Routine::Move | Routine::Fill | Routine::WriteString => true,
            Routine::Checked(row) => {
                Routine::named(row.plain).is_some_and(Routine::gives_destination)
            }
            _ => false,
        }
    }

    /// Whether its name has this meaning even under `-fno-builtin`.
    pub fn is_reserved(self) -> bool {
        self.is_imaginary() || matches!(self, Routine::Checked(_))
    }

    /// Whether only the optimiser knows it, so that its calls make no code.
    pub fn is_imaginary(self) -> bool {
        matches!(
            self,
            Routine::IsConstant | Routine::AskSize | Routine::PromiseSize
        )
    }

    /// What a call can do, if more is known than its declaration says.
    pub fn effects(self) -> Option<Effects> {
        match self {
            _ if self.is_imaginary() => Some(Effects::None),
            Routine::Length | Routine::Compare => Some(Effects::ReadsMemory),
            _ => None,
        }
    }
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if !function
        .all_insts()
        .any(|value| context.unit.routine(function, value).is_some())
    {
        return false;
    }
    let mut has_changed = false;
    edit::rewrite(function, |builder, value| {
        let result = expand(builder, context.unit, value);
        has_changed |= result.is_some();
        result.map_or(Rewritten::Kept, Rewritten::Replaced)
    });
    has_changed
}

/// A program may declare these names with other types, so the types are checked too.
fn expand(builder: &mut Builder, unit: &Unit, call: Value) -> Option<Value> {
    use Type::{F32, F64, I32, I64, Ptr};
    let function = &builder.function;
    let routine = unit.routine(function, call)?;
    let Op::Call { operands, .. } = function.op(call) else {
        return None;
    };
    let arguments = Values::from_slice(&function.operands[operands][1..]);
    let types: smallvec::SmallVec<[Type; 4]> = arguments
        .iter()
        .map(|&argument| function.ty(argument))
        .collect();
    let size = || {
        function
            .integer(arguments[2])
            .filter(|size| (0..=LARGEST_INLINE).contains(size))
            .map(|size| size as u32)
    };
    let is_local = |address| matches!(Region::at(function, address, 0, 0).object, Object::Slot(_));
    let has_vectors = !unit.options.avoids_vectors && !function.rules.avoids_vectors();
    match (routine, &types[..], function.ty(call)) {
        // Unlike a struct's fields, these bytes have seldom just been stored piece by piece, so one wide move is best.
        (Routine::Copy, [Ptr, Ptr, I64], Ptr)
            if size() == Some(16)
                && has_vectors
                && !is_local(arguments[0])
                && !is_local(arguments[1]) =>
        {
            Some(move_whole(builder, Type::V128, arguments[0], arguments[1]))
        }
        (Routine::Copy, [Ptr, Ptr, I64], Ptr) => {
            builder.effect(Op::Copy {
                destination: arguments[0],
                source: arguments[1],
                size: size()?,
                is_volatile: false,
            });
            Some(arguments[0])
        }
        (Routine::Move, [Ptr, Ptr, I64], Ptr) => {
            let ty = Type::integer_of_size(size()?.into()).map(|ty| {
                if ty == Type::I128 && has_vectors {
                    Type::V128
                } else {
                    ty
                }
            })?;
            Some(move_whole(builder, ty, arguments[0], arguments[1]))
        }
        (Routine::Fill, [Ptr, I32, I64], Ptr) => {
            builder.effect(Op::Fill {
                destination: arguments[0],
                byte: function.integer(arguments[1])? as u8,
                size: size()?,
            });
            Some(arguments[0])
        }
        (Routine::Compare, [Ptr, Ptr, I64], I32) => {
            let ty = Type::integer_of_size(size()?.into()).filter(|ty| ty.size() <= 8)?;
            Some(compare(builder, ty, arguments[0], arguments[1]))
        }
        (Routine::Power, &[ty @ (F32 | F64), other], result) if [other, result] == [ty; 2] => {
            let is_square = function.constant(arguments[1]) == eval::parse_float(ty, "2");
            if !is_square {
                return None;
            }
            Some(builder.binary(BinaryOp::FMul, arguments[0], arguments[0]))
        }
        (Routine::Extreme(op), &[ty @ (F32 | F64), other], result)
            if [other, result] == [ty; 2] && function.rules.has_only_finite_floats =>
        {
            let is_first = builder.compare(op, arguments[0], arguments[1]);
            Some(builder.select(is_first, arguments[0], arguments[1]))
        }
        (Routine::IsConstant, [_], I32) if function.constant(arguments[0]).is_some() => {
            Some(builder.integer(I32, 1))
        }
        (Routine::Length, [Ptr], I64) => {
            let length = constant_string(function, unit, arguments[0])?.len();
            Some(builder.integer(I64, length as i64))
        }
        (Routine::Absolute, &[ty @ (I32 | I64)], result) if result == ty => {
            let zero = builder.integer(ty, 0);
            let negated = builder.unary(UnaryOp::Neg, arguments[0]);
            let is_negative = builder.compare(Comparison::SLess, arguments[0], zero);
            Some(builder.select(is_negative, negated, arguments[0]))
        }
        (Routine::FloatAbsolute, &[ty @ (F32 | F64)], result) if result == ty => {
            Some(builder.unary(UnaryOp::FAbs, arguments[0]))
        }
        _ => None,
    }
}

/// The string at `address`, without its terminator, if it never changes.
pub fn constant_string<'a>(
    function: &Function,
    unit: &Unit<'a>,
    address: Value,
) -> Option<&'a [u8]> {
    let Region {
        object: Object::Global(global),
        base: None,
        offset,
        ..
    } = Region::at(function, address, 0, 0)
    else {
        return None;
    };
    let data = unit
        .constant_data(global)
        .filter(|data| data.relocations.is_empty())?;
    let text = data.bytes.get(usize::try_from(offset).ok()?..)?;
    match text.iter().position(|&byte| byte == 0) {
        Some(length) => Some(&text[..length]),
        None => (data.size > data.bytes.len() as u64).then_some(text),
    }
}

fn move_whole(builder: &mut Builder, ty: Type, destination: Value, source: Value) -> Value {
    let bytes = builder.load(ty, source, 0, Access::UNALIGNED);
    builder.store(bytes, destination, 0, Access::UNALIGNED);
    destination
}

/// Bytes compare as big-endian numbers do.
fn compare(builder: &mut Builder, ty: Type, left: Value, right: Value) -> Value {
    let [left, right] = [left, right].map(|address| {
        let bytes = builder.load(ty, address, 0, Access::UNALIGNED);
        if ty == Type::I8 {
            bytes
        } else {
            builder.unary(UnaryOp::SwapBytes, bytes)
        }
    });
    if ty.size() < 4 {
        let [left, right] =
            [left, right].map(|number| builder.convert(Conversion::ZeroExtend, number, Type::I32));
        return builder.binary(BinaryOp::Sub, left, right);
    }
    let [above, below] =
        [Comparison::UGreater, Comparison::ULess].map(|op| builder.compare(op, left, right));
    builder.binary(BinaryOp::Sub, above, below)
}
