//! Writes one function anew with its checks, visiting each block after those that dominate it.

mod access;
mod arithmetic;
mod calls;
mod emitter;
mod frame;
mod identities;
mod locals;
mod masks;
mod memory;

use std::hash::Hash;

use quad_base::IdVec;
use quad_fault::{Check, Checks};
use quad_ir::analysis::Dominators;
use quad_ir::edit::Replacements;
use quad_ir::{Access, BinaryOp, BlockId, Builder, Comparison, Function, Module, Op, Type, Value};
use quad_runtime::interface::{self, Task};
use rustc_hash::FxHashMap;

use self::emitter::Emitter;
use crate::Options;
use crate::body::{Body, Role};
use crate::callees::Callees;
use crate::registration::Registration;
use crate::survey::{Epoch, Survey};
use crate::tables::Tables;

/// What the functions of a file share.
pub struct Shared<'a, 't> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub callees: &'a Callees,
    pub tables: &'a mut Tables<'t>,
    pub registration: &'a mut Registration,
}

/// Values that have been computed or proved, each good wherever its block dominates.
struct Facts<K, V>(FxHashMap<K, Vec<(BlockId, V)>>);

impl<K, V> Default for Facts<K, V> {
    fn default() -> Self {
        Facts(FxHashMap::default())
    }
}

impl<K: Hash + Eq, V: Copy> Facts<K, V> {
    /// Blocks are visited in the dominator tree's order, so a fact that does not hold here never will again.
    fn get(&mut self, key: K, block: BlockId, dominators: &Dominators) -> Option<V> {
        let facts = self.0.get_mut(&key)?;
        while facts
            .pop_if(|fact| !dominators.dominates(fact.0, block))
            .is_some()
        {}
        facts.last().map(|fact| fact.1)
    }

    fn add(&mut self, key: K, block: BlockId, value: V) {
        self.0.entry(key).or_default().push((block, value));
    }
}

/// What the rewriter remembers from one instruction to the next.
struct State {
    block: BlockId,
    epoch: Epoch,
    /// Each value's mask or identity, if it has one as a value.
    companions: IdVec<Value, Option<Value>>,
    masks: masks::Masks,
    identities: identities::Identities,
    accesses: access::Accesses,
    shadows: memory::Shadows,
    locals: locals::Locals,
    frame: frame::Frame,
}

struct Rewriter<'r, 'a, 't> {
    emit: Emitter<'r, 'a, 't>,
    state: &'r mut State,
    /// Its function has been taken out; the emitter has that.
    body: &'r Body,
    survey: &'r Survey,
    options: &'a Options,
    module: &'a Module,
}

pub fn rewrite(mut body: Body, mut shared: Shared) -> Function {
    let survey = Survey::of(&body, shared.callees, shared.options);
    let mut function = body.take_function();
    let checks = shared.options.checks - Checks(function.rules.unchecked);
    let mut state = State {
        block: function.entry(),
        epoch: survey.epochs.at_start(function.entry()),
        companions: IdVec::filled(None, function.insts.len()),
        masks: masks::Masks::default(),
        identities: identities::Identities::default(),
        accesses: access::Accesses::default(),
        shadows: memory::Shadows::default(),
        locals: locals::Locals::new(&mut function, &body, &survey, &mut shared),
        frame: frame::Frame::new(&mut function, &body, &mut shared),
    };
    let joins = add_companion_params(&mut function, &survey, &mut state);
    let mut blocks_by_start = FxHashMap::default();
    for &block in &function.layout {
        blocks_by_start.insert(function.insts_of(block)[0], block);
    }

    let layout = std::mem::replace(&mut function.layout, survey.dominators.pre_order().to_vec());
    let mut function = Builder::rewrite(function, |builder, value| {
        let (options, module) = (shared.options, shared.module);
        let emit = Emitter::new(builder, &mut shared, body.note(value), checks);
        let mut rewriter = Rewriter {
            emit,
            state: &mut state,
            body: &body,
            survey: &survey,
            options,
            module,
        };
        if let Some(&block) = blocks_by_start.get(&value) {
            rewriter.begin_block(block, block == layout[0]);
        }
        rewriter.instruction(value, &joins);
    });
    function.layout = layout;

    for &block in &function.layout.clone() {
        let mut params = function.params_of(block).to_vec();
        params.extend(
            joins[block]
                .iter()
                .filter_map(|&index| state.companions[params[index]])
                .collect::<Vec<_>>(),
        );
        function.blocks[block].params = function.operands.push_all(params);
    }
    if shared.options.tracks_definedness() {
        fill_unset_values(&mut function, &body, state.companions.len());
    }
    strip_marks(&mut function);
    // A frame that is too large must meet the end of the stack, and not leap over it.
    function.rules.probes_stack = true;
    function.rules.avoids_tail_calls = true;
    function
}

