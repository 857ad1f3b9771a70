//! Decides how much each stack slot needs, and which identities must exist as values.
//!
//! A slot whose address goes nowhere is checked against its known size, and needs no entry. If it is small too, its shadows
//! are slots of their own, which the optimiser can keep in registers as it does the slot.

use quad_base::IdVec;
use quad_fault::{Check, Checks};
use quad_ir::analysis::ControlFlow;
use quad_ir::{BlockId, Function, Op, Passing, SlotId, Type, Value};
use rustc_hash::FxHashSet;

use super::{Pointers, touches};
use crate::Options;
use crate::body::{Body, Role};
use crate::callees::{Callee, Callees};

const LARGEST_WITH_OWN_SHADOWS: u32 = 64;

#[derive(Clone, Copy, Default)]
pub struct Use {
    pub is_used: bool,
    /// Its life is marked. Otherwise it lasts for the whole call.
    pub is_marked: bool,
    /// Its shadows are where any pointer would find them.
    pub is_public: bool,
    pub has_entry: bool,
}

pub struct Slots {
    pub uses: IdVec<SlotId, Use>,
    /// The instructions that may touch a slot after its life has ended.
    pub late_accesses: FxHashSet<Value>,
}

struct Finder<'a> {
    function: &'a Function,
    flow: &'a ControlFlow,
    pointers: &'a mut Pointers,
    slots: Slots,
    tracks_identities: bool,
    /// The block and index of each parameter.
    params: IdVec<Value, Option<(BlockId, usize)>>,
}

impl Slots {
    pub fn of(
        body: &Body,
        flow: &ControlFlow,
        pointers: &mut Pointers,
        callees: &Callees,
        options: &Options,
    ) -> Slots {
        let function = &body.function;
        let mut finder = Finder {
            function,
            flow,
            pointers,
            slots: Slots {
                uses: IdVec::filled(Use::default(), function.slots.len()),
                late_accesses: FxHashSet::default(),
            },
            tracks_identities: options.tracks_identities(),
            params: IdVec::filled(None, function.insts.len()),
        };
        for &block in &function.layout {
            for (index, &param) in function.params_of(block).iter().enumerate() {
                finder.params[param] = Some((block, index));
            }
        }
        for &block in &function.layout {
            for &value in function.insts_of(block) {
                finder.visit(body, value, callees, options.checks);
            }
            for edge in function.edges_of(block) {
                for (&argument, &param) in function.operands[edge.args]
                    .iter()
                    .zip(function.params_of(edge.target))
                {
                    if function.ty(param) == Type::Ptr && finder.pointers.root(param) == param {
                        finder.publish(argument);
                    }
                }
            }
        }
        if options.checks.has(Check::UseAfterScope) {
            finder.find_late_accesses(body);
        }
        finder.slots
    }
}

