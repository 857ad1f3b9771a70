//! Comparisons and branches. A condition becomes jumps, with no 0 or -1 made on the way, which is called jumping code.
//!
//! ```text
//! if ((x = 0) | done)       becomes       @x, D=M, @yes, D;JEQ
//!                                         @done, D=M, @yes, D;JNE
//!                                         @no, 0;JMP
//! ```

use quad_base::Symbol;

use super::Selector;
use crate::asm::{Compute, compute};
use crate::optimize::code::Op;
use crate::optimize::expr::Expr;
use crate::translate::emit;
use crate::vm::{BinaryOp, UnaryOp};

impl Selector<'_, '_> {
    /// Goes to `yes` if `condition` is not 0, and otherwise to `no`. Expressions have no effects, so the right side
    /// of an `&` or `|` can be skipped.
    pub(super) fn branch(&mut self, condition: &Expr, yes: Symbol, no: Symbol) {
        let has_boolean = |left: &Expr, right: &Expr| left.is_boolean() || right.is_boolean();
        let not = |operand: &Expr| Expr::unary(UnaryOp::Not, operand.clone());
        let jump = match condition {
            Expr::Unary(UnaryOp::Not, operand) => match &**operand {
                _ if operand.is_boolean() => return self.branch(operand, no, yes),
                Expr::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                    if has_boolean(left, right) =>
                {
                    let dual = if *op == BinaryOp::And {
                        BinaryOp::Or
                    } else {
                        BinaryOp::And
                    };
                    return self.branch(&Expr::binary(dual, not(left), not(right)), yes, no);
                }
                _ => self
                    .test(BinaryOp::Eq, operand, &Expr::Constant(-1))
                    .with_opposite_jump(),
            },
            Expr::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                if has_boolean(left, right) =>
            {
                let undecided = self.new_label("next");
                if *op == BinaryOp::And {
                    self.branch(left, undecided, no)
                } else {
                    self.branch(left, yes, undecided)
                };
                self.add(Op::Label(undecided));
                return self.branch(right, yes, no);
            }
            Expr::Binary(op, left, right) if op.is_comparison() => self.test(*op, left, right),
            _ => self.sign_of(condition, compute!("D;JNE")),
        };
        self.load(yes);
        self.compute(jump);
        emit!(self, @no, "0;JMP");
    }

    /// Computes a comparison in D, as 0 or -1.
    pub(super) fn truth(&mut self, op: BinaryOp, left: &Expr, right: &Expr) {
        let jump = self.test(op, left, right);
        let holds = self.new_label("true");
        self.load(holds);
        self.compute(jump);
        if op == BinaryOp::Eq {
            emit!(self, "D=-1");
            self.add(Op::Label(holds));
            emit!(self, "D=!D");
        } else {
            let end = self.new_label("end");
            emit!(self, @end, "D=0;JMP");
            self.add(Op::Label(holds));
            emit!(self, "D=-1");
            self.add(Op::Label(end));
        }
    }

    fn sign_of(&mut self, expr: &Expr, jump: Compute) -> Compute {
        self.value(expr);
        jump
    }

    /// Computes something in D, and returns the jump that is taken on it if the comparison holds.
    fn test(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Compute {
        let difference = |left: &Expr| Expr::binary(BinaryOp::Sub, left.clone(), right.clone());
        match (left, right) {
            _ if op == BinaryOp::Eq => self.sign_of(&difference(left), compute!("D;JEQ")),
            (_, Expr::Constant(0)) => self.sign_of(left, compute!("D;JLT")),
            (_, Expr::Constant(1)) => self.sign_of(left, compute!("D;JLE")),
            _ if left.is_never_negative() && right.is_never_negative() => {
                self.sign_of(&difference(left), compute!("D;JLT"))
            }
            (Expr::Constant(bound), _) => self
                .test(op, right, &Expr::Constant(bound + 1))
                .with_opposite_jump(),
            _ => {
                // The difference overflows only if the signs differ, and then the left side's sign is the answer.
                // So against a right side that is not negative, the left is less if it *or* the difference is
                // negative; against one that is, if it *and* the difference are.
                let left = if let Expr::Variable(_) = left {
                    left.clone()
                } else {
                    self.copy(left)
                };
                if right.is_never_negative() || matches!(right, Expr::Constant(_)) {
                    let op = if right.is_never_negative() {
                        BinaryOp::Or
                    } else {
                        BinaryOp::And
                    };
                    return self.sign_of(
                        &Expr::binary(op, difference(&left), left),
                        compute!("D;JLT"),
                    );
                }
                let negative = self.new_label("negative");
                let end = self.new_label("end");
                self.value(right);
                emit!(self, @negative, "D;JLT");
                self.point_at_hand(&left);
                emit!(self, "D=M-D", "D=D|M", @end, "0;JMP");
                self.add(Op::Label(negative));
                self.point_at_hand(&left);
                emit!(self, "D=M-D", "D=D&M");
                self.add(Op::Label(end));
                compute!("D;JLT")
            }
        }
    }
}
