//! The ends of blocks, and the values that travel along their edges.

use quad_base::{IdRange, IdVec};
use quad_ir::{BlockId, Edge, Likelihood, Op, Passing, Type, Value};
use smallvec::SmallVec;

use super::{Select, Selector, Targets, label};
use crate::machine::code::Label;
use crate::machine::isa::Basic;
use crate::machine::register::Reg;

impl<'a, P: Select> Selector<'a, P> {
    /// Emits the end of a block, and gives the instructions that come before what it covered.
    pub(super) fn terminator(&mut self, block: BlockId) -> &'a [Value] {
        let (&terminator, body) = self
            .function
            .insts_of(block)
            .split_last()
            .expect("a block has a terminator");
        if self.entry.allows_tail_calls
            && let Some(position) = self.tail_call_position(block, body)
        {
            self.move_to(body[position]);
            P::tail_call(self, body[position]);
            return &body[..position];
        }
        self.move_to(terminator);
        let edges = self.function.edges_of(block);
        match self.op(terminator) {
            Op::Jump => self.jump(edges[0]),
            Op::Branch {
                condition,
                likelihood,
            } => {
                let if_false = self.edge(edges[1], likelihood == Likelihood::Likely);
                let if_true = self.edge(edges[0], likelihood == Likelihood::Unlikely);
                P::branch(self, condition, Targets { if_true, if_false });
            }
            Op::Switch { value, cases } => self.switch(value, &self.function.cases[cases], edges),
            Op::IndirectJump(target) => self.indirect_jump(target, edges),
            Op::AsmGoto { asm, operands } => P::asm_goto(self, terminator, asm, operands),
            Op::Return(values) => self.guarded_return(&self.function.operands[values]),
            _ => self.emit_basic(Basic::Unreachable),
        }
        body
    }

    /// The place in `body` of a call after which the function does nothing but return what the call
    /// gave.
    fn tail_call_position(&self, block: BlockId, body: &[Value]) -> Option<usize> {
        let function = self.function;
        let position = body
            .iter()
            .rposition(|&value| !matches!(self.op(value), Op::Output { .. } | Op::SlotEnd(_)))?;
        let call = body[position];
        let Op::Call { signature, .. } = self.op(call) else {
            return None;
        };
        let returned: SmallVec<[Value; 2]> = function.returned_after(block)?.collect();
        let signature = &function.signatures[signature];
        let is_same_result = match (&signature.result, &returned[..]) {
            (Passing::Scalar(ty), []) => {
                *ty != Type::F80 && function.signature.result == Passing::Scalar(Type::Void)
            }
            (Passing::Scalar(_), &[only]) => {
                only == call && !function.signature.has_aggregate_result()
            }
            (Passing::Tuple(types), _) if types.as_slice().len() == returned.len() => (0..)
                .zip(returned)
                .all(|(index, it)| self.op(it) == Op::Output { of: call, index }),
            _ => false,
        };
        (is_same_result && Self::takes_only_registers(signature)).then_some(position)
    }

    /// Where to send one of several edges: to its target, or to a block that passes its arguments
    /// and holds its moves.
    pub fn edge(&mut self, edge: Edge, is_unlikely: bool) -> Label {
        let is_critical = self.is_thorough && self.survey.predecessor_counts[edge.target] > 1;
        let target = if is_critical || !edge.args.is_empty() {
            self.edge_block(edge)
        } else {
            label(edge.target)
        };
        self.code.blocks[target].is_cold |= is_unlikely && self.is_thorough;
        target
    }

    pub fn edge_block(&mut self, edge: Edge) -> Label {
        self.side_block(|this| this.jump(edge))
    }

    #[inline]
    pub fn jump(&mut self, edge: Edge) {
        if edge.args.is_empty() {
            return self.emit_basic(Basic::Jump(label(edge.target)));
        }
        let args = &self.function.operands[edge.args];
        let mut regs: SmallVec<[Reg; 8]> = SmallVec::new();
        let mut has_memory = false;
        for &arg in args {
            match self.ty(arg) {
                Type::I128 => regs.extend(<[Reg; 2]>::from(self.pair(arg))),
                Type::F80 => has_memory = true,
                _ => regs.push(self.reg(arg)),
            }
        }
        if has_memory {
            P::pass_in_memory(self, args, self.function.params_of(edge.target));
        }
        // The local allocator passes arguments one by one, which must not change any that are still
        // to go.
        if !self.is_thorough && regs.len() > 1 {
            for reg in &mut regs {
                let dst = self.code.new_reg(self.code.virtuals[reg.index()].class);
                self.emit_basic(Basic::Copy { dst, src: *reg });
                *reg = dst;
            }
        }
        let args = self.code.regs.push_all(regs);
        self.emit_basic(Basic::Pass {
            target: label(edge.target),
            args,
        });
    }

    #[inline]
    pub(super) fn declare_params(&mut self, block: BlockId) {
        let start = self.code.regs.len();
        for &param in self.function.params_of(block) {
            let count = match self.ty(param) {
                Type::F80 => 0,
                Type::I128 => 2,
                _ => 1,
            };
            for index in 0..count {
                let reg = self.result(param).plus(index);
                self.share(reg);
                self.code.regs.push(reg);
            }
        }
        self.code.blocks[label(block)].params = IdRange::new(start, self.code.regs.len());
    }

    /// An edge of the function's one indirect jump is split by giving the label's name to the new
    /// block.
    fn indirect_jump(&mut self, target: Value, edges: &[Edge]) {
        let mut targets = Vec::from_iter(edges.iter().map(|edge| label(edge.target)));
        if self.is_thorough {
            let mut landings: IdVec<Label, Option<Label>> =
                IdVec::filled(None, self.function.blocks.len());
            for (block, &edge) in targets.iter_mut().zip(edges) {
                *block = *landings[*block].get_or_insert_with(|| self.edge_block(edge));
            }
            for (_, block) in &mut self.code.named_labels {
                *block = landings[*block].unwrap_or(*block);
            }
        }
        let targets = self.code.targets.push_all(targets);
        P::jump_indirect(self, target, targets);
    }
}
