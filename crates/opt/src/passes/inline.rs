//! Replaces calls with the bodies of their callees, which have been optimised already.

use std::sync::OnceLock;

use quad_base::{IdRange, IdVec};
use quad_ir::analysis::{ControlFlow, Dominators, Loops};
use quad_ir::{
    BlockId, Conversion, Edge, Function, GlobalId, Inlining, Linkage, Op, Passing, Signature, Slot, Type, Value,
    ValueList,
};
use rustc_hash::FxHashMap;

use crate::support::copy::copy_body;
use crate::support::edit::{self, Replacements, Values};
use crate::unit::{Unit, callee};
use crate::{Context, Goal};

/// How much larger than its call a callee may be, without the `inline` keyword and with it.
const GROWTH: u32 = 14;
const HINTED_GROWTH: u32 = 60;
/// What a constant argument is guessed to save, if it decides something.
const CONSTANT_BONUS: u32 = 10;
/// A caller grows past this only by bodies that are no larger than their calls.
const LARGEST_CALLER: u32 = 30_000;
/// A function with one caller goes into it, while that stays this small.
const LARGEST_MERGER: u32 = 3000;
/// Each function in a chain of these is copied into all that come after it.
const DEEPEST_MERGER: u32 = 6;
/// The largest function that goes into itself.
const LARGEST_RECURSIVE: u32 = 24;
/// Nothing but `always_inline` adds more than this to a frame, lest recursion overflow the stack.
const LARGEST_FRAME_GROWTH: u64 = 512;
/// Even `always_inline` stops here: bodies can double at each level.
const LARGEST_FORCED: u32 = 100_000;

/// A function, with what its callers want to know about it.
pub struct Body {
    pub function: Function,
    size: u32,
    frame_size: u64,
    consent: Consent,
    /// For each parameter, whether a constant there would fold something.
    is_decisive: Vec<bool>,
}

/// When a body may be inlined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Consent {
    Never,
    /// Only `always_inline` can mean it to use its caller's frame.
    IfForced,
    Always,
}

impl Body {
    pub fn new(function: Function) -> Body {
        let consent_of = |value| match function.op(value) {
            Op::VaStart(_) | Op::SaveContext(_) | Op::RestoreContext(_) | Op::IndirectJump(_) => Consent::Never,
            Op::Alloca { .. } | Op::StackSave | Op::FrameAddress(_) | Op::ReturnAddress(_) | Op::Trampoline { .. } => {
                Consent::IfForced
            }
            _ => Consent::Always,
        };
        // A label that nothing jumps to only says where the code is, which `inline` allows to change.
        let has_fixed_labels = !function.labels.is_empty() && function.inlining == Inlining::Allowed;
        let is_barred = has_fixed_labels || function.calls_returns_twice || function.inlining == Inlining::Never;
        let consent = edit::insts(&function).map(consent_of).min().filter(|_| !is_barred).unwrap_or(Consent::Never);
        let frame_size = function.slots.as_slice().iter().map(|slot| u64::from(slot.size)).sum();
        Body { size: size(&function), frame_size, consent, is_decisive: find_decisive_params(&function), function }
    }

    fn growth_limit(&self) -> u32 {
        if self.function.inlining == Inlining::Allowed { GROWTH } else { HINTED_GROWTH }
    }
}

fn find_decisive_params(function: &Function) -> Vec<bool> {
    let mut is_decisive = IdVec::filled(false, function.insts.len());
    for value in edit::insts(function) {
        match function.op(value) {
            Op::Compare { left, right, .. } if function.op(right).is_floating() => is_decisive[left] = true,
            Op::Switch { value, .. } => is_decisive[value] = true,
            Op::Binary { op, right, .. } if op.is_division() || op.is_shift() => is_decisive[right] = true,
            Op::Call { operands, .. } => is_decisive[function.operands[operands][0]] = true,
            _ => {}
        }
    }
    function.params_of(function.entry()).iter().map(|&param| is_decisive[param]).collect()
}

/// Roughly the machine instructions that a function becomes.
fn size(function: &Function) -> u32 {
    let size_of = |value| match function.op(value) {
        Op::Call { operands, .. } => 2 + operands.len(),
        Op::Switch { cases, .. } => 2 + cases.len(),
        Op::Asm { asm, .. } | Op::AsmGoto { asm, .. } => function.asms[asm].template.lines().count(),
        Op::Convert {
            op:
                Conversion::Truncate | Conversion::ZeroExtend | Conversion::PointerToInteger | Conversion::IntegerToPointer,
            ..
        } => 0,
        Op::Jump | Op::Return(_) | Op::Unreachable | Op::Output { .. } => 0,
        Op::Copy { .. } => 3,
        _ => 1,
    };
    edit::insts(function).map(size_of).sum::<usize>() as u32
}