/// For each block, the indices of the parameters that have companions, which are parameters too.
type Joins = IdVec<BlockId, Vec<usize>>;

fn add_companion_params(function: &mut Function, survey: &Survey, state: &mut State) -> Joins {
    let mut joins = IdVec::filled(Vec::new(), function.blocks.len());
    for block in function.layout.clone().into_iter().skip(1) {
        for (index, param) in function.params_of(block).to_vec().into_iter().enumerate() {
            let ty = match function.ty(param) {
                Type::Ptr if survey.pointers.is_wanted[param] => Type::I64,
                Type::Ptr => continue,
                ty if survey.undefined.is_possible[param] => masks::mask_type(ty),
                _ => continue,
            };
            state.companions[param] = Some(function.add(Op::Param, ty, function.insts[param].loc));
            joins[block].push(index);
        }
    }
    joins
}

/// An unset variable holds a pattern that names it, wherever it is copied to.
fn fill_unset_values(function: &mut Function, body: &Body, count: usize) {
    for value in (0..count).map(Value::new) {
        if let Role::Unset(variable) = body.note(value).role {
            let word = u128::from(interface::pattern(variable.origin));
            let constant = function.add_constant(function.ty(value), word << 64 | word);
            function.insts[value].op = function.op(constant);
        }
    }
}

/// Removes what lowering has added for the checks alone.
pub fn strip_marks(function: &mut Function) {
    let mut replacements = Replacements::default();
    let blank = Function::new(function.global, function.signature.clone(), function.loc);
    *function = Builder::rewrite(
        std::mem::replace(function, blank),
        |builder, value| match builder.function.op(value) {
            Op::SlotStart(_) | Op::SlotEnd(_) => {}
            Op::Bound { address, .. } | Op::Unbound(address) => replacements.insert(value, address),
            Op::Convert { op, operand }
                if arithmetic::is_narrow_conversion(op, builder.ty(value)) =>
            {
                let wide = builder.convert(quad_ir::Conversion::FloatToSigned, operand, Type::I32);
                builder.redefine(
                    value,
                    Op::Convert {
                        op: quad_ir::Conversion::Truncate,
                        operand: wide,
                    },
                );
            }
            _ => builder.keep(value),
        },
    );
    replacements.apply(function);
}

