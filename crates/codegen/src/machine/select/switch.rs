//! Switches. A binary search finds the right cluster of cases, and a comparison, a bit test or a
//! table tells its cases apart.

use quad_ir::{Case, Comparison, Edge, Op, Type, Value};

use super::{Select, Selector, Targets};
use crate::machine::code::Label;
use crate::machine::isa::Basic;
use crate::machine::register::Reg;
use crate::machine::switch::{Cluster, Method, clusters, few_edges, merged, table_edges};

/// The most clusters that are tried one after another.
const LONGEST_CHAIN: usize = 3;

struct Switch<'a> {
    reg: Reg,
    ty: Type,
    edges: &'a [Edge],
    /// No value takes the default.
    is_exhaustive: bool,
    /// For each edge, the last table that sent it somewhere, and where.
    table_targets: Vec<Option<(usize, Label)>>,
}

impl<P: Select> Selector<'_, P> {
    pub(super) fn switch(&mut self, value: Value, cases: &[Case], edges: &[Edge]) {
        let reg = self.reg(value);
        let ty = self.ty(value);
        self.share(reg);
        let default = self.function.insts_of(edges[0].target);
        let is_exhaustive =
            self.is_thorough && default.len() == 1 && self.op(default[0]) == Op::Unreachable;
        let mut switch = Switch {
            reg,
            ty,
            edges,
            is_exhaustive,
            table_targets: vec![None; edges.len()],
        };
        let cases = merged(cases, edges);

        let clusters = clusters(&cases, self.options.level, !self.options.avoids_jump_tables);
        self.search(&mut switch, &clusters);
    }

    /// Several blocks of the search may take one edge, and each needs a place for its own moves.
    fn case_target(&mut self, switch: &Switch, edge: u32) -> Label {
        let edge = switch.edges[edge as usize];
        if self.is_thorough {
            self.edge_block(edge)
        } else {
            self.edge(edge, false)
        }
    }

    fn search_block(&mut self, switch: &mut Switch, clusters: &[Cluster]) -> Label {
        if clusters.is_empty() {
            self.case_target(switch, 0)
        } else {
            self.side_block(|this| this.search(switch, clusters))
        }
    }

    fn search(&mut self, switch: &mut Switch, clusters: &[Cluster]) {
        if clusters.len() > LONGEST_CHAIN {
            let (lower, upper) = clusters.split_at(clusters.len() / 2);
            let if_false = self.search_block(switch, upper);
            let if_true = self.search_block(switch, lower);
            let operands = (switch.reg, upper[0].cases[0].low);
            let targets = Targets { if_true, if_false };
            return P::compare_and_branch(self, Comparison::SLess, switch.ty, operands, targets);
        }
        // The cluster with the most cases is the best guess.
        let Some(chosen) = (0..clusters.len())
            .rev()
            .max_by_key(|&position| clusters[position].cases.len())
        else {
            return self.jump(switch.edges[0]);
        };
        let rest = [&clusters[..chosen], &clusters[chosen + 1..]].concat();
        self.try_cluster(switch, clusters[chosen], &rest);
    }

    /// A value that is outside `cluster` goes on to `rest`.
    fn try_cluster(&mut self, switch: &mut Switch, cluster: Cluster, rest: &[Cluster]) {
        let Switch { reg, ty, .. } = *switch;
        let Cluster { cases, method } = cluster;
        let mut low = cases[0].low;
        let high = cases[cases.len() - 1].high;
        let is_certain = switch.is_exhaustive && rest.is_empty();
        if method == Method::Compare && is_certain {
            return self.jump(switch.edges[cases[0].edge as usize]);
        }
        if method == Method::Compare && low == high {
            let if_false = self.search_block(switch, rest);
            let if_true = self.case_target(switch, cases[0].edge);
            let targets = Targets { if_true, if_false };
            return P::compare_and_branch(self, Comparison::Equal, ty, (reg, low), targets);
        }
        // Counting from zero saves a subtraction.
        let is_near_zero = match method {
            Method::Table => (0..4).contains(&low),
            Method::Bits => low >= 0 && high < 64,
            Method::Compare => false,
        };
        if is_near_zero && rest.is_empty() {
            low = 0;
        }
        let index = P::subtract(self, ty, reg, low);
        if method != Method::Compare {
            self.share(index);
        }
        if is_certain {
            return self.dispatch(switch, cluster, index, low);
        }
        let if_false = self.search_block(switch, rest);
        let if_true = match method {
            Method::Compare => self.case_target(switch, cases[0].edge),
            _ => self.side_block(|this| this.dispatch(switch, cluster, index, low)),
        };
        let operands = (index, high.wrapping_sub(low));
        let targets = Targets { if_true, if_false };
        P::compare_and_branch(self, Comparison::ULessEqual, ty, operands, targets);
    }

    /// Tells apart the cases of a cluster. `index` is the value less `low`, and is in range.
    fn dispatch(&mut self, switch: &mut Switch, cluster: Cluster, index: Reg, low: i64) {
        let cases = cluster.cases;
        if cluster.method == Method::Bits {
            let edges = few_edges(cases).expect("a bit test has few edges");
            self.test_masks(switch, cases, &edges, index, low);
        } else if !self.look_up(switch.edges, &table_edges(cases, low), index) {
            self.jump_table(switch, cases, index, low);
        }
    }

    /// Tests for each of `edges` in turn, with a mask that has a bit for each value that takes it.
    fn test_masks(
        &mut self,
        switch: &mut Switch,
        cases: &[Case],
        edges: &[u32],
        index: Reg,
        low: i64,
    ) {
        let if_false = match &edges[1..] {
            [] => self.case_target(switch, 0),
            rest => self.side_block(|this| this.test_masks(switch, cases, rest, index, low)),
        };
        let if_true = self.case_target(switch, edges[0]);
        let mut bits = 0;
        for case in cases.iter().filter(|case| case.edge == edges[0]) {
            for value in case.low..=case.high {
                bits |= 1 << (value - low);
            }
        }
        P::branch_on_bit(self, bits, index, Targets { if_true, if_false });
    }

    /// If the edges differ only in the integer constants that they pass, reads those from tables
    /// and jumps. Says whether it could.
    fn look_up(&mut self, edges: &[Edge], taken: &[u32], index: Reg) -> bool {
        let function = self.function;
        let first = edges[taken[0] as usize];
        let column = |position: usize| {
            taken
                .iter()
                .map(move |&edge| function.operands[edges[edge as usize].args][position])
        };
        let is_scalar =
            |&arg: &Value| function.ty(arg).is_integer_or_pointer() && function.ty(arg).size() <= 8;
        let has_one_target = taken
            .iter()
            .all(|&edge| edges[edge as usize].target == first.target);
        if !self.is_thorough || !has_one_target {
            return false;
        }
        let args = &function.operands[first.args];
        let varies = |position: usize| column(position).any(|arg| arg != args[position]);
        let is_known = |position: usize| {
            !varies(position) || column(position).all(|arg| function.integer(arg).is_some())
        };
        if !args.iter().all(is_scalar) || !(0..args.len()).all(is_known) {
            return false;
        }
        let mut regs = Vec::new();
        for (position, &arg) in args.iter().enumerate() {
            if !varies(position) {
                regs.push(self.reg(arg));
                continue;
            }
            let ty = function.ty(arg);
            let constants = &mut self.code.constants;
            let start = constants.len().next_multiple_of(ty.size() as usize);
            constants.resize(start, 0);
            for integer in column(position).filter_map(|arg| function.integer(arg)) {
                constants.extend(&integer.to_le_bytes()[..ty.size() as usize]);
            }
            regs.push(P::load_element(self, ty, start as i32, index));
        }
        let args = self.code.regs.push_all(regs);
        self.emit_basic(Basic::Pass {
            target: super::label(first.target),
            args,
        });
        true
    }

    /// Each entry is the distance from the table to its target, so the table needs no relocation at
    /// load time.
    fn jump_table(&mut self, switch: &mut Switch, cases: &[Case], index: Reg, low: i64) {
        let number = self.code.tables.len();
        let edges = table_edges(cases, low);
        let mut targets = vec![self.block; edges.len()];
        for (target, &edge) in targets.iter_mut().zip(&edges).rev() {
            *target = match switch.table_targets[edge as usize] {
                Some((table, known)) if table == number => known,
                _ => self.case_target(switch, edge),
            };
            switch.table_targets[edge as usize] = Some((number, *target));
        }
        let targets = self.code.targets.push_all(targets);
        let table = self.code.tables.push(targets);
        P::jump_through(self, table, index);
    }
}
