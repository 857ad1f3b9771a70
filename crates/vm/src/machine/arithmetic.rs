//! Operations on values of any type, with their checks, and with the bits of the result that are undefined.
//!
//! The rules for those bits are Memcheck's (Seward and Nethercote, 2005). Bitwise operations and shifts are exact. In a
//! sum or a product, an undefined bit spoils all above it. Otherwise it spoils the whole result.

use quad_fault::{Check, words};
use quad_ir::{BinaryOp, Comparison, Conversion, OverflowOp, Type, UnaryOp, eval};

use super::{Flow, Machine, floats};
use crate::Report;
use crate::bytecode::{Inst, Operation, ZERO};
use crate::memory::Datum;

fn spoiled_by(undefined: u128, bits: u128) -> Datum {
    Datum {
        bits,
        undefined: if undefined == 0 { 0 } else { !0 },
    }
}

impl Machine {
    /// The type and the value of the result.
    pub(super) fn calculate(
        &mut self,
        operation: Operation,
        ty: Type,
        inst: &Inst,
    ) -> Flow<(Type, Datum)> {
        let right_type = if let Operation::Binary { right, .. } = operation {
            right
        } else {
            ty
        };
        let left = self.datum(inst.left, 0, ty);
        let right = self.datum(inst.right, inst.constant, right_type);
        let either = left.undefined | right.undefined;
        let truth = |holds: bool, undefined: u128| {
            (
                Type::I32,
                Datum {
                    bits: holds.into(),
                    undefined: (undefined != 0).into(),
                },
            )
        };
        Ok(match operation {
            Operation::Unary(op) => (ty, self.unary(op, ty, left)),
            Operation::Binary { op, .. } if ty.is_float() => (
                ty,
                spoiled_by(
                    either,
                    floats::binary(op, ty, left.bits, right.bits, &mut self.registers.fenv),
                ),
            ),
            Operation::Binary { op, is_checked, .. } => {
                if op.is_division() && !right.is_defined() {
                    self.undefined("this divisor", &[inst.right])?;
                }
                if right.is_defined() {
                    self.check_binary(
                        op,
                        is_checked,
                        ty,
                        left,
                        eval::sign_extend(right_type, right.bits),
                    )
                    .inspect_err(|_| {
                        let suspect = if inst.right == ZERO {
                            inst.left
                        } else {
                            inst.right
                        };
                        self.culprit.set(self.narrator().source_of(suspect));
                    })?;
                }
                (ty, binary(op, ty, left, right))
            }
            Operation::Vector(op, lane) => (ty, self.lanes(op, lane, left, right)),
            Operation::Compare(op @ (Comparison::Equal | Comparison::NotEqual)) => {
                let surely_differ = (left.bits ^ right.bits) & !either != 0;
                truth(
                    eval::compare(op, ty, left.bits, right.bits),
                    if surely_differ { 0 } else { either },
                )
            }
            Operation::Compare(op) if ty.is_float() => {
                truth(eval::compare(op, ty, left.bits, right.bits), either)
            }
            Operation::Compare(op) => {
                if ty == Type::Ptr {
                    self.check_same_object(Check::PointerOrder, inst)?;
                }
                let is_sure = is_order_sure(op, ty, left, right);
                truth(
                    eval::compare(op, ty, left.bits, right.bits),
                    (!is_sure).into(),
                )
            }
            Operation::Overflows(op) => {
                truth(eval::overflows(op, ty, left.bits, right.bits), either)
            }
            Operation::Distance => {
                self.check_same_object(Check::PointerDifference, inst)?;
                (
                    Type::I64,
                    spoiled_by(either, left.bits.wrapping_sub(right.bits)),
                )
            }
            Operation::Convert(op, to) => (to, self.convert(op, ty, to, left)?),
            _ => unreachable!("{operation:?} is no calculation"),
        })
    }

    fn check_same_object(&self, check: Check, inst: &Inst) -> Flow {
        let left = self.cell(inst.left);
        let right = self.cell(inst.right);
        if !left.has_identity() || !right.has_identity() || left.key() == right.key() {
            return Ok(());
        }
        let operation = if check == Check::PointerOrder {
            "ordering"
        } else {
            "subtraction"
        };
        self.fault(check, || self.narrator().apart(operation, left, right))
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, operand: Datum) -> Datum {
        let bits = match op {
            UnaryOp::FSqrt => floats::sqrt(ty, operand.bits, &mut self.registers.fenv),
            _ => eval::unary(op, ty, operand.bits).unwrap_or(ty.bits().into()),
        };
        match op {
            UnaryOp::Not => Datum { bits, ..operand },
            UnaryOp::SwapBytes => Datum {
                bits,
                undefined: eval::unary(op, ty, operand.undefined).unwrap_or(!0),
            },
            _ => spoiled_by(operand.undefined, bits),
        }
    }