impl Rewriter<'_, '_, '_> {
    fn function(&self) -> &Function {
        &self.emit.builder.function
    }

    fn op(&self, value: Value) -> Op {
        self.function().op(value)
    }

    fn ty(&self, value: Value) -> Type {
        self.function().ty(value)
    }

    fn begin_block(&mut self, block: BlockId, is_entry: bool) {
        self.state.block = block;
        self.state.epoch = self.survey.epochs.at_start(block);
        self.state.shadows.forget_addresses();
        if is_entry {
            let outer = self.emit.move_to_prologue();
            self.open_frame();
            self.start_lasting_slots();
            self.emit.move_back(outer);
        }
        if self.options.counts_steps {
            let steps = self.function().blocks[block].insts.len() as i64;
            let home = self.emit.address(interface::STEPS_LEFT);
            let left = self.emit.builder.load(Type::I64, home, 0, Access::PLAIN);
            let left = self.emit.builder.binary_with(BinaryOp::Sub, left, steps);
            self.emit.builder.store(left, home, 0, Access::PLAIN);
            let has_run_out = self.emit.builder.compare_with(Comparison::SLess, left, 0);
            self.emit.guard(has_run_out, Task::OutOfSteps, &[]);
        }
    }

    fn instruction(&mut self, value: Value, joins: &Joins) {
        let op = self.op(value);
        if self.body.note(value).role == Role::Mirror {
            return self.emit.builder.keep(value);
        }
        self.blame_operands(value);
        match op {
            Op::Load { .. } => self.load(value),
            Op::Store { .. } => self.store(value),
            Op::Copy { .. } => self.copy(value),
            Op::Fill { .. } => self.fill(value),
            Op::AtomicExchange {
                address,
                value: operand,
            }
            | Op::AtomicAdd {
                address,
                value: operand,
            }
            | Op::CompareExchange {
                address,
                replacement: operand,
                ..
            } => self.update_atomically(value, address, operand),
            Op::SlotStart(slot) => self.start_slot(slot),
            Op::SlotEnd(slot) => self.end_slot(slot),
            Op::Alloca { .. } => self.allocate(value),
            Op::StackRestore(top) => {
                self.release_stack(top);
                self.emit.builder.keep(value);
            }
            Op::Call { .. } => self.call(value),
            Op::Output { of, index } => self.output(value, of, index),
            Op::Asm { .. } => self.asm(value),
            Op::VaStart(_) | Op::VaArg(_) | Op::VaArgAggregate { .. } => {
                self.variable_argument(value)
            }
            Op::SaveContext(_) => {
                self.emit.builder.keep(value);
                self.claim_innermost();
            }
            _ if op.is_terminator() => self.terminator(value, joins),
            _ => {
                self.check_arithmetic(value);
                self.emit.builder.keep(value);
                self.state.companions[value] = match self.ty(value) {
                    Type::Ptr => self.derive_identity(value),
                    _ => self.derive_mask(value),
                };
            }
        }
        if self.survey.epochs.is_ended_by(value) {
            self.state.epoch = Epoch::After(value);
        }
    }

    fn terminator(&mut self, value: Value, joins: &Joins) {
        let block = self.state.block;
        match self.op(value) {
            Op::Branch { condition, .. } => {
                let arm = self.function().edges_of(block)[0].target;
                if self.survey.undefined.conditions[arm] != Some(condition)
                    || self.ty(condition) == Type::Ptr
                {
                    self.require_condition(condition);
                }
            }
            Op::Switch { value, .. } => self.require_defined(value, "this 'switch'"),
            Op::Return(results) => self.leave(results),
            Op::Unreachable if self.emit.checks(Check::Unreachable) && !self.has_just_trapped() => {
                let always = self.emit.builder.integer(Type::I32, 1);
                self.emit
                    .check(Check::Unreachable, always, Task::Unreachable, &[]);
            }
            _ => {}
        }
        for &root in &self.survey.hoisted[block] {
            self.read_entry_before_loop(root);
        }
        for edge in self.function().blocks[block].edges.iter() {
            let target = self.function().edges[edge].target;
            if joins[target].is_empty() {
                continue;
            }
            let mut arguments = self.function().args_of(edge).to_vec();
            for &index in &joins[target] {
                let companion = match self.ty(arguments[index]) {
                    Type::Ptr => self.identity(arguments[index]),
                    _ => self.mask_along_edge(arguments[index], index == 0),
                };
                arguments.push(companion);
            }
            self.emit.builder.function.edges[edge].args = self.emit.builder.list(&arguments);
        }
        self.emit.builder.keep(value);
    }

    fn has_just_trapped(&self) -> bool {
        let latest = self.function().schedule.as_slice().last();
        latest.is_some_and(|&value| matches!(self.op(value), Op::Trap | Op::RestoreContext(_)))
    }
}
