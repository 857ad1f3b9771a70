//! Expressions that choose where control goes: the textbook's jumping code, or short-circuit evaluation.
//!
//! A condition is not computed and then tested. It gets the two blocks to go to, and passes them down, so `!` only
//! swaps them and `&&` and `||` make no value at all.
//!
//! ```text
//! if (a && !b) x(); else y();        branch a, rest, no
//!                              rest: branch b, no, yes
//! ```

use quad_base::limits::with_stack;
use quad_c_frontend::ast::{CastKind, CompareOp, ExprId, ExprKind, UnaryOp};
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::{IntKind, Ty};
use quad_ir::{BlockId, Likelihood, Type, Value};

use super::Lowering;
use crate::emit::{Emitter, Join, arithmetic};

/// Where control goes from a condition, and whether it is expected to hold.
#[derive(Clone, Copy)]
pub struct Fork {
    if_true: BlockId,
    if_false: BlockId,
    likelihood: Likelihood,
}

impl Fork {
    pub fn new(if_true: BlockId, if_false: BlockId) -> Fork {
        Fork {
            if_true,
            if_false,
            likelihood: Likelihood::Unknown,
        }
    }

    fn negated(self) -> Fork {
        Fork {
            if_true: self.if_false,
            if_false: self.if_true,
            likelihood: self.likelihood.negated(),
        }
    }
}

impl Lowering<'_> {
    /// Goes one way or the other by the truth of `expr`. Gives the outcome if it is always the same.
    pub(super) fn branch(&mut self, expr: ExprId, fork: Fork) -> Option<bool> {
        let same = |this: &mut Self, operand, fork| with_stack(|| this.branch(operand, fork));
        let negated = |this: &mut Self, operand| Some(!same(this, operand, fork.negated())?);
        let out = &self.out;
        let node = out.node(expr);
        match node.kind {
            ExprKind::And(left, right) => self.short_circuit(left, right, false, fork),
            ExprKind::Or(left, right) => self.short_circuit(left, right, true, fork),
            ExprKind::Unary(UnaryOp::Not, operand) => negated(self, operand),
            ExprKind::Compare(CompareOp::Equal, left, right) if is_zero(out, right) => {
                negated(self, left)
            }
            ExprKind::Compare(CompareOp::NotEqual, left, right) if is_zero(out, right) => {
                same(self, left, fork)
            }
            ExprKind::Cast {
                kind: CastKind::Scalar,
                operand,
                ..
            } if keeps_truth(out, out.node(operand).ty, node.ty) => same(self, operand, fork),
            ExprKind::Comma(left, right) => {
                self.effect(left);
                same(self, right, fork)
            }
            ExprKind::Builtin {
                builtin: Builtin::Expect,
                arguments,
            } => {
                let arguments = &out.unit.ast.arguments[arguments];
                let expected = self.value(arguments[1]);
                let likelihood = match self.out.known(expected) {
                    Some(0) => Likelihood::Unlikely,
                    Some(_) => Likelihood::Likely,
                    None => fork.likelihood,
                };
                same(self, arguments[0], Fork { likelihood, ..fork })
            }
            _ => {
                let value = self.value(expr);
                branch_on_value(&mut self.out, value, node.ty, fork)
            }
        }
    }

    /// The right operand is skipped if the left one's truth is `decisive`: false for `&&`, and true for `||`.
    fn short_circuit(
        &mut self,
        left: ExprId,
        right: ExprId,
        decisive: bool,
        fork: Fork,
    ) -> Option<bool> {
        let rest = self.out.builder.block();
        let (mut first, rarely_decided) = if decisive {
            (Fork::new(fork.if_true, rest), Likelihood::Unlikely)
        } else {
            (Fork::new(rest, fork.if_false), Likelihood::Likely)
        };
        // If `a && b` is likely, so is `a`. If it is unlikely, that says nothing about `a`.
        if fork.likelihood == rarely_decided {
            first.likelihood = rarely_decided;
        }
        let left = with_stack(|| self.branch(left, first));
        if left == Some(decisive) {
            return left;
        }
        self.out.builder.start(rest);
        let right = with_stack(|| self.branch(right, fork));
        if left.is_some() || right == Some(decisive) {
            right
        } else {
            None
        }
    }

    /// The value of type `ty` that `arm` computes for the outcome of `condition`.
    pub(super) fn choose(
        &mut self,
        condition: ExprId,
        ty: Type,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let if_true = self.out.builder.block();
        let if_false = self.out.builder.block();
        if let Some(holds) = self.branch(condition, Fork::new(if_true, if_false)) {
            self.out
                .builder
                .start(if holds { if_true } else { if_false });
            return arm(self, holds);
        }
        let join = Join::new(&mut self.out.builder, ty);
        for (block, holds) in [(if_true, true), (if_false, false)] {
            self.out.builder.start(block);
            let value = arm(self, holds);
            join.arrive(&mut self.out.builder, value);
        }
        join.finish(&mut self.out.builder)
    }
}

#[inline]
fn branch_on_value(out: &mut Emitter, mut value: Value, ty: Ty, fork: Fork) -> Option<bool> {
    // The IR tests a pointer, or an integer of up to 64 bits.
    if out.builder.ty(value).is_float()
        || out.scalar(ty).is_none()
        || out.builder.ty(value) == Type::I128
    {
        value = arithmetic::compare_with_zero(out, CompareOp::NotEqual, value, ty);
    }
    out.builder
        .branch(value, fork.likelihood, fork.if_true, fork.if_false);
    Some(out.known(value)? != 0)
}

fn is_zero(out: &Emitter, expr: ExprId) -> bool {
    let written = out.node(out.unit.ast.as_written(expr));
    matches!(written.kind, ExprKind::Integer(0)) && out.types.vector(out.node(expr).ty).is_none()
}

/// Whether a conversion takes zero, and nothing else, to zero.
fn keeps_truth(out: &Emitter, from: Ty, to: Ty) -> bool {
    match (out.types.integer(from), out.types.integer(to)) {
        (_, Some(IntKind::Bool)) => true,
        (Some(from), Some(to)) => from.width() <= to.width(),
        _ => false,
    }
}
