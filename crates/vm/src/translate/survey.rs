//! A first look at a function: how each value is used, and which locals have their addresses taken.

use quad_base::IdVec;
use quad_ir::{BlockId, Conversion, Function, Op, Passing, Value};

use crate::bytecode::LocalId;

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub is_used: bool,
    /// The uses that are still to be translated.
    pub count: u32,
    block: Option<BlockId>,
    /// Some use is in another block than the definition.
    pub crosses_blocks: bool,
    /// Some use needs it as a pointer, and not just as the address of an access.
    is_needed_whole: bool,
    /// It is a constant distance into a local or a global, and so can be worked out anywhere.
    is_fixed: bool,
    /// The local that it points into, if that is plain to see.
    pub root: Option<LocalId>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct LocalUsage {
    pub mentions: u32,
    /// A pointer to it comes to exist.
    pub escapes: bool,
    pub has_start: bool,
}

/// The locals are the function's slots, then its aggregate result and parameters, which it gets by address.
pub struct Survey {
    pub values: IdVec<Value, Usage>,
    pub locals: IdVec<LocalId, LocalUsage>,
}

/// Which calls are copies in disguise: the destination, the source and the size.
pub type CopyRecogniser<'a> = &'a dyn Fn(Value) -> Option<(Value, Value, u32)>;

impl Survey {
    pub fn of(function: &Function, as_copy: CopyRecogniser) -> Survey {
        let values = IdVec::filled(Usage::default(), function.insts.len());
        let mut survey = Survey {
            values,
            locals: IdVec::filled(LocalUsage::default(), function.slots.len()),
        };
        survey.find_definitions(function);
        // The count of a call's uses decides whether it is a copy, so they are counted first.
        survey.count_uses(function);
        for &block in &function.layout {
            for &value in function.insts_of(block) {
                let is_copy = survey.values[value].count == 0 && as_copy(value).is_some();
                survey.classify_uses(function, value, is_copy);
            }
            for &argument in function
                .edges_of(block)
                .iter()
                .flat_map(|edge| &function.operands[edge.args])
            {
                survey.values[argument].is_needed_whole = true;
            }
        }
        for usage in survey.values.as_slice() {
            if let Some(root) = usage.root {
                survey.locals[root].escapes |=
                    usage.is_needed_whole || (usage.crosses_blocks && !usage.is_fixed);
            }
        }
        survey
    }

    fn find_definitions(&mut self, function: &Function) {
        let signature = &function.signature;
        let passings = signature
            .has_aggregate_result()
            .then_some(&signature.result)
            .into_iter()
            .chain(&signature.params);
        for (&param, passing) in function.params_of(function.entry()).iter().zip(passings) {
            if let Passing::Aggregate(_) = passing {
                self.values[param].root = Some(self.locals.push(LocalUsage::default()));
                self.values[param].is_fixed = true;
            }
        }
        // An operand is nearly always older than its user. If not, the pointer is merely made for real.
        for (value, inst) in function.insts.iter() {
            let (root, is_fixed) = match inst.op {
                Op::SlotAddress(slot) => (Some(LocalId::new(slot.index())), true),
                Op::GlobalAddress { .. } => (None, true),
                Op::Offset { base, index, .. } => (
                    self.values[base].root,
                    self.values[base].is_fixed && function.integer(index).is_some(),
                ),
                Op::Bound { address, .. } => {
                    (self.values[address].root, self.values[address].is_fixed)
                }
                _ => continue,
            };
            (self.values[value].root, self.values[value].is_fixed) = (root, is_fixed);
        }
        for &block in &function.layout {
            for &value in function
                .params_of(block)
                .iter()
                .chain(function.insts_of(block))
            {
                self.values[value].block = Some(block);
            }
        }
    }

    fn count_uses(&mut self, function: &Function) {
        for &block in &function.layout {
            for &value in function.insts_of(block) {
                function.for_each_operand(value, |operand| self.note_use(operand, block));
            }
        }
        // What is passed to a parameter that nothing reads is not used. Later edges are the usual readers.
        let mut ignored = Vec::new();
        for &block in function.layout.iter().rev() {
            for edge in function.edges_of(block) {
                for (&argument, &param) in function.operands[edge.args]
                    .iter()
                    .zip(function.params_of(edge.target))
                {
                    match self.values[param].count {
                        0 => ignored.push((argument, param, block)),
                        _ => self.note_use(argument, block),
                    }
                }
            }
        }
        loop {
            let revived: Vec<_> = ignored
                .extract_if(.., |&mut (_, param, _)| self.values[param].count > 0)
                .collect();
            if revived.is_empty() {
                break;
            }
            revived
                .into_iter()
                .for_each(|(argument, _, block)| self.note_use(argument, block));
        }
    }

    fn note_use(&mut self, value: Value, block: BlockId) {
        let usage = &mut self.values[value];
        usage.is_used = true;
        usage.count += 1;
        usage.crosses_blocks |= usage.block.is_some_and(|home| home != block);
        if let Some(root) = usage.root {
            self.locals[root].mentions += 1;
        }
    }

    fn classify_uses(&mut self, function: &Function, value: Value, is_copy: bool) {
        let mut need = |operand: Value| self.values[operand].is_needed_whole = true;
        match function.op(value) {
            Op::Offset { base, .. } | Op::Bound { address: base, .. } if base > value => need(base),
            Op::Offset { .. }
            | Op::Bound { .. }
            | Op::Load { .. }
            | Op::Copy { .. }
            | Op::Fill { .. } => {}
            Op::Prefetch { .. } | Op::VaStart(_) => {}
            Op::Store { value: stored, .. } => need(stored),
            Op::VaArgAggregate { list, .. } => need(list),
            Op::Return(_) if function.signature.has_aggregate_result() => {}
            Op::Call { .. } if is_copy => {}
            Op::Call {
                signature,
                operands,
            } => {
                let (signature, operands) = (
                    &function.signatures[signature],
                    &function.operands[operands],
                );
                let mut passings = signature.params.iter();
                need(operands[0]);
                for &operand in &operands[1 + usize::from(signature.has_aggregate_result())..] {
                    if !matches!(passings.next(), Some(Passing::Aggregate(_))) {
                        need(operand);
                    }
                }
            }
            Op::SlotStart(slot) => self.locals[LocalId::new(slot.index())].has_start = true,
            _ => function.for_each_operand(value, need),
        }
    }

    /// Whether the value gets no instruction of its own, because each of its users can do its work.
    pub fn is_folded(&self, function: &Function, value: Value) -> bool {
        let usage = &self.values[value];
        match function.op(value) {
            _ if usage.is_fixed => true,
            _ if usage.crosses_blocks => false,
            Op::Offset { .. } | Op::Bound { .. } => !usage.is_needed_whole,
            // The low bytes of a cell are a cell.
            Op::Convert { op, .. } => {
                matches!(op, Conversion::Truncate | Conversion::Bitcast)
            }
            _ => false,
        }
    }

    pub fn is_fixed(&self, value: Value) -> bool {
        self.values[value].is_fixed
    }
}
