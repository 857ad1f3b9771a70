//! Computes expressions in D, and stores them.
//!
//! The CPU has one operand besides D, in A or where A points. An expression that can be brought there without
//! touching D is *at hand*; an operation needs a temporary only if neither of its operands is.

use super::Selector;
use crate::asm::{Compute, compute};
use crate::memory::TEMP;
use crate::optimize::code::Address;
use crate::optimize::expr::{Expr, Variable};
use crate::translate::emit;
use crate::vm::{BinaryOp, UnaryOp};

/// The largest offset that is reached by counting in A: when D is free for the sum, and when it is not.
const CHEAP_OFFSET: u16 = 3;
const AT_HAND_OFFSET: u16 = 8;

/// An address as a base and a constant.
fn split(address: &Expr) -> (&Expr, i16) {
    match address {
        Expr::Binary(BinaryOp::Add, base, offset) if let Expr::Constant(offset) = **offset => {
            (base, offset)
        }
        _ => (address, 0),
    }
}

fn is_within(expr: &Expr, largest_offset: u16) -> bool {
    match expr {
        Expr::Constant(_) | Expr::Variable(_) => true,
        Expr::Memory(address) => {
            let (base, offset) = split(address);
            offset.unsigned_abs() <= largest_offset && is_within(base, largest_offset)
        }
        _ => false,
    }
}

pub(super) fn is_at_hand(expr: &Expr) -> bool {
    is_within(expr, AT_HAND_OFFSET)
}

fn is_location(expr: &Expr) -> bool {
    matches!(expr, Expr::Variable(_) | Expr::Memory(_))
}

/// `D=D op A`, and `D=A op D`.
fn operations(op: BinaryOp) -> (Compute, Compute) {
    match op {
        BinaryOp::Add => (compute!("D=D+A"), compute!("D=D+A")),
        BinaryOp::And => (compute!("D=D&A"), compute!("D=D&A")),
        BinaryOp::Or => (compute!("D=D|A"), compute!("D=D|A")),
        _ => (compute!("D=D-A"), compute!("D=A-D")),
    }
}

/// The constants that the ALU makes by itself, into D.
fn small_constant(value: &Expr) -> Option<Compute> {
    match value {
        Expr::Constant(0) => Some(compute!("D=0")),
        Expr::Constant(1) => Some(compute!("D=1")),
        Expr::Constant(-1) => Some(compute!("D=-1")),
        _ => None,
    }
}

/// An operation of the ALU on one operand: that operand, and the instruction that computes it from D into D.
fn one_operand(expr: &Expr) -> Option<(&Expr, Compute)> {
    match (expr, split(expr)) {
        (Expr::Unary(UnaryOp::Neg, operand), _) => Some((operand, compute!("D=-D"))),
        (Expr::Unary(UnaryOp::Not, operand), _) => Some((operand, compute!("D=!D"))),
        (_, (operand, 1)) => Some((operand, compute!("D=D+1"))),
        (_, (operand, -1)) => Some((operand, compute!("D=D-1"))),
        _ => None,
    }
}

impl Selector<'_, '_> {
    pub(super) fn starts_from_d(&self, expr: &Expr) -> bool {
        self.in_d
            .as_ref()
            .is_some_and(|known| expr.any(&|part| part == known))
    }

    /// Computes `expr` in D.
    pub(super) fn value(&mut self, expr: &Expr) {
        if let Some(compute) = small_constant(expr) {
            return self.compute(compute);
        }
        if let Some((operand, compute)) = one_operand(expr) {
            return self.apply(compute, operand);
        }
        match expr {
            Expr::Constant(value @ 0..) => emit!(self, @(*value as u16), "D=A"),
            Expr::Constant(value) => emit!(self, @(!*value as u16), "D=!A"),
            Expr::Double(operand) => {
                self.value(operand);
                emit!(self, "A=D", "D=D+A");
            }
            Expr::Binary(op, left, right) if op.is_comparison() => self.truth(*op, left, right),
            Expr::Binary(op, left, right) => self.operation(*op, left, right),
            _ => self.apply(compute!("D=D"), expr),
        }
    }

    /// Carries out `compute`, which is written for an operand in D.
    fn apply(&mut self, compute: Compute, operand: &Expr) {
        if is_location(operand) {
            self.point_at(operand);
            self.compute(compute.with_operands_swapped().on_m());
        } else {
            self.value(operand);
            self.compute(compute);
        }
    }

