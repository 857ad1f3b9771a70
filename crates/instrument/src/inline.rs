//! Inlines small functions before they are checked, so that their calls need no frames and their checks can be shared.
//!
//! The optimiser's own inliner comes too late for that, and forgets the calls that it removes. This one notes them, so a
//! report's stack is the same as without it.

use quad_base::{IdRange, IdVec, Symbol, limits};
use quad_ir::edit::Replacements;
use quad_ir::{
    Block, BlockId, Edge, Function, GlobalId, Inlining, Life, Module, Op, Slot, SlotId, Type,
    Value, ValueList,
};
use quad_runtime::interface::Task;
use rustc_hash::FxHashMap;

use crate::Options;
use crate::body::{Body, Note};
use crate::tables::{Position, SiteRef, Tables};

/// In instructions: the most for any callee, for one that is declared `inline`, and for a caller that still takes them.
const SMALL: usize = 16;
const SMALL_IF_ASKED: usize = 50;
const LARGEST_CALLER: usize = 20_000;
/// In bytes. Each copy of a callee has slots of its own.
const LARGEST_SLOT: u32 = 1024;

pub fn inline_calls(bodies: &mut [Body], module: &Module, options: &Options, tables: &mut Tables) {
    let mut positions = IdVec::filled(None, module.globals.len());
    for (position, body) in bodies.iter().enumerate() {
        positions[body.function.global] = Some(position);
    }
    let mut inliner = Inliner {
        bodies,
        module,
        options,
        tables,
        positions,
        states: Vec::new(),
    };
    inliner.states = vec![State::Waiting; inliner.bodies.len()];
    for position in 0..inliner.bodies.len() {
        inliner.finish(position);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Waiting,
    InProgress,
    Done { is_inlined: bool },
}

struct Inliner<'a, 't> {
    bodies: &'a mut [Body],
    module: &'a Module,
    options: &'a Options,
    tables: &'a mut Tables<'t>,
    positions: IdVec<GlobalId, Option<usize>>,
    states: Vec<State>,
}

/// Whether the definition here is the one that the program will use.
pub fn is_final(id: GlobalId, module: &Module, options: &Options) -> bool {
    module.globals[id].is_final(options.is_position_independent)
}

/// Whether an instruction will most likely become no code, and need no check.
fn is_free(function: &Function, value: Value) -> bool {
    let is_in_slot = |address| matches!(function.op(address), Op::SlotAddress(_));
    match function.op(value) {
        Op::Load { address, .. } | Op::Store { address, .. } => is_in_slot(address),
        Op::Copy {
            destination,
            source,
            ..
        } => is_in_slot(destination) && is_in_slot(source),
        Op::Convert { .. } | Op::Bound { .. } | Op::Unbound(_) | Op::Output { .. } => true,
        Op::SlotStart(_) | Op::SlotEnd(_) | Op::Jump => true,
        _ => false,
    }
}

impl Inliner<'_, '_> {
    /// Inlines into a function, after doing so for its callees.
    fn finish(&mut self, position: usize) {
        if self.states[position] != State::Waiting {
            return;
        }
        self.states[position] = State::InProgress;
        let function = &self.bodies[position].function;
        let callees: Vec<usize> = function
            .all_insts()
            .filter_map(|value| self.position_of_callee(function, value))
            .collect();
        for &callee in &callees {
            limits::with_stack(|| self.finish(callee));
        }
        if callees
            .iter()
            .any(|&callee| self.states[callee] == State::Done { is_inlined: true })
        {
            let blank = Body::new(self.bodies[position].take_function());
            let mut caller = std::mem::replace(&mut self.bodies[position], blank);
            caller.function = self.bodies[position].take_function();
            self.inline_into(&mut caller);
            self.bodies[position] = caller;
        }
        self.states[position] = State::Done {
            is_inlined: self.is_worth_inlining(&self.bodies[position].function),
        };
    }

    fn position_of_callee(&self, function: &Function, value: Value) -> Option<usize> {
        *self.positions.get(function.callee(value)?)?
    }

    fn is_worth_inlining(&self, function: &Function) -> bool {
        let largest = match function.inlining {
            Inlining::Always if self.options.inlines_declared || function.is_inline_only => {
                LARGEST_CALLER
            }
            _ if !self.options.inlines_declared || function.rules.is_unoptimized => return false,
            Inlining::Opaque | Inlining::Never => return false,
            _ if function.rules.has_cleanups => return false,
            Inlining::Allowed if !self.options.inlines_others => return false,
            Inlining::Allowed => SMALL,
            Inlining::Hinted | Inlining::Always => SMALL_IF_ASKED,
        };
        let has_result = function.signature.result != quad_ir::Passing::Scalar(Type::Void);
        let needs_own_call = |value: Value| match function.op(value) {
            Op::Return(results) => has_result && results.is_empty(),
            Op::Alloca { .. }
            | Op::FrameAddress(_)
            | Op::ReturnAddress(_)
            | Op::Trampoline { .. } => true,
            _ => false,
        };
        (function.is_inline_only || is_final(function.global, self.module, self.options))
            && function
                .all_insts()
                .filter(|&value| !is_free(function, value))
                .nth(largest)
                .is_none()
            && function.signature.fixed_params.is_none()
            && (function.is_inline_only
                || function
                    .slots
                    .as_slice()
                    .iter()
                    .all(|slot| slot.size <= LARGEST_SLOT))
            && function.labels.is_empty()
            && !function.has_unseen_edges()
            && !function.all_insts().any(needs_own_call)
    }

    fn callee_to_inline(&self, caller: &Function, value: Value) -> Option<usize> {
        let position = self.position_of_callee(caller, value)?;
        let callee = &self.bodies[position].function;
        let Op::Call { signature, .. } = caller.op(value) else {
            return None;
        };
        let has_room = caller.insts.len()
            < if callee.inlining == Inlining::Always {
                10 * LARGEST_CALLER
            } else {
                2 * LARGEST_CALLER
            };
        let is_possible = self.states[position] == State::Done { is_inlined: true }
            && caller.signatures[signature].agrees_with(&callee.signature)
            && caller.rules.unchecked == callee.rules.unchecked
            && caller
                .rules
                .can_run(callee.rules, self.options.target.features)
            && (!caller.calls_returns_twice || callee.is_inline_only);
        (has_room && is_possible).then_some(position)
    }

    fn inline_into(&mut self, caller: &mut Body) {
        let mut results = Replacements::default();
        let mut pairs = FxHashMap::default();
        for mut block in std::mem::take(&mut caller.function.layout) {
            caller.function.layout.push(block);
            while let Some((index, call, callee)) = self.first_call(&caller.function, block) {
                let position = Position {
                    loc: caller.function.insts[call].loc,
                    function: Some(self.tables.function(caller.function.global, self.module)),
                    inlined_at: None,
                    checks: self.options.checks,
                };
                let site = self.tables.site(position, Task::Place.into());
                let mut splice = Splice::new(caller, &self.bodies[callee], site, self.tables);
                block = splice.run(block, index, call);
                match *caller.function.params_of(block) {
                    [result] => results.insert(call, result),
                    [first, second] => _ = pairs.insert(call, [first, second]),
                    _ => {}
                }
            }
        }
        let function = &mut caller.function;
        for block in function.layout.clone() {
            let mut kept = Vec::new();
            for &value in function.insts_of(block) {
                match function.op(value) {
                    Op::Output { of, index } if let Some(pair) = pairs.get(&of) => {
                        results.insert(value, pair[index as usize])
                    }
                    _ => kept.push(value),
                }
            }
            if kept.len() < function.blocks[block].insts.len() {
                function.blocks[block].insts = function.schedule.push_all(kept);
            }
        }
        results.apply(function);
        function.remove_unreachable_blocks();
    }

    /// The first call in the block to inline: its index, itself, and the position of its callee.
    fn first_call(&self, function: &Function, block: BlockId) -> Option<(usize, Value, usize)> {
        let mut insts = function.body_of(block).iter().enumerate();
        insts.find_map(|(index, &value)| {
            Some((index, value, self.callee_to_inline(function, value)?))
        })
    }
}

/// One copy of a callee in its caller.
struct Splice<'a, 't> {
    caller: &'a mut Body,
    callee: &'a Body,
    call: SiteRef,
    tables: &'a mut Tables<'t>,
    values: IdVec<Value, Option<Value>>,
    first_slot: usize,
    /// The calls that the callee had inlined itself, as the caller now has them.
    inner_calls: FxHashMap<SiteRef, SiteRef>,
}

impl<'a, 't> Splice<'a, 't> {
    fn new(
        caller: &'a mut Body,
        callee: &'a Body,
        call: SiteRef,
        tables: &'a mut Tables<'t>,
    ) -> Self {
        let first_slot = caller.function.slots.len();
        for (id, slot) in callee.function.slots.iter() {
            let copy = caller.function.slots.push(Slot {
                variable: None,
                life: Life::ALWAYS,
                ..*slot
            });
            *caller.variables.grow_to(copy) = callee.variables.get(id).copied().flatten();
        }
        caller.function.rules.take_in(callee.function.rules);
        Splice {
            values: IdVec::filled(None, callee.function.insts.len()),
            caller,
            callee,
            call,
            tables,
            first_slot,
            inner_calls: FxHashMap::default(),
        }
    }

    fn slot(&self, slot: SlotId) -> SlotId {
        SlotId::new(self.first_slot + slot.index())
    }

    /// The copy of a value. Its operands are still the callee's.
    fn value(&mut self, old: Value) -> Value {
        if let Some(new) = self.values[old] {
            return new;
        }
        let from = &self.callee.function;
        let mut inst = from.insts[old];
        let slot_of = |slot: SlotId| SlotId::new(self.first_slot + slot.index());
        let to = &mut self.caller.function;
        match &mut inst.op {
            Op::SlotAddress(slot) | Op::SlotStart(slot) | Op::SlotEnd(slot) => {
                *slot = slot_of(*slot)
            }
            Op::WideConst(wide) => *wide = to.wides.push(from.wides[*wide]),
            Op::Call { signature, .. } => {
                *signature = to.signatures.push(from.signatures[*signature].clone())
            }
            Op::VaArgAggregate { layout, .. } => {
                *layout = to.layouts.push(from.layouts[*layout].clone())
            }
            Op::Asm { asm, .. } | Op::AsmGoto { asm, .. } => {
                *asm = to.asms.push(from.asms[*asm].clone())
            }
            Op::Switch { cases, .. } => {
                *cases = to.cases.push_all(from.cases[*cases].iter().copied())
            }
            _ => {}
        }
        let new = to.insts.push(inst);
        let note = self.callee.note(old);
        let inlined = match note.inlined {
            None => (from.global, self.call),
            Some((function, inner)) => (
                function,
                *self
                    .inner_calls
                    .entry(inner)
                    .or_insert_with(|| self.tables.inlined(inner, self.call)),
            ),
        };
        *self.caller.note_mut(new) = Note {
            inlined: Some(inlined),
            ..note
        };
        *self.values[old].insert(new)
    }

    fn list(&mut self, old: ValueList) -> ValueList {
        let callee = self.callee;
        let values: Vec<Value> = callee.function.operands[old]
            .iter()
            .map(|&value| self.value(value))
            .collect();
        self.caller.function.operands.push_all(values)
    }

    fn instruction(&mut self, old: Value) -> Value {
        let new = self.value(old);
        let mut op = self.caller.function.op(new);
        match op.list_mut() {
            Some(list) => *list = self.list(*list),
            None => op.for_each_inline_operand(|operand| *operand = self.value(*operand)),
        }
        self.caller.function.insts[new].op = op;
        new
    }

    /// The marks for the variables that the callee keeps in memory for the whole of its call.
    fn marks(&mut self, mark: fn(SlotId) -> Op, call: Value) -> Vec<Value> {
        let from = &self.callee.function;
        let mut is_used = IdVec::filled(false, from.slots.len());
        let mut is_marked = IdVec::filled(false, from.slots.len());
        for &block in &from.layout {
            from.for_each_use(block, |operand| {
                if let Op::SlotAddress(slot) = from.op(operand) {
                    is_used[slot] = true;
                }
            });
        }
        for value in from.all_insts() {
            if let Op::SlotStart(slot) = from.op(value) {
                is_marked[slot] = true;
            }
        }
        let mut marks = Vec::new();
        for (id, slot) in from.slots.iter() {
            if is_used[id] && !is_marked[id] && slot.name != Symbol::EMPTY {
                let op = mark(self.slot(id));
                let function = &mut self.caller.function;
                marks.push(function.add(op, Type::Void, function.insts[call].loc));
            }
        }
        marks
    }

    /// Replaces the call, which has this index in `block`. Gives the block with what followed it, whose parameters are the results.
    fn run(&mut self, block: BlockId, index: usize, call: Value) -> BlockId {
        let from = &self.callee.function;
        let starts = self.marks(Op::SlotStart, call);
        let ends = self.marks(Op::SlotEnd, call);
        let to = &mut self.caller.function;
        let loc = to.insts[call].loc;
        let Op::Call { operands, .. } = to.op(call) else {
            unreachable!("only a call is inlined");
        };
        for (&param, &argument) in from
            .params_of(from.entry())
            .iter()
            .zip(&to.operands[operands][1..])
        {
            self.values[param] = Some(argument);
        }

        let result_types = match from.signature.result {
            quad_ir::Passing::Tuple(tuple) => tuple.as_slice().to_vec(),
            quad_ir::Passing::Scalar(ty) if ty != Type::Void => vec![ty],
            _ => Vec::new(),
        };
        let results: Vec<Value> = result_types
            .into_iter()
            .map(|ty| to.add(Op::Param, ty, loc))
            .collect();
        let old = to.insts_of(block).to_vec();
        let after = Block {
            params: to.operands.push_all(results),
            insts: to
                .schedule
                .push_all(ends.into_iter().chain(old[index + 1..].iter().copied())),
            edges: to.blocks[block].edges,
        };
        let after = to.blocks.push(after);
        let mut blocks = IdVec::filled(after, from.blocks.len());
        for &old in &from.layout {
            blocks[old] = to.blocks.push(Block::default());
            to.layout.push(blocks[old]);
        }
        to.layout.push(after);
        let jump = to.add(Op::Jump, Type::Void, loc);
        to.blocks[block].insts = to
            .schedule
            .push_all(old[..index].iter().copied().chain(starts).chain([jump]));
        to.blocks[block].edges = to.edges.push_all([Edge {
            target: blocks[from.entry()],
            args: IdRange::EMPTY,
        }]);

        for &old in &from.layout {
            let params = if old == from.entry() {
                IdRange::EMPTY
            } else {
                self.list(from.blocks[old].params)
            };
            let insts: Vec<Value> = from
                .insts_of(old)
                .iter()
                .map(|&value| self.instruction(value))
                .collect();
            let mut edges = Vec::new();
            for edge in from.edges_of(old) {
                edges.push(Edge {
                    target: blocks[edge.target],
                    args: self.list(edge.args),
                });
            }
            let to = &mut self.caller.function;
            let terminator = &mut to.insts[*insts.last().expect("a block has a terminator")];
            if let Op::Return(mut args) = terminator.op {
                // An aggregate result has been written to the caller's place for it.
                if from.signature.has_aggregate_result() {
                    args = IdRange::EMPTY;
                }
                terminator.op = Op::Jump;
                edges.push(Edge {
                    target: after,
                    args,
                });
            }
            to.blocks[blocks[old]] = Block {
                params,
                insts: to.schedule.push_all(insts),
                edges: to.edges.push_all(edges),
            };
        }
        after
    }
}
