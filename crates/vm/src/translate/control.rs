//! Translates the ends of blocks.

use quad_ir::{BlockId, Comparison, Edge, Op, Passing, Type, Value};

use super::Translator;
use crate::bytecode::{Inst, Operation, Pc, Switch, Unsupported, ZERO, cells_of};
use crate::image::Target;

/// A switch gets a table if that needs no more rows than this.
const LARGEST_TABLE: u64 = 1024;

impl Translator<'_> {
    /// `next` is the block whose code will follow.
    pub(super) fn terminator(&mut self, block: BlockId, next: Option<BlockId>) {
        let function = self.function;
        let edges = function.edges_of(block);
        let none = Inst::default();
        let mut stubs = Vec::new();
        match function.terminator_op(block) {
            Op::Jump => self.follow(block, edges[0], next),
            Op::Branch { condition, .. } => {
                let is_negated = Some(edges[0].target) == next && edges[1].args.is_empty()
                    || !edges[0].args.is_empty();
                let extra = self.label(edges[usize::from(is_negated)], &mut stubs);
                self.branch(condition, is_negated, extra, edges);
                self.follow(
                    block,
                    edges[usize::from(!is_negated)],
                    next.filter(|_| stubs.is_empty()),
                );
            }
            Op::Switch { value, cases } => {
                let labels = Vec::from_iter(edges.iter().map(|&edge| self.label(edge, &mut stubs)));
                let cases = function.cases[cases]
                    .iter()
                    .map(|case| (case.low, case.high, labels[case.edge as usize]));
                let extra = self.image.switches.len() as u32;
                self.image.switches.push(Switch {
                    cases: cases.collect(),
                    default: labels[0],
                    dense: Vec::new(),
                });
                self.effect(Operation::Switch, value, Inst { extra, ..none });
            }
            Op::IndirectJump(address) => self.effect(Operation::IndirectJump, address, none),
            Op::AsmGoto { .. } => self.emit(Operation::Refuse(Unsupported::Asm), Type::Void, none),
            Op::Return(results) => self.leave(function.operands[results].first().copied()),
            _ => self.emit(Operation::Unreachable, Type::Void, none),
        }
        for (label, edge) in stubs {
            self.labels[label as usize] = self.pc();
            self.follow(block, edge, None);
        }
    }

    fn leave(&mut self, result: Option<Value>) {
        let function = self.function;
        let mut inst = Inst::default();
        match (result, &function.signature.result) {
            (None, Passing::Scalar(Type::Void)) => {}
            (None, _) => return self.emit(Operation::ReturnNothing, Type::Void, inst),
            (Some(address), Passing::Aggregate(layout)) => {
                let to = self.cell(address);
                let left = self.homes[function.params_of(function.entry())[0]];
                self.emit(
                    Operation::Copy,
                    Type::Void,
                    Inst {
                        to,
                        left,
                        extra: layout.size,
                        ..inst
                    },
                );
            }
            (Some(value), _) => {
                inst.left = self.escaping(value);
                inst.constant = cells_of(function.ty(value)).into();
            }
        }
        self.emit(Operation::Return, Type::Void, inst);
    }

    fn branch(&mut self, condition: Value, is_negated: bool, extra: u32, edges: &[Edge]) {
        let function = self.function;
        let is_folded = self.survey.values[condition].is_folded;
        let (mut op, mut ty, mut inst) = match function.op(condition) {
            Op::Compare { op, left, right } if is_folded => {
                self.loc = function.insts[condition].loc;
                (op, function.ty(left), self.pair(left, right))
            }
            _ => {
                let ty = if function.ty(condition) == Type::Ptr {
                    Type::Ptr
                } else {
                    Type::I64
                };
                (
                    Comparison::NotEqual,
                    ty,
                    Inst {
                        left: self.condition(condition),
                        ..Inst::default()
                    },
                )
            }
        };
        let is_choice = self.is_choice(edges);
        if is_choice {
            let to = self.cells.lasting(1);
            self.emit(Operation::Compare(op), ty, Inst { to, ..inst });
            self.taints
                .extend(edges.iter().map(|edge| (edge.target, to)));
            (op, ty, inst) = (
                Comparison::NotEqual,
                Type::I32,
                Inst {
                    left: to,
                    ..Inst::default()
                },
            );
        }
        self.emit(
            Operation::Branch {
                op,
                is_negated,
                is_choice,
            },
            ty,
            Inst { extra, ..inst },
        );
    }

    /// Whether both arms do nothing but work out a number for the same join, as in `a < b ? a : b`.
    fn is_choice(&self, edges: &[Edge]) -> bool {
        let function = self.function;
        // In `a || b ? x : y`, an arm can be reached without the test of `b`.
        if edges
            .iter()
            .any(|edge| self.survey.entrances[edge.target] > 1)
        {
            return false;
        }
        let join_after = |edge: Edge| {
            let is_quiet = |&value: &Value| {
                function.op(value).is_pure() || matches!(function.op(value), Op::Load { .. })
            };
            match (
                function.terminator_op(edge.target),
                function.edges_of(edge.target),
            ) {
                (Op::Jump, [onward])
                    if !onward.args.is_empty()
                        && function.body_of(edge.target).iter().all(is_quiet) =>
                {
                    Some(onward.target)
                }
                _ => None,
            }
        };
        let join = join_after(edges[0]).filter(|&join| join_after(edges[1]) == Some(join));
        join.is_some_and(|join| matches!(function.params_of(join), &[result] if function.ty(result) != Type::Ptr))
    }

    /// The label to jump to for an edge. One that has arguments goes by a stub, which passes them.
    fn label(&mut self, edge: Edge, stubs: &mut Vec<(u32, Edge)>) -> u32 {
        if edge.args.is_empty() {
            return edge.target.index() as u32;
        }
        let label = self.labels.len() as u32;
        self.labels.push(0);
        stubs.push((label, edge));
        label
    }

    fn follow(&mut self, block: BlockId, edge: Edge, next: Option<BlockId>) {
        let function = self.function;
        let pairs = function.operands[edge.args]
            .iter()
            .zip(function.params_of(edge.target));
        let pairs =
            Vec::from_iter(pairs.filter(|&(_, &param)| self.survey.values[param].count > 0));
        if let [(&argument, &param)] = pairs[..] {
            let to = self.new_home(param);
            self.assign(to, argument);
            if let Some(position) = self.taints.iter().position(|&(arm, _)| arm == block) {
                let (_, left) = self.taints.swap_remove(position);
                self.emit(
                    Operation::Taint,
                    function.ty(param),
                    Inst {
                        to,
                        left,
                        ..Inst::default()
                    },
                );
            }
        } else {
            // An argument may be one of the parameters, so all are read before any is written.
            let mut staged = Vec::new();
            for &(&argument, &param) in &pairs {
                let cell = self.cells.scratch(cells_of(function.ty(param)));
                self.assign(cell, argument);
                staged.push((cell, param));
            }
            for (cell, param) in staged {
                let to = self.new_home(param);
                self.copy_cells(to, cell, function.ty(param));
            }
        }
        if Some(edge.target) != next {
            self.emit(
                Operation::Jump,
                Type::Void,
                Inst {
                    extra: edge.target.index() as u32,
                    left: ZERO,
                    ..Inst::default()
                },
            );
        }
    }

    /// Replaces labels with the places that they stand for.
    pub(super) fn patch_jumps(&mut self, entry: Pc, first_switch: usize) {
        let image = &mut *self.image;
        // A jump to a jump goes straight on.
        let onward = |&pc: &Pc| match image.meanings.get(pc as usize) {
            Some(meaning) if meaning.operation == Operation::Jump => {
                self.labels[image.code[pc as usize].extra as usize]
            }
            _ => pc,
        };
        let places = Vec::from_iter(self.labels.iter().map(onward));
        for (inst, meaning) in image
            .code
            .iter_mut()
            .zip(&image.meanings)
            .skip(entry as usize)
        {
            if matches!(
                meaning.operation,
                Operation::Jump | Operation::Branch { .. }
            ) {
                inst.extra = places[inst.extra as usize];
            }
        }
        for switch in &mut image.switches[first_switch..] {
            switch.default = places[switch.default as usize];
            for case in &mut switch.cases {
                case.2 = places[case.2 as usize];
            }
            if let (Some(&(low, ..)), Some(&(_, high, _))) =
                (switch.cases.first(), switch.cases.last())
                && high.abs_diff(low) < LARGEST_TABLE
            {
                switch.dense = (low..=high).map(|value| switch.target(value)).collect();
            }
        }
        for &(global, block) in &self.function.labels {
            if let Some(Target::Label(row)) = image.units[self.unit].targets[global] {
                image.labels[row as usize] = places[block.index()];
            }
        }
    }
}
