//! The recipes of x86-64. Each names rows of the table of instructions, and tries the best first. A row that the function's
//! features lack gives nothing, and the recipe goes on to its next way.

mod arithmetic;
mod convert;
mod shuffle;

use quad_target::{Feature, Features};

use super::{Special, VectorOp, repeated};
use crate::machine::{Instruction, operand_type};
use crate::{BinaryOp, Emitter, Function, Op, Type, Value};

pub fn widths(features: Features) -> &'static [u32] {
    let has_all = |wanted: &[Feature]| wanted.iter().all(|&feature| features.has(feature));
    if has_all(&[Feature::Avx512bw, Feature::Avx512dq, Feature::Avx512vl]) {
        &[64, 32, 16]
    } else if features.has(Feature::Avx) {
        &[32, 16]
    } else {
        &[16]
    }
}

pub fn is_native(features: Features, op: VectorOp, lane: Type, ty: Type) -> bool {
    let VectorOp::Binary(binary) = op else {
        return false;
    };
    if matches!(binary, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) {
        return true;
    }
    if ty == Type::V128 && op.basic(lane).is_some() {
        return true;
    }
    match Instruction::for_lanes(binary, lane) {
        Some(instruction) => instruction
            .row()
            .encoding(ty.size(), false, features)
            .is_ok(),
        None => false,
    }
}

pub fn native_cost(function: &Function, value: Value) -> u32 {
    match function.op(value) {
        Op::Vector { op, lane, .. } => match op {
            VectorOp::Binary(BinaryOp::FDiv) => 6,
            VectorOp::Binary(BinaryOp::Mul) if lane != Type::I16 => 2,
            _ => 1,
        },
        Op::Machine { instruction, .. } => match instruction.row().name.as_str() {
            "cast" => 0,
            "sqrtps" | "sqrtpd" | "maskmovps.store" | "maskmovpd.store" => 8,
            // A mask goes through a general register.
            _ if instruction.row().result == b'k' || instruction.letters().any(|it| it == b'k') => {
                3
            }
            _ => 1,
        },
        Op::Convert { .. } => 0,
        _ => 1,
    }
}

pub fn recipe(out: &mut Emitter, features: Features, value: Value) -> Option<Value> {
    let Op::Vector { op, lane, operands } = out.function.op(value) else {
        return None;
    };
    let ty = Type::vector_of_size(out.function.vector_length(value).into())?;
    Recipes { out, features, ty }.apply(op, lane, operands)
}

struct Recipes<'a, 'b> {
    out: &'a mut Emitter<'b>,
    features: Features,
    /// The longest vector of the operation at hand.
    ty: Type,
}

/// What the names of instructions end with for integer lanes of this size.
fn letter(lane: Type) -> &'static str {
    ["b", "w", "d", "q"][lane.size().ilog2() as usize]
}

/// And for float lanes.
fn packed(lane: Type) -> &'static str {
    if lane.size() == 4 { "ps" } else { "pd" }
}

impl Recipes<'_, '_> {
    fn apply(&mut self, op: VectorOp, lane: Type, operands: [Value; 3]) -> Option<Value> {
        let [first, second, third] = operands;
        match op {
            VectorOp::Unary(op) => self.unary(op, lane, first),
            VectorOp::Binary(op) => self.binary(op, lane, first, second),
            VectorOp::Compare(op) => self.compare(op, lane, first, second),
            VectorOp::Convert(op) => self.convert(op, lane, first),
            VectorOp::WidenLow(op) => self.widen(op, lane, first, false),
            VectorOp::WidenHigh(op) => self.widen(op, lane, first, true),
            VectorOp::Narrow(op) => self.narrow(op, lane, first, second),
            VectorOp::Special(special) => match special {
                Special::Abs => self.magnitude(lane, first),
                Special::Select => self.select(first, second, third),
                Special::Splat => self.splat(lane, first),
                Special::Extract => self.extract(lane, first, second),
                Special::Insert => self.insert(lane, first, second, third),
                Special::Shuffle => self.shuffle_by(lane, first, second, third),
                Special::Join => self.join(first, second),
                Special::ClampSigned | Special::ClampUnsigned => {
                    self.clamp(special, lane, first, second)
                }
                Special::SumDistances => self.row("psadbw", &[first, second]),
                Special::SumProducts => self.row("pmaddwd", &[first, second]),
                Special::LoadMasked => self.load_masked(lane, first, second),
                Special::StoreMasked => self.store_masked(lane, first, second, third),
                _ => self.extreme(special, lane, first, second),
            },
        }
    }

