//! Decimal floats. Their bits travel as binary floats of the same size do, and every operation is a call of libgcc.

use quad_c_frontend::ast::{BinaryOp, CompareOp, NumberClass};
use quad_c_frontend::types::{DecimalKind, Ty};
use quad_ir::{Conversion, Type, Value};

use super::Emitter;
use super::conversion::{narrow, widen};

/// libgcc's name for each format.
fn mode(kind: DecimalKind) -> &'static str {
    ["sd", "dd", "td"][kind as usize]
}

fn call(out: &mut Emitter, name: &str, arguments: &[Value], result: Type) -> Value {
    out.call_library(&format!("__bid_{name}"), arguments, result)
}

#[cold]
pub fn binary(
    out: &mut Emitter,
    op: BinaryOp,
    kind: DecimalKind,
    left: Value,
    right: Value,
) -> Value {
    let name = match op {
        BinaryOp::Add => "add",
        BinaryOp::Subtract => "sub",
        BinaryOp::Multiply => "mul",
        _ => "div",
    };
    call(
        out,
        &format!("{name}{}3", mode(kind)),
        &[left, right],
        kind.carrier(),
    )
}

/// Each function gives an integer that compares with zero as its operands do.
#[cold]
pub fn compare(
    out: &mut Emitter,
    op: CompareOp,
    kind: DecimalKind,
    left: Value,
    right: Value,
) -> Value {
    let name = ["eq", "ne", "lt", "le", "gt", "ge"][op as usize];
    let order = call(
        out,
        &format!("{name}{}2", mode(kind)),
        &[left, right],
        Type::I32,
    );
    let zero = out.builder.integer(Type::I32, 0);
    out.builder
        .compare(op.ir_op(NumberClass::Signed), order, zero)
}

#[cold]
pub fn negate(out: &mut Emitter, kind: DecimalKind, value: Value) -> Value {
    let carrier = kind.carrier();
    let word = Type::integer_of_size(carrier.size().into())
        .expect("each format has the size of an integer");
    let bits = out.builder.convert(Conversion::Bitcast, value, word);
    let sign = out.builder.constant(word, 1 << (carrier.bits() - 1));
    let bits = out.builder.binary(quad_ir::BinaryOp::Xor, bits, sign);
    out.builder.convert(Conversion::Bitcast, bits, carrier)
}

/// One of the two types is decimal.
#[cold]
pub fn convert(out: &mut Emitter, value: Value, from: Ty, to: Ty) -> Value {
    let Some(name) = conversion_name(out, from, to) else {
        let [from_name, to_name] =
            [from, to].map(|ty| out.unit.quoted_type(ty, &out.session.names));
        return out.refuse(
            to,
            format!("converting {from_name} to {to_name} is not supported"),
        );
    };
    let value = widen(out, value, from);
    let result = call(
        out,
        &name,
        &[value],
        crate::shape::widened(out.value_type(to)),
    );
    narrow(out, result, to)
}

fn conversion_name(out: &Emitter, from: Ty, to: Ty) -> Option<String> {
    let types = out.types;
    let mode_of = |ty: Ty| match (types.decimal(ty), out.scalar(ty)?) {
        (Some(kind), _) => Some(mode(kind)),
        (_, Type::I8 | Type::I16 | Type::I32) => Some("si"),
        (_, Type::I64) => Some("di"),
        (_, Type::F32) => Some("sf"),
        (_, Type::F64) => Some("df"),
        (_, Type::F80) => Some("xf"),
        (_, Type::F128) => Some("tf"),
        _ => None,
    };
    let modes = format!("{}{}", mode_of(from)?, mode_of(to)?);
    let sign = |ty| {
        if types.is_signed(ty) || types.size(ty) < 4 {
            ""
        } else {
            "uns"
        }
    };
    if types.is_integer(from) {
        return Some(format!("float{}{modes}", sign(from)));
    }
    if types.is_integer(to) {
        return Some(format!("fix{}{modes}", sign(to)));
    }
    // Of two formats of one size, libgcc takes the decimal one for the wider.
    let width = |ty| (types.size(ty), types.decimal(ty).is_some());
    let direction = if width(from) < width(to) {
        "extend"
    } else {
        "trunc"
    };
    let suffix = if types.decimal(from).is_some() && types.decimal(to).is_some() {
        "2"
    } else {
        ""
    };
    Some(format!("{direction}{modes}{suffix}"))
}
