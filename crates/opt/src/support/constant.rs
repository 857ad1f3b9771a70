//! What instructions do when their operands are constants.

use quad_ir::{Comparison, Function, Op, Type, Value, eval};

/// The result of `op`, if `known` gives the bits of each operand.
#[inline]
pub fn evaluate(
    function: &Function,
    op: Op,
    ty: Type,
    known: impl Fn(Value) -> Option<u128>,
) -> Option<u128> {
    let bits = match op {
        Op::Unary { op, operand } => eval::unary(op, ty, known(operand)?)?,
        Op::Binary {
            op, left, right, ..
        } => eval::binary(op, ty, known(left)?, known(right)?)?,
        Op::Compare { op, left, right } => {
            eval::compare(op, function.ty(left), known(left)?, known(right)?).into()
        }
        Op::Overflows { op, left, right } => {
            eval::overflows(op, function.ty(left), known(left)?, known(right)?).into()
        }
        Op::Convert { op, operand } => {
            eval::convert(op, function.ty(operand), ty, known(operand)?)?
        }
        Op::Vector { .. } => return Some(eval::truncate(ty, function.fold_vector(op, known)?)),
        _ => return None,
    };
    // Which NaN an operation makes is the processor's business.
    let is_nan = matches!(op, Op::Binary { .. })
        && ty.is_float()
        && eval::compare(Comparison::FUnordered, ty, bits, bits);
    (!is_nan && function.may_fold(op, ty, known)).then_some(bits)
}

/// The index of the edge that a branch or switch takes, if `known` gives the bits of its operand.
pub fn chosen_edge(
    function: &Function,
    terminator: Op,
    known: impl Fn(Value) -> Option<u128>,
) -> Option<usize> {
    match terminator {
        Op::Branch { condition, .. } => Some(usize::from(known(condition)? == 0)),
        Op::Switch { value, cases } => {
            let integer = eval::sign_extend(function.ty(value), known(value)?) as i64;
            let cases = &function.cases[cases];
            let position = cases.partition_point(|case| case.high < integer);
            match cases.get(position) {
                Some(case) if case.low <= integer => Some(case.edge as usize),
                _ => Some(0),
            }
        }
        _ => None,
    }
}

/// The bits that a value of at most 64 bits has.
#[inline]
pub fn mask(ty: Type) -> u64 {
    u64::MAX >> (64 - ty.bits().clamp(1, 64))
}
