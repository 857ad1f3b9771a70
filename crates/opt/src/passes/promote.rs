//! Turns stack slots that are only loaded and stored, whole, into SSA values.
//!
//! This is Cytron's construction: a variable gets a parameter in each block of the iterated dominance frontier of its
//! stores, if it is live there. A walk of the dominator tree then gives each load the latest value.

use quad_base::{IdVec, Loc};
use quad_ir::analysis::{ControlFlow, Dominators};
use quad_ir::{BlockId, Function, Op, SlotId, Type, Value};
use smallvec::SmallVec;

use crate::Context;
use crate::support::edit::{self, Replacements, Values};

/// The steps that placing parameters may take. Variables that come too late stay in memory.
const FREE_STEPS: usize = 4_000_000;
const STEPS_PER_INST: usize = 80;
/// What one argument counts as. It costs far more than a step of the search, in every later pass.
const STEPS_PER_ARG: isize = 50;

#[derive(Clone, Default)]
struct Variable {
    /// The type of its loads and stores.
    ty: Option<Type>,
    stays_in_memory: bool,
    /// The blocks that store it, and those that load it before storing it.
    writers: SmallVec<[BlockId; 4]>,
    readers: SmallVec<[BlockId; 4]>,
}

type Variables = IdVec<SlotId, Variable>;

pub fn run(function: &mut Function, _: &Context) -> bool {
    promote(function)
}

pub fn promote(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let mut variables = find_variables(function);
    if variables
        .as_slice()
        .iter()
        .all(|variable| variable.stays_in_memory || variable.ty.is_none())
    {
        return false;
    }
    let flow = ControlFlow::of(function);
    let dominators = Dominators::of(&flow);
    let joins = Placer::new(function, &flow, &dominators).place(&mut variables);
    rename(function, &dominators, &variables, &joins);
    true
}

/// The slot that a load or store names directly, and the type that it moves.
#[inline]
fn accessed(function: &Function, value: Value) -> Option<(SlotId, Type)> {
    let (address, access, ty) = match function.op(value) {
        Op::Load {
            address,
            offset: 0,
            access,
        } => (address, access, function.ty(value)),
        Op::Store {
            address,
            offset: 0,
            value,
            access,
        } => (address, access, function.ty(value)),
        _ => return None,
    };
    if let (Op::SlotAddress(slot), true) = (function.op(address), access.is_ordinary()) {
        Some((slot, ty))
    } else {
        None
    }
}

fn find_variables(function: &Function) -> Variables {
    let mut variables = Variables::filled(Variable::default(), function.slots.len());
    let escape = |variables: &mut Variables, value| {
        if let Op::SlotAddress(slot) = function.op(value) {
            variables[slot].stays_in_memory = true;
        }
    };
    for &block in &function.layout {
        for &value in function.insts_of(block) {
            let Some((slot, ty)) = accessed(function, value) else {
                function.for_each_operand(value, |operand| escape(&mut variables, operand));
                continue;
            };
            let variable = &mut variables[slot];
            variable.stays_in_memory |= *variable.ty.get_or_insert(ty) != ty;
            let is_written = variable.writers.last() == Some(&block);
            if let Op::Store { value, .. } = function.op(value) {
                variable.writers.extend((!is_written).then_some(block));
                escape(&mut variables, value);
            } else if !is_written && variable.readers.last() != Some(&block) {
                variable.readers.push(block);
            }
        }
        function
            .outgoing_args(block)
            .for_each(|arg| escape(&mut variables, arg));
    }
    variables
}

/// For each block, the variables that need a parameter there.
type Joins = IdVec<BlockId, SmallVec<[SlotId; 4]>>;

struct Placer<'a> {
    flow: &'a ControlFlow,
    frontiers: IdVec<BlockId, SmallVec<[BlockId; 4]>>,
    marks: IdVec<BlockId, Marks>,
    pending: Vec<BlockId>,
    steps_left: isize,
}

/// The last variable for which each thing was found true of a block.
#[derive(Clone, Copy, Default)]
struct Marks {
    writes: Option<SlotId>,
    is_live: Option<SlotId>,
    is_join: Option<SlotId>,
}

impl<'a> Placer<'a> {
    fn new(function: &Function, flow: &'a ControlFlow, dominators: &Dominators) -> Self {
        let mut frontiers: IdVec<BlockId, SmallVec<_>> =
            IdVec::filled(SmallVec::new(), function.blocks.len());
        let mut steps_left = (FREE_STEPS + STEPS_PER_INST * function.insts.len()) as isize;
        for &block in flow
            .reverse_post_order()
            .iter()
            .filter(|&&block| flow.predecessors(block).len() > 1)
        {
            for predecessor in flow.predecessors(block) {
                let mut runner = Some(predecessor.block);
                while let Some(at) =
                    runner.filter(|_| runner != dominators.immediate(block) && steps_left > 0)
                    && frontiers[at].last() != Some(&block)
                {
                    frontiers[at].push(block);
                    steps_left -= 4;
                    runner = dominators.immediate(at);
                }
            }
        }
        let marks = IdVec::filled(Marks::default(), function.blocks.len());
        Placer {
            flow,
            frontiers,
            marks,
            pending: Vec::new(),
            steps_left,
        }
    }