/// Every function of the unit, in the order in which they are finished.
pub struct Bodies {
    pub early: Vec<Body>,
    /// `None` if optimising it failed.
    pub finished: Vec<OnceLock<Option<Body>>>,
    positions: IdVec<GlobalId, Option<usize>>,
    mentions: IdVec<GlobalId, u32>,
    /// For each function that is mentioned once, and is not at the end of too long a chain of such, its caller.
    only_callers: IdVec<GlobalId, Option<GlobalId>>,
}

impl Bodies {
    pub fn new(functions: Vec<Function>, mentions: IdVec<GlobalId, u32>) -> Bodies {
        let mut positions = IdVec::filled(None, mentions.len());
        let mut only_callers = IdVec::filled(None, mentions.len());
        let mut depths = IdVec::filled(0, mentions.len());
        for (position, function) in functions.iter().enumerate() {
            positions[function.global] = Some(position);
            for callee in edit::insts(function).filter_map(|value| callee(function, value)) {
                if mentions[callee] == 1 && depths[callee] < DEEPEST_MERGER {
                    only_callers[callee] = Some(function.global);
                    depths[function.global] = depths[function.global].max(depths[callee] + 1);
                }
            }
        }
        let finished = functions.iter().map(|_| OnceLock::new()).collect();
        Bodies { early: functions.into_iter().map(Body::new).collect(), finished, positions, mentions, only_callers }
    }

    fn early(&self, global: GlobalId) -> Option<&Body> {
        Some(&self.early[self.positions[global]?])
    }

