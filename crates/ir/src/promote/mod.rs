//! SSA construction, or "mem2reg": turns stack slots that are only loaded and stored, whole, into values.
//!
//! Lowering gives every variable a slot, which is easy, and hides what the variable holds. In SSA form each use names its
//! one definition. Where two definitions meet, the block takes a parameter, which textbooks call a φ-function.
//!
//! ```text
//!     store $x, 1                          branch %c, then, join(1)
//!     branch %c, then, join            then:
//! then:                                    jump join(2)
//!     store $x, 2          becomes     join(i32 %x):
//!     jump join                            return %x
//! join:
//!     %v = load $x
//!     return %v
//! ```
//!
//! 1. Find the slots whose address goes nowhere, and whose accesses all have one type.
//! 2. Add parameters. A block's *dominance frontier* is where paths that avoid it first meet paths that pass it. A
//!    variable needs a parameter in the frontier of each block that stores it; that is a definition too, so this repeats.
//!    Only blocks where the variable is live get one ("pruned" SSA).
//! 3. Rename. A walk of the dominator tree keeps each variable's latest value, which replaces its loads.
//!
//! The graph does not change. A load that no store reaches becomes `undefined`.
//!
//! Cytron, Ferrante, Rosen, Wegman and Zadeck, "Efficiently Computing Static Single Assignment Form and the Control
//! Dependence Graph" (1991). Frontiers are found as in Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".

pub mod watch;

use quad_base::{IdVec, Loc};
use smallvec::SmallVec;

use self::watch::{Watch, Watcher};
use crate::analysis::{AnalysisCache, ControlFlow, Dominators};
use crate::edit::{self, Replacements, Values};
use crate::{BlockId, Function, Op, SlotId, Type, Value};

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

/// Promotes every slot that can be, and says whether there was one.
///
/// The edges of an indirect jump or an `asm goto` cannot carry arguments, so each must first lead to a block that
/// nothing else reaches. In a function that calls `setjmp`, control also arrives where no edge shows.
pub fn promote(function: &mut Function) -> bool {
    promote_with(function, &AnalysisCache::default())
}

/// [`promote`], for a caller that keeps analyses.
pub fn promote_with(function: &mut Function, cache: &AnalysisCache) -> bool {
    promote_watched(function, cache, None)
}

/// Which slots promotion would take, unless the function is huge.
pub fn promotable_slots(function: &Function) -> IdVec<SlotId, bool> {
    find_variables(function)
        .as_slice()
        .iter()
        .map(|variable| !variable.stays_in_memory)
        .collect()
}

