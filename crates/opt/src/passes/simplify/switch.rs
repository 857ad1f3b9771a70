//! The cases of a switch that an earlier branch has ruled out.
//!
//! ```c
//! if (state != 0) switch (state) { case 0: impossible(); … }    // The call goes.
//! ```

use quad_base::IdRange;
use quad_ir::{BlockId, Case, CaseId, Comparison, Edge, Value, edit};

use super::Walk;
use crate::support::condition::{Condition, Term};

/// Each edge looks at each case.
const MOST_CASES: usize = 16;

impl Walk<'_> {
    /// An edge whose cases cannot happen becomes a copy of the default one, so that all edges keep their numbers.
    pub(super) fn close_excluded_edges(
        &mut self,
        block: BlockId,
        value: Value,
        cases: IdRange<CaseId>,
    ) {
        if cases.len() > MOST_CASES {
            return;
        }
        let edges = self.values.function.blocks[block].edges;
        let default = self.values.function.edges[edges.at(0)];
        for (index, edge) in edges.iter().enumerate().skip(1) {
            let is_open = cases.iter().any(|id| {
                let case = self.values.function.cases[id];
                case.edge as usize == index && !self.is_excluded(value, case)
            });
            let function = &mut *self.values.function;
            if is_open || function.edges[edge].target == default.target {
                continue;
            }
            let args = edit::Values::from_slice(&function.operands[default.args]);
            function.edges[edge] = Edge {
                args: function.operands.push_all(args),
                ..default
            };
            self.is_taken[edge] = false;
        }
    }

    fn is_excluded(&mut self, left: Value, case: Case) -> bool {
        let matches = Condition {
            op: Comparison::Equal,
            left,
            right: Term::Constant(case.low),
        };
        case.low == case.high && self.values.recall(matches) == Some(false)
    }
}
