//! Which integers are never negative, even if they go round a loop.
//!
//! ```c
//! for (int i = 0; i < n; i++) sum += i % 10;    // `i` starts at 0 and grows, and must not overflow.
//! ```
//!
//! The proof is by induction. The value in question is assumed not to be negative, and then each value that it is made from
//! must pass the same test. One that has been met before passes, as the assumption covers it.

use quad_base::IdVec;
use quad_ir::edit::Values;
use quad_ir::{BinaryOp, Conversion, Function, Op, Value};

/// How many values one proof may visit.
const LONGEST_PROOF: usize = 24;

pub struct Signs {
    /// What the edges pass for each parameter. Those of the entry block have nothing.
    incoming: IdVec<Value, Vec<Value>>,
}

impl Signs {
    pub fn of(function: &Function) -> Signs {
        let mut incoming = IdVec::filled(Vec::new(), function.insts.len());
        for &block in &function.layout {
            for edge in function.edges_of(block) {
                let params = function.params_of(edge.target);
                for (&param, &arg) in params.iter().zip(&function.operands[edge.args]) {
                    incoming[param].push(arg);
                }
            }
        }
        for &param in function.params_of(function.entry()) {
            incoming[param].clear();
        }
        Signs { incoming }
    }

    pub fn is_natural(&self, function: &Function, value: Value) -> bool {
        let mut assumed = vec![value];
        let mut next = 0;
        while let Some(&value) = assumed.get(next) {
            next += 1;
            let Some(premises) = self.premises(function, value) else {
                return false;
            };
            for premise in premises {
                if assumed.len() > LONGEST_PROOF {
                    return false;
                } else if !assumed.contains(&premise) {
                    assumed.push(premise);
                }
            }
        }
        true
    }

    /// Values such that `value` is not negative if none of them is.
    fn premises(&self, function: &Function, value: Value) -> Option<Values> {
        use BinaryOp::*;
        let all = |values: &[Value]| Some(Values::from_slice(values));
        if let Some(integer) = function.integer(value) {
            return (integer >= 0).then(Values::new);
        }
        match function.op(value) {
            Op::Param if !self.incoming[value].is_empty() => all(&self.incoming[value]),
            Op::Compare { .. } => all(&[]),
            Op::Convert {
                op: Conversion::ZeroExtend,
                ..
            } => all(&[]),
            Op::Convert {
                op: Conversion::SignExtend,
                operand,
            } => all(&[operand]),
            Op::Select {
                if_true, if_false, ..
            } => all(&[if_true, if_false]),
            Op::Binary {
                op,
                no_overflow,
                left,
                right,
            } => match op {
                Add | Mul if no_overflow => all(&[left, right]),
                SDiv | Or | Xor => all(&[left, right]),
                LShr if function.integer(right).is_some_and(|count| {
                    (1..function.ty(value).bits().into()).contains(&count)
                }) =>
                {
                    all(&[])
                }
                SRem | UDiv | AShr | LShr => all(&[left]),
                URem | And => all(&[right]),
                _ => None,
            },
            _ => None,
        }
    }
}