/// [`promote_with`], and if anything is promoted, the watcher sees each block.
pub fn promote_watched(
    function: &mut Function,
    cache: &AnalysisCache,
    watcher: Option<&mut dyn Watcher>,
) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let mut variables = find_variables(function);
    let is_promotable = |variable: &Variable| !variable.stays_in_memory && variable.ty.is_some();
    if !variables.as_slice().iter().any(is_promotable) {
        return false;
    }
    let analyses = cache.get(function);
    let dominators = analyses.dominators();
    let mut placer = Placer::new(function, analyses.flow(), dominators);
    let joins = placer.place(&mut variables);
    let watch = watcher.map(|watcher| Watch::new(watcher, function, &placer, &variables));
    rename(function, dominators, &variables, &joins, watch);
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
    match function.op(address) {
        Op::SlotAddress(slot) if access.is_ordinary() => Some((slot, ty)),
        _ => None,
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
                if !is_written {
                    variable.writers.push(block);
                }
                escape(&mut variables, value);
            } else if !is_written && variable.readers.last() != Some(&block) {
                variable.readers.push(block);
            }
        }
        for arg in function.outgoing_args(block) {
            escape(&mut variables, arg);
        }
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
    has_all_frontiers: bool,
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
        for &block in flow.reverse_post_order() {
            if flow.predecessors(block).len() < 2 {
                continue;
            }
            // A join is in the frontier of each block from a predecessor up to, but without, its own dominator.
            for predecessor in flow.predecessors(block) {
                let mut runner = Some(predecessor.block);
                while let Some(at) = runner
                    && runner != dominators.immediate(block)
                    && steps_left > 0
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
            has_all_frontiers: steps_left > 0,
        }
    }

    fn place(&mut self, variables: &mut Variables) -> Joins {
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

    /// Walks back from the variable's readers as far as its writers.
    fn mark_live(&mut self, slot: SlotId, variable: &Variable) {
        for &block in &variable.writers {
            self.marks[block].writes = Some(slot);
        }
        self.pending.extend(&variable.readers);
        while let Some(block) = self.pending.pop() {
            self.steps_left -= 1;
            if self.marks[block].is_live == Some(slot) {
                continue;
            }
            self.marks[block].is_live = Some(slot);
            for predecessor in self.flow.predecessors(block) {
                if self.marks[predecessor.block].writes != Some(slot) {
                    self.pending.push(predecessor.block);
                }
            }
        }
    }

    /// The iterated dominance frontier of the variable's writers, as far as it is live.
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

fn rename(
    function: &mut Function,
    dominators: &Dominators,
    variables: &Variables,
    joins: &Joins,
    mut watch: Option<Watch>,
) {
    let mut renamer = Renamer {
        variables,
        joins,
        latest: IdVec::filled(None, variables.len()),
        hidden: Vec::new(),
        replacements: Replacements::with_room(function),
    };
    for &block in dominators.pre_order() {
        renamer.leave_scopes(block, dominators);
        renamer.add_params(function, block);
        if let Some(watch) = &mut watch {
            watch.block(function, dominators, joins, block);
        }
        renamer.remove_accesses(function, block);
        renamer.add_args(function, block);
    }
    renamer.replacements.apply(function);
}

struct Renamer<'a> {
    variables: &'a Variables,
    joins: &'a Joins,
    latest: IdVec<SlotId, Option<Value>>,
    /// An undo log: the values that each block on the path from the entry has hidden.
    hidden: Vec<(BlockId, SlotId, Option<Value>)>,
    replacements: Replacements,
}

impl Renamer<'_> {
    fn ty(&self, slot: SlotId) -> Type {
        self.variables[slot].ty.expect("it is accessed")
    }

    fn define(&mut self, block: BlockId, slot: SlotId, value: Value) {
        let old = self.latest[slot].replace(value);
        self.hidden.push((block, slot, old));
    }

    /// Undoes the definitions of the blocks that do not dominate `block`.
    fn leave_scopes(&mut self, block: BlockId, dominators: &Dominators) {
        while let Some(&(owner, slot, value)) = self.hidden.last()
            && !dominators.dominates(owner, block)
        {
            self.latest[slot] = value;
            self.hidden.pop();
        }
    }

    fn add_params(&mut self, function: &mut Function, block: BlockId) {
        let slots = &self.joins[block];
        if slots.is_empty() {
            return;
        }
        let mut params = Values::new();
        for &slot in slots {
            let param = function.add(Op::Param, self.ty(slot), function.slots[slot].loc);
            self.define(block, slot, param);
            params.push(param);
        }
        let old = function.blocks[block].params;
        function.blocks[block].params = edit::extended(function, old, params);
    }

    fn remove_accesses(&mut self, function: &mut Function, block: BlockId) {
        let mut unwritten = Values::new();
        edit::retain_insts(function, block, |function, inst| {
            let Some((slot, _)) = accessed(function, inst) else {
                return true;
            };
            if self.variables[slot].stays_in_memory {
                return true;
            }
            match (function.op(inst), self.latest[slot]) {
                (Op::Store { value, .. }, _) => self.define(block, slot, value),
                (_, Some(stored)) => self.replacements.insert(inst, stored),
                (_, None) => unwritten.push(inst),
            }
            false
        });
        for load in unwritten {
            function.insts[load].op = Op::Undefined;
        }
    }

    fn add_args(&self, function: &mut Function, block: BlockId) {
        for edge in function.blocks[block].edges.iter() {
            let slots = &self.joins[function.edges[edge].target];
            if slots.is_empty() {
                continue;
            }
            let mut args = Values::new();
            for &slot in slots {
                args.push(match self.latest[slot] {
                    Some(value) => value,
                    None => function.add(Op::Undefined, self.ty(slot), Loc::NONE),
                });
            }
            let old = function.edges[edge].args;
            function.edges[edge].args = edit::extended(function, old, args);
        }
    }
}
