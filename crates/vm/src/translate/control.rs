//! The ends of blocks.

use quad_ir::{BlockId, Comparison, Edge, Op, Passing, Type, Value};
use smallvec::SmallVec;

use super::Translator;
use crate::bytecode::{Address, Base, Case, Cell, Inst, Operand, Stop, Target, frame};
use crate::image::Symbol;

/// How many empty blocks in a row a jump sees through. They may form a cycle.
const LONGEST_CHAIN: usize = 8;

impl Translator<'_> {
    /// Whether `value` is a comparison that only the branch right after it needs.
    pub(super) fn is_branch_condition(&self, value: Value, next: Value) -> bool {
        matches!(self.function.op(next), Op::Branch { condition, .. } if condition == value)
            && matches!(self.function.op(value), Op::Compare { .. })
            && self.survey.values[value].count == 1
            && !self.survey.values[value].crosses_blocks
    }

    pub(super) fn terminator(&mut self, value: Value, block: BlockId, next: Option<BlockId>) {
        let function = self.function;
        let edges = function.edges_of(block);
        match function.op(value) {
            Op::Jump => self.follow(edges[0], next),
            Op::Branch { condition, .. } => {
                let insts = function.insts_of(block);
                let is_fused = insts.ends_with(&[condition, value])
                    && self.is_branch_condition(condition, value);
                let (op, left, right) = match function.op(condition) {
                    Op::Compare { op, left, right } if is_fused => {
                        self.loc = function.insts[condition].loc;
                        (op, self.operand(left), self.operand(right))
                    }
                    _ => (
                        Comparison::NotEqual,
                        self.operand(condition),
                        Operand::Constant(function.ty(condition), 0),
                    ),
                };
                let when = Some(edges[0].target) != next || !edges[1].args.is_empty();
                let (taken, other) = if when {
                    (edges[0], edges[1])
                } else {
                    (edges[1], edges[0])
                };
                let target = self.target(taken);
                self.finish(Inst::Branch {
                    op,
                    left,
                    right,
                    when,
                    target,
                });
                self.follow(other, next.filter(|_| taken.args.is_empty()));
                self.detours(&[taken], &[target], next);
            }
            Op::Switch { value, cases } => {
                let value = self.operand(value);
                let targets: Vec<_> = edges.iter().map(|&edge| self.target(edge)).collect();
                let case = |case: &quad_ir::Case| Case {
                    low: case.low,
                    high: case.high,
                    target: targets[case.edge as usize],
                };
                self.finish(Inst::Switch {
                    value,
                    cases: function.cases[cases].iter().map(case).collect(),
                    default: targets[0],
                });
                self.detours(edges, &targets, None);
            }
            Op::IndirectJump(address) => {
                let (value, default) = (self.operand(address), self.new_label());
                let cases = function.labels.iter().filter_map(|&(label, block)| {
                    let Symbol::Absolute(number) = self.unit.symbols[label] else {
                        return None;
                    };
                    Some(Case {
                        low: number.into(),
                        high: number.into(),
                        target: block.index() as Target,
                    })
                });
                self.finish(Inst::Switch {
                    value,
                    cases: cases.collect(),
                    default,
                });
                self.place(default);
                self.emit(Inst::Stop(Stop::NoSuchLabel));
            }
            Op::Return(values) => self.leave(&function.operands[values]),
            Op::AsmGoto { .. } => self.finish(Inst::Stop(Stop::AsmGoto)),
            _ => self.finish(Inst::Stop(Stop::Unreachable)),
        }
    }

    fn leave(&mut self, values: &[Value]) {
        let signature = &self.function.signature;
        for (&value, offset) in values.iter().zip([frame::RESULT, frame::RESULT + 8]) {
            if signature.has_aggregate_result() {
                let from = self.address(value, 0);
                self.copy(
                    Address::at(Base::Frame(offset)),
                    from,
                    frame::size_of(&signature.result),
                );
            } else {
                let from = self.operand(value);
                self.finish(Inst::Move {
                    to: Cell {
                        offset,
                        ty: from.ty(),
                    },
                    from,
                });
            }
        }
        self.finish(Inst::Leave {
            has_result: !values.is_empty() || signature.result == Passing::Scalar(Type::Void),
        });
    }

    fn new_label(&mut self) -> Target {
        self.labels.push(0);
        self.labels.len() as Target - 1
    }

    fn place(&mut self, label: Target) {
        self.labels[label as usize] = self.body.insts.len() as Target;
    }

    /// Where to jump to take an edge. If it has arguments, that is a detour, which sets the parameters.
    fn target(&mut self, edge: Edge) -> Target {
        if edge.args.is_empty() {
            self.past_empty_blocks(edge.target)
        } else {
            self.new_label()
        }
    }

    fn past_empty_blocks(&self, block: BlockId) -> Target {
        let function = self.function;
        let onward = |&block: &BlockId| match (function.insts_of(block), function.edges_of(block)) {
            (&[only], &[edge]) if function.op(only) == Op::Jump && edge.args.is_empty() => {
                Some(edge.target)
            }
            _ => None,
        };
        std::iter::successors(Some(block), onward)
            .take(LONGEST_CHAIN)
            .last()
            .unwrap_or(block)
            .index() as Target
    }

    fn detours(&mut self, edges: &[Edge], labels: &[Target], next: Option<BlockId>) {
        for (&edge, &label) in edges
            .iter()
            .zip(labels)
            .filter(|(edge, _)| !edge.args.is_empty())
        {
            self.place(label);
            self.follow(edge, next);
        }
    }

    /// Sets the parameters of an edge's target, and goes there.
    fn follow(&mut self, edge: Edge, next: Option<BlockId>) {
        let function = self.function;
        let pairs = function.operands[edge.args]
            .iter()
            .zip(function.params_of(edge.target));
        let mut moves: SmallVec<[(Cell, Operand); 2]> = SmallVec::new();
        for (&argument, &param) in pairs {
            if !self.survey.values[param].is_used {
                continue;
            }
            let mut from = self.operand(argument);
            if edge.args.len() > 1 && matches!(from, Operand::Cell(_)) {
                // It may be one of the parameters, which are all set at once.
                from = self.compute(from.ty(), |to| Inst::Move { to, from });
            }
            moves.push((self.home(param), from));
        }
        if let Some((to, from)) = moves.pop() {
            moves
                .into_iter()
                .for_each(|(to, from)| self.emit(Inst::Move { to, from }));
            self.finish(Inst::Move { to, from });
        }
        if Some(edge.target) != next {
            self.finish(Inst::Jump(self.past_empty_blocks(edge.target)));
        }
    }
}
