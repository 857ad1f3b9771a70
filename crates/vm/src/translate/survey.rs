//! A first look at a function: how each value is used, and which slots can live in cells.

use quad_base::IdVec;
use quad_ir::{BlockId, Conversion, Function, Op, SlotId, Type, Value};

#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub count: u32,
    block: Option<BlockId>,
    /// Some use is in another block than the definition, or control may come back between the two.
    pub is_lasting: bool,
    /// Its one user can do its work too, so it gets no instruction.
    pub is_folded: bool,
    /// The position in its block of the last instruction that needs it.
    pub last_use: u32,
    /// It is a load from a slot that is not stored to before `last_use`, so the slot's cell can stand for it.
    pub is_stable: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct SlotUsage {
    /// It is only ever loaded and stored whole, with this type.
    pub scalar: Option<Type>,
    pub needs_address: bool,
    pub has_start: bool,
}

pub struct Survey {
    pub values: IdVec<Value, Usage>,
    pub slots: IdVec<SlotId, SlotUsage>,
    /// How many edges lead to each block.
    pub entrances: IdVec<BlockId, u32>,
}

impl Survey {
    pub fn of(function: &Function) -> Survey {
        let mut survey = Survey {
            values: IdVec::filled(Usage::default(), function.insts.len()),
            slots: IdVec::filled(SlotUsage::default(), function.slots.len()),
            entrances: IdVec::filled(0, function.blocks.len()),
        };
        for &block in &function.layout {
            for &value in function.insts_of(block) {
                survey.values[value].block = Some(block);
                survey.values[value].is_lasting |= function.calls_returns_twice;
                survey.classify_slots(function, value);
            }
            for edge in function.edges_of(block) {
                survey.entrances[edge.target] += 1;
            }
            for &param in function.params_of(block) {
                survey.values[param].is_lasting = true;
            }
            for argument in function.outgoing_args(block) {
                survey.take_address(function, argument);
            }
        }
        survey.count_uses(function);
        let mut next_store = IdVec::filled((None, 0), function.slots.len());
        for &block in &function.layout {
            survey.walk_backwards(function, block, &mut next_store);
        }
        survey
    }

    /// The slot at this address, if it lives in a cell.
    pub fn promoted(&self, function: &Function, address: Value) -> Option<SlotId> {
        match function.op(address) {
            Op::SlotAddress(slot) if !self.slots[slot].needs_address => Some(slot),
            _ => None,
        }
    }

    fn take_address(&mut self, function: &Function, value: Value) {
        if let Op::SlotAddress(slot) = function.op(value) {
            self.slots[slot].needs_address = true;
        }
    }

    fn classify_slots(&mut self, function: &Function, value: Value) {
        let (address, ty) = match function.op(value) {
            Op::Load {
                address, offset: 0, ..
            } => (address, function.ty(value)),
            Op::Store {
                address,
                offset: 0,
                value: stored,
                ..
            } => {
                self.take_address(function, stored);
                (address, function.ty(stored))
            }
            Op::Asm { .. } => {
                // Its inputs are read when its outputs are.
                return function.for_each_operand(value, |operand| {
                    self.values[operand].is_lasting = true;
                    self.take_address(function, operand);
                });
            }
            // A variable that a nested function uses has its address taken earlier, and so lives as long as the call.
            Op::SlotStart(slot) => {
                return self.slots[slot].has_start |= !self.slots[slot].needs_address;
            }
            _ => {
                return function
                    .for_each_operand(value, |operand| self.take_address(function, operand));
            }
        };
        if let Op::SlotAddress(slot) = function.op(address) {
            let usage = &mut self.slots[slot];
            usage.needs_address |=
                *usage.scalar.get_or_insert(ty) != ty || ty.size() != function.slots[slot].size;
        }
    }

    fn count_uses(&mut self, function: &Function) {
        let mut passed = Vec::new();
        for &block in &function.layout {
            for &value in function.insts_of(block) {
                function.for_each_operand(value, |operand| self.note_use(operand, block));
            }
            for edge in function.edges_of(block) {
                let pairs = function.operands[edge.args]
                    .iter()
                    .zip(function.params_of(edge.target));
                passed.extend(pairs.map(|(&argument, &param)| (argument, param, block)));
            }
        }
        // What is passed to a parameter that nothing reads is not used, as in `ready ? f() : g();`.
        loop {
            let before = passed.len();
            passed.retain(|&(argument, param, block)| {
                let is_read = self.values[param].count > 0;
                if is_read {
                    self.note_use(argument, block);
                }
                !is_read
            });
            if passed.len() == before {
                return;
            }
        }
    }

    fn note_use(&mut self, value: Value, block: BlockId) {
        let usage = &mut self.values[value];
        usage.count += 1;
        usage.is_lasting |= usage.block != Some(block);
    }

    fn walk_backwards(
        &mut self,
        function: &Function,
        block: BlockId,
        next_store: &mut IdVec<SlotId, (Option<BlockId>, u32)>,
    ) {
        let insts = function.insts_of(block);
        for argument in function.outgoing_args(block) {
            self.values[argument].last_use = insts.len() as u32;
        }
        for (position, &value) in insts.iter().enumerate().rev() {
            let position = position as u32;
            let usage = &mut self.values[value];
            usage.is_folded |= !usage.is_lasting && is_free(function, value);
            let usage = *usage;
            match function.op(value) {
                Op::Load { address, .. } if let Some(slot) = self.promoted(function, address) => {
                    let (store_block, store) = next_store[slot];
                    self.values[value].is_stable = !usage.is_lasting
                        && (store_block != Some(block) || store >= usage.last_use);
                }
                Op::Store { address, .. } if let Some(slot) = self.promoted(function, address) => {
                    next_store[slot] = (Some(block), position)
                }
                Op::SlotStart(slot) => next_store[slot] = (Some(block), position),
                Op::Load { address, .. } | Op::Store { address, .. } => {
                    self.fold_address(function, address, true)
                }
                Op::Offset { base: address, .. }
                | Op::Bound { address, .. }
                | Op::Copy {
                    destination: address,
                    ..
                } => self.fold_address(function, address, false),
                Op::Branch { condition, .. }
                    if matches!(function.op(condition), Op::Compare { .. }) =>
                {
                    self.fold(condition)
                }
                _ => {}
            }
            let needed_until = if usage.is_folded {
                usage.last_use
            } else {
                position
            };
            function.for_each_operand(value, |operand| {
                let last_use = &mut self.values[operand].last_use;
                *last_use = needed_until.max(*last_use);
            });
        }
    }

    /// An address has room for any number of constant steps, and perhaps for one index.
    fn fold_address(&mut self, function: &Function, address: Value, takes_index: bool) {
        if takes_index && matches!(function.op(address), Op::Offset { .. })
            || constant_step(function, address).is_some()
        {
            self.fold(address);
        }
    }

    fn fold(&mut self, value: Value) {
        let usage = &mut self.values[value];
        usage.is_folded = usage.count == 1 && !usage.is_lasting;
    }
}

/// The bytes by which an offset with a constant index moves, if they are few.
pub fn constant_step(function: &Function, value: Value) -> Option<i32> {
    let Op::Offset { index, scale, .. } = function.op(value) else {
        return None;
    };
    i32::try_from(function.integer(index)?.checked_mul(scale.into())?).ok()
}

/// Whether it is a conversion that leaves a cell as it is.
pub fn is_free(function: &Function, value: Value) -> bool {
    use Conversion::*;
    matches!(
        function.op(value),
        Op::Convert {
            op: SignExtend | Bitcast | IntegerToPointer,
            ..
        }
    ) && function.ty(value).size() <= 8
}
