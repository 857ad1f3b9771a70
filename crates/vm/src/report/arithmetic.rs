//! Reports of arithmetic whose result C leaves undefined.

use quad_ir::{BinaryOp, Conversion, Type, eval};

use super::{Kind, Report};
use crate::memory::Datum;

pub fn bad_operation(
    kind: Kind,
    op: BinaryOp,
    ty: Type,
    left: Datum,
    (count_type, right): (Type, Datum),
) -> Report {
    let is_unsigned = matches!(op, BinaryOp::UDiv | BinaryOp::URem | BinaryOp::LShr);
    let left = if is_unsigned {
        left.bits.to_string()
    } else {
        eval::sign_extend(ty, left.bits).to_string()
    };
    let (right, width) = (eval::sign_extend(count_type, right.bits), ty.bits());
    let sign = match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::SDiv | BinaryOp::UDiv => "/",
        BinaryOp::SRem | BinaryOp::URem => "%",
        BinaryOp::Shl => "<<",
        _ => ">>",
    };
    let message = match kind {
        Kind::DivisionByZero => format!("{left} {sign} 0 divides by zero"),
        Kind::BadShift if right < 0 => format!("shift by the negative count {right}"),
        Kind::BadShift if right >= width.into() => {
            format!("shift by {right} of a value that has only {width} bits")
        }
        _ => format!(
            "{left} {sign} {right} does not fit in {}",
            integer_name(ty, true)
        ),
    };
    Report::fault(kind, message)
}

pub fn bad_conversion(op: Conversion, from: Type, to: Type, bits: u128) -> Report {
    // The shortest text for a `float` may hide that it is just too large.
    let number = match from {
        Type::F32 => format!("{:?}", f64::from(f32::from_bits(bits as u32))),
        _ => eval::format_float(from, bits),
    };
    let target = integer_name(to, op == Conversion::FloatToSigned);
    Report::fault(
        Kind::FloatCast,
        format!("{number} does not fit in {target}"),
    )
}

fn integer_name(ty: Type, is_signed: bool) -> String {
    let name = ["char", "short", "int", "long", "__int128"][ty.size().ilog2() as usize];
    format!("'{}{name}'", if is_signed { "" } else { "unsigned " })
}