    fn place(mut self, variables: &mut Variables) -> Joins {
        let mut joins = Joins::filled(SmallVec::new(), self.marks.len());
        for (slot, variable) in variables.ids().zip(variables.as_mut_slice()) {
            if variable.stays_in_memory || variable.readers.is_empty() {
                continue;
            }
            if self.steps_left <= 0 {
                variable.stays_in_memory = true;
            } else if variable
                .writers
                .iter()
                .any(|&block| !self.frontiers[block].is_empty())
            {
                self.mark_live(slot, variable);
                self.find_joins(slot, variable, &mut joins);
            }
        }
        joins
    }

    fn mark_live(&mut self, slot: SlotId, variable: &Variable) {
        variable
            .writers
            .iter()
            .for_each(|&block| self.marks[block].writes = Some(slot));
        self.pending.extend(&variable.readers);
        while let Some(block) = self.pending.pop() {
            self.steps_left -= 1;
            if self.marks[block].is_live.replace(slot) != Some(slot) {
                let sources = self
                    .flow
                    .predecessors(block)
                    .iter()
                    .map(|predecessor| predecessor.block);
                self.pending
                    .extend(sources.filter(|&source| self.marks[source].writes != Some(slot)));
            }
        }
    }

    fn find_joins(&mut self, slot: SlotId, variable: &Variable, joins: &mut Joins) {
        self.pending.extend(&variable.writers);
        while let Some(block) = self.pending.pop() {
            self.steps_left -= self.frontiers[block].len() as isize;
            for &join in &self.frontiers[block] {
                let marks = &mut self.marks[join];
                if marks.is_live == Some(slot) && marks.is_join.replace(slot) != Some(slot) {
                    self.steps_left -= STEPS_PER_ARG * self.flow.predecessors(join).len() as isize;
                    joins[join].push(slot);
                    self.pending.push(join);
                }
            }
        }
    }
}

fn rename(function: &mut Function, dominators: &Dominators, variables: &Variables, joins: &Joins) {
    let mut latest: IdVec<SlotId, Option<Value>> = IdVec::filled(None, variables.len());
    // What each block of the path from the entry has hidden.
    let mut hidden: Vec<(BlockId, SlotId, Option<Value>)> = Vec::new();
    let mut replacements = Replacements::with_room(function);
    let ty = |slot: SlotId| variables[slot].ty.expect("it is accessed");
    let read = |function: &mut Function, value: Option<Value>, slot| {
        value.unwrap_or_else(|| function.add(Op::Undefined, ty(slot), Loc::NONE))
    };
    for &block in dominators.pre_order() {
        while let Some((_, slot, value)) =
            hidden.pop_if(|&mut (owner, ..)| !dominators.dominates(owner, block))
        {
            latest[slot] = value;
        }
        if !joins[block].is_empty() {
            let params: Values = joins[block]
                .iter()
                .map(|&slot| function.add(Op::Param, ty(slot), function.slots[slot].loc))
                .collect();
            hidden.extend(
                joins[block]
                    .iter()
                    .zip(&params)
                    .map(|(&slot, &param)| (block, slot, latest[slot].replace(param))),
            );
            function.blocks[block].params =
                edit::extended(function, function.blocks[block].params, params);
        }
        let mut unwritten = Values::new();
        edit::retain_insts(function, block, |function, value| {
            let Some((slot, _)) =
                accessed(function, value).filter(|&(slot, _)| !variables[slot].stays_in_memory)
            else {
                return true;
            };
            match (function.op(value), latest[slot]) {
                (Op::Store { value, .. }, _) => {
                    hidden.push((block, slot, latest[slot].replace(value)))
                }
                (_, Some(stored)) => replacements.insert(value, stored),
                (_, None) => unwritten.push(value),
            }
            false
        });
        unwritten
            .into_iter()
            .for_each(|load| function.insts[load].op = Op::Undefined);
        for edge in function.blocks[block].edges.iter() {
            let slots = &joins[function.edges[edge].target];
            if !slots.is_empty() {
                let args: Values = slots
                    .iter()
                    .map(|&slot| read(function, latest[slot], slot))
                    .collect();
                function.edges[edge].args =
                    edit::extended(function, function.edges[edge].args, args);
            }
        }
    }
    replacements.apply(function);
}
