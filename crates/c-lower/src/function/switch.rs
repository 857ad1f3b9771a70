//! `switch`. The back end chooses between tables and comparisons.

use quad_c_frontend::ast::{ExprId, StmtId, Switch};
use quad_ir::{BinaryOp, BlockId, Case, Comparison, Likelihood, Type, Value, eval};

use super::Lowering;

impl Lowering<'_, '_> {
    pub(super) fn switch(&mut self, value: ExprId, body: StmtId, switch: &Switch) {
        let (value, ty, end) = (self.value(value), self.node(value).ty, self.builder.block());
        let value = self.widen(value, ty);
        let default = switch.default.map_or(end, |label| self.label_block(label));
        if self.builder.ty(value) == Type::I128 {
            self.compare_each(value, switch, default);
        } else {
            self.dispatch(value, switch, default);
        }
        let targets = self.jump_targets(
            switch
                .cases
                .iter()
                .map(|case| case.label)
                .chain(switch.default),
        );
        let outer = std::mem::replace(&mut self.frame.scope.case_targets, targets);
        self.breakable(body, end, None);
        self.frame.scope.case_targets = outer;
        self.builder.start(end);
    }

    fn dispatch(&mut self, value: Value, switch: &Switch, default: BlockId) {
        let ty = self.builder.ty(value);
        let (mut cases, mut targets) = (Vec::with_capacity(switch.cases.len()), vec![default]);
        for case in &switch.cases {
            let [low, high] =
                [case.low, case.high].map(|bound| eval::sign_extend(ty, bound as u128) as i64);
            let edge = targets.len() as u32;
            targets.push(self.label_block(case.label));
            // The IR's cases are signed, so an unsigned range may wrap around.
            if low <= high {
                cases.push(Case { low, high, edge });
            } else {
                let largest = i64::MAX >> (64 - ty.bits());
                cases.extend([
                    Case {
                        low,
                        high: largest,
                        edge,
                    },
                    Case {
                        low: !largest,
                        high,
                        edge,
                    },
                ]);
            }
        }
        self.builder.switch(value, cases, &targets);
    }

    fn compare_each(&mut self, value: Value, switch: &Switch, default: BlockId) {
        for case in &switch.cases {
            let [low, span] = [case.low, case.high.wrapping_sub(case.low)]
                .map(|bits| self.builder.constant(Type::I128, bits as u128));
            let distance = self.builder.binary(BinaryOp::Sub, value, low);
            let is_inside = self.builder.compare(Comparison::ULessEqual, distance, span);
            let (target, next) = (self.label_block(case.label), self.builder.block());
            self.builder
                .branch(is_inside, Likelihood::Unknown, target, next);
            self.builder.start(next);
        }
        self.builder.jump(default);
    }
}