    fn operation(&mut self, op: BinaryOp, left: &Expr, right: &Expr) {
        let (forward, backward) = operations(op);
        let prefers_right_first = match right {
            _ if self.starts_from_d(left) => false,
            Expr::Constant(_) => is_within(left, CHEAP_OFFSET),
            _ => self.starts_from_d(right) || !is_within(right, CHEAP_OFFSET),
        };
        if is_at_hand(left) && (prefers_right_first || !is_at_hand(right)) {
            self.value(right);
            self.combine(backward, left);
        } else if let (BinaryOp::Add, Expr::Constant(value @ -32767..0)) = (op, right) {
            self.value(left);
            emit!(self, @(value.unsigned_abs()), "D=D-A");
        } else {
            let right = if is_at_hand(right) {
                right.clone()
            } else {
                self.copy(right)
            };
            self.value(left);
            self.combine(forward, &right);
        }
    }

    /// Carries out `compute`, which is written for an operand in A, on one that is at hand.
    fn combine(&mut self, compute: Compute, operand: &Expr) {
        if let Expr::Constant(_) = operand {
            self.count_in_a(operand);
            self.compute(compute);
        } else {
            self.point_at_hand(operand);
            self.compute(compute.on_m());
        }
    }

    /// Computes `expr` into a new slot.
    pub(super) fn copy(&mut self, expr: &Expr) -> Expr {
        let slot = self.new_slot();
        self.store(expr, |selector| selector.load(selector.slot(slot)));
        slot.into()
    }

    /// Points A at a location that is at hand.
    pub(super) fn point_at_hand(&mut self, location: &Expr) {
        let address = match *location {
            Expr::Memory(ref address) => return self.count_in_a(address),
            Expr::Variable(Variable::Slot(slot)) => self.slot(slot),
            Expr::Variable(Variable::Static(module, index)) => {
                Address::Static(self.labels.static_variable(module, index))
            }
            Expr::Variable(Variable::Temp(index)) => Address::Number(TEMP + index),
            _ => unreachable!("only variables and memory are locations"),
        };
        self.load(address);
    }

    /// Computes in A something at hand, plus a small constant.
    fn count_in_a(&mut self, expr: &Expr) {
        match split(expr) {
            (&Expr::Constant(value @ 0..), _) => self.load(value as u16),
            (&Expr::Constant(value), _) => emit!(self, @(!value as u16), "A=!A"),
            (base, offset) => {
                let step = match offset {
                    ..0 => compute!("A=A-1"),
                    0 => compute!("A=A"),
                    1.. => compute!("A=A+1"),
                };
                self.point_at_hand(base);
                self.compute(step.on_m());
                for _ in 1..offset.unsigned_abs() {
                    self.compute(step);
                }
            }
        }
    }

    /// Points A at any location, using D if that is shorter.
    fn point_at(&mut self, location: &Expr) {
        match location {
            Expr::Memory(address) if !is_within(location, CHEAP_OFFSET) => {
                self.value(address);
                emit!(self, "A=D");
            }
            _ => self.point_at_hand(location),
        }
    }

    /// Stores `value` where `point` makes A point, which it does without touching D.
    pub(super) fn store(&mut self, value: &Expr, point: impl FnOnce(&mut Self)) {
        let constant = small_constant(value);
        if constant.is_none() {
            self.value(value);
        }
        point(self);
        self.compute(
            constant
                .unwrap_or(compute!("D"))
                .writing_as(compute!("M=0")),
        );
    }

    pub(super) fn assign(&mut self, location: &Expr, value: &Expr) {
        let to_m = |compute: Compute| compute.writing_as(compute!("M=0"));
        let also_to_m = |compute: Compute| compute.on_m().also_writing(compute!("M=0"));
        match (location, value, small_constant(value), one_operand(value)) {
            (_, _, Some(constant), _) => {
                self.point_at(location);
                self.compute(to_m(constant));
            }
            (_, _, _, Some((operand, compute))) if operand == location => {
                self.point_at(location);
                self.compute(also_to_m(compute.with_operands_swapped()));
            }
            (_, Expr::Binary(op, left, right), ..)
                if !op.is_comparison()
                    && is_at_hand(location)
                    && [&**left, &**right].contains(&location) =>
            {
                let (forward, backward) = operations(*op);
                let (other, compute) = if **left == *location {
                    (right, backward)
                } else {
                    (left, forward)
                };
                self.value(other);
                self.point_at_hand(location);
                self.compute(also_to_m(compute));
            }
            (Expr::Memory(address), ..) if !is_at_hand(location) => {
                // With the address plus the value in D, subtracting either gives the other.
                let value = if matches!(value, Expr::Constant(_) | Expr::Variable(_)) {
                    value.clone()
                } else {
                    self.copy(value)
                };
                self.value(address);
                self.combine(compute!("D=D+A"), &value);
                self.compute(if is_location(&value) {
                    compute!("A=D-M")
                } else {
                    compute!("A=D-A")
                });
                emit!(self, "M=D-A");
            }
            _ => self.store(value, |selector| selector.point_at_hand(location)),
        }
        self.in_d = None;
        if matches!(location, Expr::Variable(_)) && small_constant(value).is_none() {
            self.in_d = Some(location.clone());
        }
    }
}