    fn check_binary(
        &self,
        op: BinaryOp,
        is_checked: bool,
        ty: Type,
        operand: Datum,
        right: i128,
    ) -> Flow {
        use BinaryOp::*;
        let left = eval::sign_extend(ty, operand.bits);
        let may_overflow = is_checked && operand.is_defined();
        let overflows = |op| {
            may_overflow && eval::overflows(op, ty, operand.bits, eval::truncate(ty, right as u128))
        };
        let check = match op {
            SDiv | SRem | UDiv | URem if right == 0 => Check::DivisionByZero,
            SDiv | SRem
                if operand.is_defined() && right == -1 && operand.bits == 1 << (ty.bits() - 1) =>
            {
                Check::SignedOverflow
            }
            Shl | LShr | AShr if !(0..ty.bits().into()).contains(&right) => Check::ShiftCount,
            Shl if may_overflow
                && eval::sign_extend(ty, eval::truncate(ty, operand.bits << right)) >> right
                    != left =>
            {
                Check::ShiftOverflow
            }
            Add if overflows(OverflowOp::SAdd) => Check::SignedOverflow,
            Sub if overflows(OverflowOp::SSub) => Check::SignedOverflow,
            Mul if overflows(OverflowOp::SMul) => Check::SignedOverflow,
            _ => return Ok(()),
        };
        let operator = op.operator().expect("only C's own operations fail");
        let is_signed = !matches!(op, UDiv | URem);
        self.fault(check, || {
            Report::new(
                words::Arithmetic {
                    check,
                    operator,
                    width: ty.bits(),
                    is_signed,
                    left,
                    right,
                }
                .to_string(),
            )
        })?;
        // The processor would stop the program here.
        if op.is_division() {
            return Err(self.signalled(8));
        }
        Ok(())
    }

    fn lanes(&mut self, op: BinaryOp, lane: Type, left: Datum, right: Datum) -> Datum {
        let mut whole = Datum::default();
        for shift in (0..128).step_by(lane.bits() as usize) {
            let [left, right] = [left, right].map(|datum| Datum {
                bits: eval::truncate(lane, datum.bits >> shift),
                undefined: eval::truncate(lane, datum.undefined >> shift),
            });
            let part = if lane.is_float() {
                spoiled_by(
                    left.undefined | right.undefined,
                    floats::binary(op, lane, left.bits, right.bits, &mut self.registers.fenv),
                )
            } else {
                binary(op, lane, left, right)
            };
            whole.bits |= eval::truncate(lane, part.bits) << shift;
            whole.undefined |= eval::truncate(lane, part.undefined) << shift;
        }
        whole
    }

    fn convert(&mut self, op: Conversion, from: Type, to: Type, operand: Datum) -> Flow<Datum> {
        if to.is_float() && op != Conversion::Bitcast {
            return Ok(spoiled_by(
                operand.undefined,
                floats::convert(op, from, to, operand.bits, &mut self.registers.fenv),
            ));
        }
        if !matches!(op, Conversion::FloatToSigned | Conversion::FloatToUnsigned) {
            let convert = |bits| eval::convert(op, from, to, bits).unwrap_or_default();
            return Ok(Datum {
                bits: convert(operand.bits),
                undefined: convert(operand.undefined),
            });
        }
        if let Some(bits) = eval::convert(op, from, to, operand.bits) {
            return Ok(spoiled_by(operand.undefined, bits));
        }
        if operand.is_defined() {
            self.fault(Check::FloatCast, || {
                crate::report::bad_conversion(op, from, to, operand.bits)
            })?;
        }
        // What an x86 processor gives.
        let wide = eval::convert(Conversion::FloatToSigned, from, Type::I64, operand.bits);
        let is_direct = op == Conversion::FloatToSigned && to.bits() >= 32;
        Ok(spoiled_by(
            operand.undefined,
            if is_direct {
                1 << (to.bits() - 1)
            } else {
                wide.unwrap_or(1 << 63)
            },
        ))
    }
}

fn binary(op: BinaryOp, ty: Type, left: Datum, right: Datum) -> Datum {
    use BinaryOp::*;
    let second = if op.is_shift() {
        right.bits % u128::from(ty.bits())
    } else {
        right.bits
    };
    let either = left.undefined | right.undefined;
    let undefined = match op {
        _ if either == 0 => 0,
        And => either & (left.bits | left.undefined) & (right.bits | right.undefined),
        Or => either & (!left.bits | left.undefined) & (!right.bits | right.undefined),
        Xor => either,
        Mul if left == Datum::default() || right == Datum::default() => 0,
        Add | Sub | Mul => either | either.wrapping_neg(),
        _ if op.is_shift() && right.is_defined() => {
            eval::binary(op, ty, left.undefined, second).unwrap_or(!0)
        }
        _ => !0,
    };
    Datum {
        bits: eval::binary(op, ty, left.bits, second).unwrap_or_default(),
        undefined,
    }
}

/// Whether an ordering comes out the same, whatever the undefined bits are.
fn is_order_sure(op: Comparison, ty: Type, left: Datum, right: Datum) -> bool {
    let sign = u128::from(op.is_signed()) << (ty.bits() - 1);
    let least = |datum: Datum| ((datum.bits ^ sign) & !datum.undefined) ^ sign;
    let most = |datum: Datum| ((datum.bits ^ sign) | datum.undefined) ^ sign;
    eval::compare(op, ty, least(left), most(right))
        == eval::compare(op, ty, most(left), least(right))
}