    /// The finished body if it comes before the caller's, which may mean waiting for another thread. So the answer
    /// does not depend on timing.
    fn get(&self, callee: GlobalId, caller: GlobalId) -> Option<&Body> {
        let position = self.positions[callee]?;
        if Some(position) < self.positions[caller] {
            self.finished[position].wait().as_ref()
        } else {
            self.early(callee)
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Heat {
    Cold,
    Plain,
    InLoop,
}

struct Chooser<'a, 'f> {
    unit: &'a Unit<'a>,
    bodies: &'a Bodies,
    function: &'f Function,
    size: u32,
    frame_growth: u64,
    is_frozen: bool,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(bodies) = context.bodies else { return false };
    let has_body = |value| callee(function, value).is_some_and(|global| bodies.early(global).is_some());
    if !edit::insts(function).any(has_body) {
        return false;
    }
    let flow = edit::may_have_loop(function).then(|| ControlFlow::of(function));
    let loops = flow.map(|flow| Loops::of(&flow, &Dominators::of(&flow)));
    let (unit, is_frozen) = (context.unit, context.is_frozen);
    let mut chooser = Chooser { unit, bodies, function, size: size(function), frame_growth: 0, is_frozen };
    let mut chosen = FxHashMap::default();
    for &block in &function.layout {
        let heat = match function.op(function.terminator(block)) {
            Op::Unreachable => Heat::Cold,
            _ if loops.as_ref().is_some_and(|loops| loops.depth(block) > 0) => Heat::InLoop,
            _ => Heat::Plain,
        };
        chosen.extend(function.insts_of(block).iter().filter_map(|&value| Some((value, chooser.choose(value, heat)?))));
    }
    if !chosen.is_empty() {
        splice(function, &chosen);
    }
    !chosen.is_empty()
}

/// C lets a call disagree with the definition, as long as it is never made.
pub fn agrees(call: &Signature, definition: &Signature) -> bool {
    (&call.params, &call.result, call.has_static_chain)
        == (&definition.params, &definition.result, definition.has_static_chain)
}

impl<'a> Chooser<'a, '_> {
    fn choose(&mut self, call: Value, heat: Heat) -> Option<&'a Function> {
        let (function, global) = (self.function, callee(self.function, call)?);
        let Op::Call { signature, operands } = function.op(call) else { return None };
        let early = self.bodies.early(global).filter(|early| early.consent != Consent::Never)?;
        let wish = early.function.inlining;
        let is_the_definition = self.unit.is_final(global)
            || (wish != Inlining::Allowed || early.function.is_inline_only) && self.unit.surely_exists(global);
        if !is_the_definition
            || function.is_inline_only && !early.function.labels.is_empty()
            || !agrees(&function.signatures[signature], &early.function.signature)
        {
            return None;
        }
        let body = self.bodies.get(global, function.global).filter(|body| body.consent != Consent::Never)?;
        let is_wanted = match wish {
            // A few levels of a small recursion in one frame save most of its calls.
            _ if global == function.global => {
                let is_free =
                    !self.is_frozen && !self.unit.options.avoids_inlining && self.unit.options.goal == Goal::Speed;
                is_free
                    && body.consent == Consent::Always
                    && body.frame_size == 0
                    && body.size <= LARGEST_RECURSIVE
                    && self.size <= 6 * LARGEST_RECURSIVE
            }
            Inlining::Always => self.size + body.size <= LARGEST_FORCED,
            _ if self.is_frozen || self.unit.options.avoids_inlining || body.consent != Consent::Always => false,
            _ if self.frame_growth + body.frame_size > LARGEST_FRAME_GROWTH && body.frame_size > 0 => false,
            _ => self.is_small(body, &function.operands[operands], heat) || self.is_only_caller(body, heat),
        };
        is_wanted.then(|| {
            self.size += body.size;
            self.frame_growth += body.frame_size;
            &body.function
        })
    }

    fn is_small(&self, body: &Body, operands: &[Value], heat: Heat) -> bool {
        let is_cold = heat == Heat::Cold || self.unit.module.globals[body.function.global].is_cold;
        let is_known = |operand| matches!(self.function.op(operand), Op::Const(_) | Op::GlobalAddress { .. });
        let arguments = operands[1..].iter().zip(&body.is_decisive);
        let constants = arguments.filter(|&(&operand, &is_decisive)| is_decisive && is_known(operand)).count() as u32;
        let growth = match heat {
            _ if is_cold || self.unit.options.goal == Goal::Size || self.size > LARGEST_CALLER => 0,
            Heat::InLoop => body.growth_limit() + GROWTH + CONSTANT_BONUS * constants,
            _ => body.growth_limit() + CONSTANT_BONUS * constants,
        };
        body.size <= 2 + operands.len() as u32 + growth
    }

    fn is_only_caller(&self, body: &Body, heat: Heat) -> bool {
        let (callee, caller) = (body.function.global, self.function.global);
        let global = &self.unit.module.globals[callee];
        // A small caller is better kept small, so that it can go into its own callers.
        let will_be_copied = self.bodies.early(caller).is_some_and(|own| {
            self.bodies.mentions[caller] > 1
                && (own.size <= own.growth_limit() + GROWTH || own.function.inlining == Inlining::Always)
        });
        global.linkage == Linkage::Internal
            && self.bodies.only_callers[callee] == Some(caller)
            && !global.is_cold
            && heat != Heat::Cold
            && !will_be_copied
            && self.size + body.size <= LARGEST_MERGER
    }
}

fn splice(function: &mut Function, chosen: &FxHashMap<Value, &Function>) {
    let mut replacements = Replacements::default();
    let mut results: FxHashMap<Value, ValueList> = FxHashMap::default();
    for mut block in std::mem::take(&mut function.layout) {
        function.layout.push(block);
        if !function.insts_of(block).iter().any(|value| chosen.contains_key(value)) {
            continue;
        }
        let (old, edges, mut insts) = (function.blocks[block].insts, function.blocks[block].edges, Vec::new());
        for position in old.iter() {
            let value = function.schedule[position];
            let Some(body) = chosen.get(&value) else {
                insts.push(value);
                continue;
            };
            let exit = enter(function, block, &mut insts, value, body);
            results.insert(value, function.blocks[exit].params);
            if let &[only] = function.params_of(exit) {
                replacements.insert(value, only);
            }
            block = exit;
        }
        (function.blocks[block].insts, function.blocks[block].edges) = (function.schedule.push_all(insts), edges);
    }
    for block in function.layout.clone() {
        edit::retain_insts(function, block, |function, value| match function.op(value) {
            Op::Output { of, index } if let Some(&params) = results.get(&of) => {
                replacements.insert(value, function.operands[params][index as usize]);
                false
            }
            _ => true,
        });
    }
    replacements.apply(function);
    edit::remove_unreachable(function);
}

/// Ends `block` with `insts` and a jump to a copy of `body`, and gives the block that the copy returns to.
fn enter(function: &mut Function, block: BlockId, insts: &mut Vec<Value>, call: Value, body: &Function) -> BlockId {
    let (Op::Call { operands, .. }, loc) = (function.op(call), function.insts[call].loc) else {
        unreachable!("not a call")
    };
    let mut arguments = Values::from_slice(&function.operands[operands][1..]);
    let signature = &*body.signature;
    for (argument, passing) in arguments.iter_mut().skip(signature.has_aggregate_result().into()).zip(&signature.params)
    {
        if let Passing::Aggregate(layout) = passing {
            let slot = function.slots.push(Slot::temporary(layout.size, layout.align));
            let destination = function.add(Op::SlotAddress(slot), Type::Ptr, loc);
            let source = std::mem::replace(argument, destination);
            insts.push(function.add(
                Op::Copy { destination, source, size: layout.size, is_volatile: false },
                Type::Void,
                loc,
            ));
        }
    }
    let exit = match signature.result {
        Passing::Scalar(Type::Void) | Passing::Aggregate(_) => edit::add_block(function, &[], loc),
        Passing::Scalar(ty) => edit::add_block(function, &[ty], loc),
        Passing::Pair(first, second) => edit::add_block(function, &[first, second], loc),
    };
    let target = function.tracing_inlined(body, loc, |function| copy_body(body, function, &arguments, exit));
    edit::fill_block(function, block, insts, Op::Jump, &[Edge { target, args: IdRange::EMPTY }], loc);
    insts.clear();
    function.layout.push(exit);
    exit
}