impl Finder<'_> {
    fn slot_of(&self, pointer: Value) -> Option<SlotId> {
        let mut root = self.pointers.object_root(self.function, pointer);
        while let Op::Unbound(address) = self.function.op(root) {
            root = self.pointers.object_root(self.function, address);
        }
        match self.function.op(root) {
            Op::SlotAddress(slot) => Some(slot),
            _ => None,
        }
    }

    fn publish(&mut self, pointer: Value) {
        if let Some(slot) = self.slot_of(pointer) {
            self.slots.uses[slot].is_used = true;
            self.slots.uses[slot].is_public = true;
        }
    }

    /// The identity of `pointer` is needed, and so are those that it is made from.
    fn want(&mut self, pointer: Value) {
        self.publish(pointer);
        let function = self.function;
        let mut pending = vec![pointer];
        while let Some(pointer) = pending.pop().filter(|_| self.tracks_identities) {
            let root = self.pointers.root(pointer);
            if std::mem::replace(&mut self.pointers.is_wanted[root], true) {
                continue;
            }
            match function.op(root) {
                Op::SlotAddress(slot) => {
                    self.publish(root);
                    self.slots.uses[slot].has_entry = function.slots[slot].size > 0;
                }
                Op::Bound { address, .. } | Op::Unbound(address) => pending.push(address),
                Op::Select {
                    if_true, if_false, ..
                } => pending.extend([if_true, if_false]),
                _ if let Some(origin) = super::integers::origin(function, root) => {
                    pending.push(origin.pointer)
                }
                Op::Param if let Some((block, index)) = self.params[root] => {
                    pending.extend(
                        self.flow
                            .predecessors(block)
                            .iter()
                            .map(|from| function.args_of(from.edge)[index]),
                    );
                }
                _ => {}
            }
        }
    }

    fn visit(&mut self, body: &Body, value: Value, callees: &Callees, checks: Checks) {
        let function = self.function;
        for touch in touches(body, value) {
            let root = self.pointers.object_root(function, touch.address);
            let Op::SlotAddress(slot) = function.op(root) else {
                self.want(root);
                continue;
            };
            let (base, offset) = self.pointers.base(touch.address);
            let offset = offset + i64::from(touch.offset);
            let size = function.slots[slot].size;
            let is_inside = matches!(function.op(base), Op::SlotAddress(_))
                && offset >= 0
                && offset + i64::from(touch.size) <= size.into();
            self.slots.uses[slot].is_used = true;
            self.slots.uses[slot].is_public |= !is_inside || size > LARGEST_WITH_OWN_SHADOWS;
        }
        let is_pointer = |operand: Value| function.ty(operand) == Type::Ptr;
        match function.op(value) {
            _ if body.note(value).role == Role::Mirror => {}
            Op::SlotStart(slot) => self.slots.uses[slot].is_marked = true,
            Op::Store { value, .. } if is_pointer(value) => self.want(value),
            Op::AtomicExchange { address, value }
            | Op::CompareExchange {
                address,
                replacement: value,
                ..
            } if is_pointer(value) => {
                self.publish(address);
                self.want(value);
            }
            Op::Load { .. }
            | Op::Store { .. }
            | Op::Copy { .. }
            | Op::Fill { .. }
            | Op::Offset { .. } => {}
            Op::Bound { .. } | Op::Unbound(_) | Op::Branch { .. } | Op::Output { .. } => {}
            Op::Compare { op, left, right } if is_pointer(left) => {
                let is_order = !matches!(
                    op,
                    quad_ir::Comparison::Equal | quad_ir::Comparison::NotEqual
                );
                self.compare(left, right, is_order && checks.has(Check::PointerOrder));
            }
            Op::Distance { left, right } => {
                self.compare(left, right, checks.has(Check::PointerDifference))
            }
            Op::Call { .. } if callees.kind(function.callee(value)) == Callee::Builtin => {}
            Op::Call {
                signature,
                operands,
            } => {
                let signature = &function.signatures[signature];
                let result = signature
                    .has_aggregate_result()
                    .then_some(&signature.result);
                let mut passings = result.into_iter().chain(&signature.params);
                for &argument in &function.operands[operands][1..] {
                    match passings.next() {
                        Some(Passing::Aggregate(_)) => {
                            self.publish(argument);
                            if self.slot_of(argument).is_none() {
                                self.want(self.pointers.object_root(function, argument));
                            }
                        }
                        _ if is_pointer(argument) => self.want(argument),
                        _ => {}
                    }
                }
            }
            Op::Return(_) | Op::Asm { .. } | Op::AsmGoto { .. } => {
                function.for_each_operand(value, |operand| {
                    if is_pointer(operand) {
                        self.want(operand);
                    }
                })
            }
            _ => function.for_each_operand(value, |operand| {
                if is_pointer(operand) {
                    self.publish(operand);
                }
            }),
        }
    }

    fn compare(&mut self, left: Value, right: Value, is_checked: bool) {
        let [left, right] =
            [left, right].map(|pointer| self.pointers.object_root(self.function, pointer));
        if is_checked && left != right {
            self.want(left);
            self.want(right);
        }
    }

    /// A forward data-flow problem, solved for 64 slots at a time: which may have ended at each point?
    fn find_late_accesses(&mut self, body: &Body) {
        let function = self.function;
        let uses = &self.slots.uses;
        let candidates: Vec<SlotId> = uses
            .ids()
            .filter(|&slot| uses[slot].is_marked && uses[slot].is_used)
            .collect();
        let mut bits = IdVec::filled((usize::MAX, 0_u64), uses.len());
        for (number, &slot) in candidates.iter().enumerate() {
            bits[slot] = (number / 64, 1 << (number % 64));
        }
        // Only these instructions matter: each with its slot.
        let mut events: IdVec<BlockId, Vec<(Value, SlotId)>> =
            IdVec::filled(Vec::new(), function.blocks.len());
        for &block in function.layout.iter().filter(|_| !candidates.is_empty()) {
            for &value in function.body_of(block) {
                if let Op::SlotStart(slot) | Op::SlotEnd(slot) = function.op(value) {
                    events[block].push((value, slot));
                }
                for touch in touches(body, value) {
                    events[block].extend(self.slot_of(touch.address).map(|slot| (value, slot)));
                }
            }
        }
        let mut late = Vec::new();
        for group in 0..candidates.len().div_ceil(64) {
            let mut has_ended = IdVec::filled(0_u64, function.blocks.len());
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for &block in self.flow.reverse_post_order() {
                    let mut ended = self
                        .flow
                        .predecessors(block)
                        .iter()
                        .fold(0, |all, from| all | has_ended[from.block]);
                    for &(value, slot) in events[block]
                        .iter()
                        .filter(|event| bits[event.1].0 == group)
                    {
                        match function.op(value) {
                            Op::SlotStart(_) => ended &= !bits[slot].1,
                            Op::SlotEnd(_) => ended |= bits[slot].1,
                            _ if ended & bits[slot].1 != 0 => late.push(value),
                            _ => {}
                        }
                    }
                    has_changed |= std::mem::replace(&mut has_ended[block], ended) != ended;
                }
            }
        }
        for value in late {
            if self.slots.late_accesses.insert(value) {
                for touch in touches(body, value) {
                    self.want(self.pointers.object_root(function, touch.address));
                }
            }
        }
    }
}