    fn row(&mut self, name: &str, operands: &[Value]) -> Option<Value> {
        self.row_with(name, operands, 0)
    }

    /// An instruction on vectors of the length at hand. An operand of another length is cut short, or gets unknown lanes.
    fn row_with(&mut self, name: &str, operands: &[Value], immediate: u8) -> Option<Value> {
        let instruction = Instruction::named(name)?;
        let row = instruction.row();
        let length = if row.has(b'X') { 16 } else { self.ty.size() };
        row.encoding(length, false, self.features).ok()?;
        let mut fitted = [Value::new(0); 3];
        for (position, letter) in instruction.letters().enumerate() {
            fitted[position] = self.cast(operands[position], operand_type(letter, length));
        }
        let op = instruction.on(&fitted[..operands.len()], immediate);
        Some(self.out.emit(op, instruction.result_type(length)))
    }

    /// The same register as another type.
    fn cast(&mut self, value: Value, to: Type) -> Value {
        match self.out.function.ty(value) {
            from if from == to => value,
            from if from.is_integer() => self.out.resize_unsigned(value, to),
            _ => {
                let cast = Instruction::named("cast").expect("the table has this row");
                self.out.emit(cast.on(&[value], 0), to)
            }
        }
    }

    /// Runs part of a recipe on vectors of another length.
    fn at<T>(&mut self, ty: Type, part: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.ty, ty);
        let result = part(self);
        self.ty = outer;
        result
    }

    fn half_type(&self) -> Option<Type> {
        Type::vector_of_size((self.ty.size() / 2).into())
    }

    fn constant(&mut self, lane: Type, bits: u64) -> Value {
        self.out
            .function
            .add_constant(self.ty, repeated(lane, bits.into()))
    }

    fn zero(&mut self) -> Value {
        self.out.function.add_constant(self.ty, 0)
    }

    fn bitwise(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.out.vector(op, Type::I64, &[left, right])
    }

    fn bitwise_with(&mut self, op: BinaryOp, lane: Type, left: Value, bits: u64) -> Value {
        let right = self.constant(lane, bits);
        self.bitwise(op, left, right)
    }

    fn select(&mut self, mask: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let is_zero = |value| self.out.function.constant(value) == Some(0);
        if is_zero(if_false) {
            return Some(self.bitwise(BinaryOp::And, mask, if_true));
        }
        if is_zero(if_true) {
            return self.and_not(mask, if_false);
        }
        // The immediate is the truth table of a choice.
        if let Some(chosen) = self.row_with("pternlogd", &[mask, if_true, if_false], 0xca) {
            return Some(chosen);
        }
        if let Some(chosen) = self.row("pblendvb.vex", &[if_false, if_true, mask]) {
            return Some(chosen);
        }
        let first = self.bitwise(BinaryOp::And, mask, if_true);
        let second = self.and_not(mask, if_false)?;
        Some(self.bitwise(BinaryOp::Or, first, second))
    }

    fn and_not(&mut self, inverted: Value, other: Value) -> Option<Value> {
        self.row("pandn", &[inverted, other])
            .or_else(|| self.row("andnps", &[inverted, other]))
    }

    fn load_masked(&mut self, lane: Type, address: Value, mask: Value) -> Option<Value> {
        if lane.size() >= 4
            && let Some(loaded) =
                self.row(&format!("maskmov{}.load", packed(lane)), &[mask, address])
        {
            return Some(loaded);
        }
        let bits = self.row(&format!("pmov{}2m", letter(lane)), &[mask])?;
        let zero = self.zero();
        self.row(
            &format!("movdqu{}.load", lane.bits()),
            &[zero, bits, address],
        )
    }

    fn store_masked(
        &mut self,
        lane: Type,
        address: Value,
        mask: Value,
        value: Value,
    ) -> Option<Value> {
        if let Some(bits) = self.row(&format!("pmov{}2m", letter(lane)), &[mask]) {
            return self.row(
                &format!("movdqu{}.store", lane.bits()),
                &[address, bits, value],
            );
        }
        if lane.size() < 4 {
            return None;
        }
        self.row(
            &format!("maskmov{}.store", packed(lane)),
            &[address, mask, value],
        )
    }
}
