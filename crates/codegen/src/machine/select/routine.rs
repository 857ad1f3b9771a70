//! Arithmetic that libgcc does, where the processor cannot.

use quad_ir::{BinaryOp, Comparison, Conversion, Type, Value};

use super::{Select, Selector};
use crate::machine::register::Reg;

/// What libgcc calls a type in the names of its functions.
fn mode(ty: Type) -> &'static str {
    match ty {
        Type::F16 => "hf",
        Type::F32 => "sf",
        Type::F64 => "df",
        Type::F80 => "xf",
        Type::F128 => "tf",
        Type::I128 => "ti",
        Type::I64 => "di",
        _ => "si",
    }
}

impl<P: Select> Selector<'_, P> {
    /// Arithmetic on an `f128`, or the division of an `i128`.
    pub fn binary_by_routine(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        let ty = self.ty(value);
        let verb = match op {
            BinaryOp::FAdd => "add",
            BinaryOp::FSub => "sub",
            BinaryOp::FMul => "mul",
            BinaryOp::FDiv | BinaryOp::SDiv => "div",
            BinaryOp::UDiv => "udiv",
            BinaryOp::SRem => "mod",
            BinaryOp::URem => "umod",
            _ => return self.unsupported(op.name(), ty),
        };
        self.compute_by_routine(value, &format!("__{verb}{}3", mode(ty)), &[left, right]);
    }

    pub fn convert_by_routine(&mut self, value: Value, op: Conversion, operand: Value) {
        let from = self.ty(operand);
        let to = self.ty(value);
        let (verb, suffix) = match op {
            Conversion::SignedToFloat => ("float", ""),
            Conversion::UnsignedToFloat => ("floatun", ""),
            Conversion::FloatToSigned => ("fix", ""),
            Conversion::FloatToUnsigned => ("fixuns", ""),
            _ if to.bits() > from.bits() => ("extend", "2"),
            _ => ("trunc", "2"),
        };
        let name = format!("__{verb}{}{}{suffix}", mode(from), mode(to));
        self.compute_by_routine(value, &name, &[operand]);
    }

    /// Compares two `f128`s. Gives an `i32` that stands to zero as `left` does to `right`, or for
    /// [`Comparison::FUnordered`], that is other than zero if they are.
    pub fn compare_by_routine(&mut self, op: Comparison, left: Value, right: Value) -> Reg {
        let verb = if op == Comparison::FUnordered {
            "unord"
        } else {
            &op.name()[1..]
        };
        let answer = self.temporary();
        let arguments = [left.into(), right.into()];
        self.call_routine(&format!("__{verb}tf2"), &arguments, Type::I32, Some(answer));
        answer
    }
}
