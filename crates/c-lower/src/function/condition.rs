//! Expressions that choose where control goes.

use quad_base::limits::with_stack;
use quad_c_frontend::ast::{CastKind, CompareOp, ExprId, ExprKind, UnaryOp};
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::{IntKind, Ty};
use quad_ir::{BlockId, Likelihood, Op, Type, Value};

use super::Lowering;

impl Lowering<'_, '_> {
    /// Goes to the first target if `expr` is true, and to the second if not. Gives the outcome if it is always the same.
    #[inline]
    pub(super) fn branch(&mut self, expr: ExprId, targets: [BlockId; 2]) -> Option<bool> {
        self.branch_expecting(expr, targets, Likelihood::Unknown)
    }

    fn branch_expecting(
        &mut self,
        expr: ExprId,
        [if_true, if_false]: [BlockId; 2],
        likelihood: Likelihood,
    ) -> Option<bool> {
        let same = |this: &mut Self, operand| {
            with_stack(|| this.branch_expecting(operand, [if_true, if_false], likelihood))
        };
        let negated = |this: &mut Self, operand| {
            with_stack(|| this.branch_expecting(operand, [if_false, if_true], likelihood.negated()))
                .map(|holds| !holds)
        };
        let node = self.node(expr);
        match node.kind {
            ExprKind::And(left, right) => {
                self.short_circuit([left, right], false, [if_true, if_false], likelihood)
            }
            ExprKind::Or(left, right) => {
                self.short_circuit([left, right], true, [if_true, if_false], likelihood)
            }
            ExprKind::Unary(UnaryOp::Not, operand) => negated(self, operand),
            ExprKind::Compare(op, left, right) if op.is_equality() && self.is_zero(right) => {
                if op == CompareOp::Equal {
                    negated(self, left)
                } else {
                    same(self, left)
                }
            }
            ExprKind::Cast {
                kind: CastKind::Scalar,
                operand,
                ..
            } if self.keeps_truth(self.node(operand).ty, node.ty) => same(self, operand),
            ExprKind::Comma(left, right) => {
                self.effect(left);
                same(self, right)
            }
            ExprKind::Builtin {
                builtin: Builtin::Expect,
                arguments,
            } => {
                let [operand, expected] =
                    [0, 1].map(|position| self.unit.ast.arguments[arguments.at(position)]);
                let expected = self.value(expected);
                let likelihood = match self.builder.function.integer(expected) {
                    Some(0) => Likelihood::Unlikely,
                    Some(_) => Likelihood::Likely,
                    None => likelihood,
                };
                with_stack(|| self.branch_expecting(operand, [if_true, if_false], likelihood))
            }
            _ => {
                let mut condition = self.value(expr);
                if self.types.float(node.ty).is_some()
                    || self.scalar(node.ty).is_none()
                    || self.builder.ty(condition) == Type::I128
                {
                    condition = self.compare_with_zero(condition, node.ty, false);
                }
                self.builder
                    .branch(condition, likelihood, if_true, if_false);
                self.builder
                    .function
                    .integer(condition)
                    .map(|integer| integer != 0)
            }
        }
    }

    fn is_zero(&self, expr: ExprId) -> bool {
        matches!(
            self.node(self.unit.ast.as_written(expr)).kind,
            ExprKind::Integer(0)
        ) && self.types.vector(self.node(expr).ty).is_none()
    }

    /// Whether a conversion takes zero, and nothing else, to zero.
    fn keeps_truth(&self, from: Ty, to: Ty) -> bool {
        match (self.types.integer(from), self.types.integer(to)) {
            (_, Some(IntKind::Bool)) => true,
            (Some(from), Some(to)) => from.width() <= to.width(),
            _ => false,
        }
    }

    /// The right operand is skipped if the left one's truth is `decisive`.
    fn short_circuit(
        &mut self,
        [left, right]: [ExprId; 2],
        decisive: bool,
        targets: [BlockId; 2],
        likelihood: Likelihood,
    ) -> Option<bool> {
        let rest = self.builder.block();
        let (left_targets, rarely_decided) = match decisive {
            true => ([targets[0], rest], Likelihood::Unlikely),
            false => ([rest, targets[1]], Likelihood::Likely),
        };
        let left_likelihood = if likelihood == rarely_decided {
            likelihood
        } else {
            Likelihood::Unknown
        };
        let left = with_stack(|| self.branch_expecting(left, left_targets, left_likelihood));
        if left == Some(decisive) {
            return left;
        }
        self.builder.start(rest);
        with_stack(|| self.branch_expecting(right, targets, likelihood))
            .filter(|&right| left.is_some() || right == decisive)
    }

    /// The value of `&&` or `||`.
    pub(super) fn truth_value(&mut self, expr: ExprId) -> Value {
        self.choose(expr, Type::I32, |this, holds| {
            this.builder.integer(Type::I32, holds.into())
        })
    }

    pub(super) fn conditional(
        &mut self,
        condition: ExprId,
        [if_true, if_false]: [ExprId; 2],
        ty: Ty,
    ) -> Value {
        self.choose(condition, self.value_type(ty), |this, holds| {
            this.value(if holds { if_true } else { if_false })
        })
    }

    /// The value of type `ty` that `arm` computes for the outcome of `condition`.
    fn choose(
        &mut self,
        condition: ExprId,
        ty: Type,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let targets = [self.builder.block(), self.builder.block()];
        if let Some(holds) = self.branch(condition, targets) {
            self.builder.start(targets[usize::from(!holds)]);
            return arm(self, holds);
        }
        self.join(targets, ty, arm)
    }

    /// Fills the two blocks that a branch leads to, and brings their values together.
    pub(super) fn join(
        &mut self,
        targets: [BlockId; 2],
        ty: Type,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let has_value = ty != Type::Void;
        let join = self.builder.block_with_params(has_value.then_some(ty));
        for (block, holds) in targets.into_iter().zip([true, false]) {
            self.builder.start(block);
            let value = [arm(self, holds)];
            self.builder
                .jump_with(join, &value[..usize::from(has_value)]);
        }
        self.builder.start(join);
        self.builder
            .function
            .params_of(join)
            .first()
            .copied()
            .unwrap_or_else(|| self.builder.floating(Op::Undefined, Type::I32))
    }
}
