//! The functions that may be inlined, and what their callers want to know about them.

use std::sync::OnceLock;

use quad_base::IdVec;
use quad_ir::{Conversion, Function, GlobalId, Inlining, Op, Value};

use crate::passes::library::Routine;
use crate::support::query;
use crate::unit::Unit;

/// Each function in a chain of these is copied into all that come after it.
const DEEPEST_MERGER: u32 = 6;
/// How many steps may lie between a parameter and the switch that it decides.
const LONGEST_DERIVATION: usize = 4;

/// A function, with what its callers want to know about it.
pub struct Body {
    pub function: Function,
    pub(super) size: u32,
    pub(super) frame_size: u64,
    /// It has no call and no loop.
    pub(super) is_leaf: bool,
    pub(super) consent: Consent,
    /// It refers to something in a section that the source has chosen.
    pub(super) names_section: bool,
    /// It has no way back to its caller.
    pub(super) never_returns: bool,
    /// For each parameter, whether a constant there would fold something.
    pub(super) is_decisive: Vec<bool>,
    /// And how much of the size it would take away, with the arms of the switches that it decides.
    pub(super) savings: Vec<u32>,
}

/// When a body may be inlined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Consent {
    Never,
    /// Only `always_inline` can mean it to use its caller's frame.
    IfForced,
    Always,
}

impl Body {
    pub fn new(function: Function, unit: &Unit) -> Body {
        let consent_of = |value| match function.op(value) {
            Op::VaStart(_) | Op::SaveContext(_) | Op::RestoreContext(_) | Op::IndirectJump(_) => {
                Consent::Never
            }
            Op::Alloca { .. }
            | Op::StackSave
            | Op::FrameAddress(_)
            | Op::ReturnAddress(_)
            | Op::Trampoline { .. } => Consent::IfForced,
            _ => Consent::Always,
        };
        // A label that nothing jumps to only says where the code is, which `inline` allows to change.
        let has_fixed_labels =
            !function.labels.is_empty() && function.inlining == Inlining::Allowed;
        let is_barred = has_fixed_labels
            || function.calls_returns_twice
            || function.rules.has_cleanups
            || function.inlining == Inlining::Opaque
            || function.inlining == Inlining::Never && !is_empty(&function);
        let consent = if is_barred {
            Consent::Never
        } else if function.rules.shapes_entry() {
            function
                .all_insts()
                .map(consent_of)
                .fold(Consent::IfForced, Ord::min)
        } else {
            function
                .all_insts()
                .map(consent_of)
                .fold(Consent::Always, Ord::min)
        };
        let frame_size = function
            .slots
            .as_slice()
            .iter()
            .map(|slot| u64::from(slot.size))
            .sum();
        Body {
            size: size(&function, unit),
            frame_size,
            is_leaf: !query::may_have_loop(&function)
                && !function
                    .all_insts()
                    .any(|value| matches!(function.op(value), Op::Call { .. })),
            consent,
            names_section: names_section(&function, unit),
            never_returns: never_returns(&function),
            is_decisive: find_decisive_params(&function),
            savings: find_savings(&function, unit),
            function,
        }
    }
}

/// A call of such a function goes even if it is `noinline`. Stubs rely on that, where the arguments would not link.
fn is_empty(function: &Function) -> bool {
    let entry = function.entry();
    let returns_nothing =
        matches!(function.terminator_op(entry), Op::Return(values) if values.is_empty());
    function.body_of(entry).is_empty() && returns_nothing
}

fn never_returns(function: &Function) -> bool {
    let returns = |&block: &_| matches!(function.terminator_op(block), Op::Return(_));
    function.inlining != Inlining::Opaque
        && !function.rules.is_naked
        && !function.layout.iter().any(returns)
}

fn names_section(function: &Function, unit: &Unit) -> bool {
    let insts = function.insts.as_slice();
    insts.iter().any(|inst| match inst.op {
        Op::GlobalAddress { global, .. } => unit.module.globals[global.id].section.is_some(),
        _ => false,
    })
}

fn find_decisive_params(function: &Function) -> Vec<bool> {
    let mut is_decisive = IdVec::filled(false, function.insts.len());
    for value in function.all_insts() {
        match function.op(value) {
            Op::Compare { left, right, .. } if function.op(right).is_floating() => {
                is_decisive[left] = true
            }
            Op::Switch { value, .. } => is_decisive[value] = true,
            Op::Binary { op, right, .. } if op.is_division() || op.is_shift() => {
                is_decisive[right] = true
            }
            Op::Call { operands, .. } => is_decisive[function.operands[operands][0]] = true,
            _ => {}
        }
    }
    function
        .params_of(function.entry())
        .iter()
        .map(|&param| is_decisive[param])
        .collect()
}

/// Only the first block of an arm is counted. That is all there is where an intrinsic chooses among its immediates.
fn find_savings(function: &Function, unit: &Unit) -> Vec<u32> {
    let params = function.params_of(function.entry());
    let mut savings = vec![0; params.len()];
    for &block in &function.layout {
        let Op::Switch { value, .. } = function.terminator_op(block) else {
            continue;
        };
        let source = sole_source(function, value);
        let Some(position) = params.iter().position(|&param| param == source) else {
            continue;
        };
        let mut arms = Vec::from_iter(function.edges_of(block).iter().map(|edge| edge.target));
        arms.sort_unstable();
        arms.dedup();
        let size_of_arm =
            |&arm: &_| size_of_all(function, unit, function.body_of(arm).iter().copied());
        let all: u32 = arms.iter().map(size_of_arm).sum();
        let largest = arms.iter().map(size_of_arm).max().unwrap_or(0);
        savings[position] +=
            size_of_all(function, unit, [function.terminator(block)]) + all - largest;
    }
    savings
}

/// What a value is made from, by a few conversions and operations with constants.
fn sole_source(function: &Function, mut value: Value) -> Value {
    for _ in 0..LONGEST_DERIVATION {
        value = match function.op(value) {
            Op::Convert { operand, .. } => operand,
            Op::Binary { left, right, .. } if function.integer(right).is_some() => left,
            _ => break,
        };
    }
    value
}

/// Roughly the machine instructions that a function becomes.
pub(super) fn size(function: &Function, unit: &Unit) -> u32 {
    size_of_all(function, unit, function.all_insts())
}

fn size_of_all(function: &Function, unit: &Unit, insts: impl IntoIterator<Item = Value>) -> u32 {
    let size_of = |value| match function.op(value) {
        Op::Call { .. }
            if unit
                .routine(function, value)
                .is_some_and(Routine::is_imaginary) =>
        {
            0
        }
        Op::Call { .. } if unit.guard(function, value).is_some() => 2,
        Op::Call { operands, .. } => 2 + operands.len(),
        Op::Switch { cases, .. } => 2 + cases.len(),
        Op::Asm { asm, .. } | Op::AsmGoto { asm, .. } => {
            // Directives and labels make no code.
            let lines = function.asms[asm].template.lines().map(str::trim);
            lines
                .filter(|line| {
                    !line.is_empty() && !line.starts_with(['.', '#']) && !line.ends_with(':')
                })
                .count()
        }
        Op::Convert {
            op:
                Conversion::Truncate
                | Conversion::ZeroExtend
                | Conversion::PointerToInteger
                | Conversion::IntegerToPointer,
            ..
        } => 0,
        Op::Jump | Op::Return(_) | Op::Unreachable | Op::Output { .. } | Op::Bound { .. } => 0,
        Op::Copy { .. } => 3,
        _ => 1,
    };
    insts.into_iter().map(size_of).sum::<usize>() as u32
}

/// Every function of the unit, in the order in which they are finished.
pub struct Bodies {
    pub early: Vec<Body>,
    /// `None` if optimising it failed.
    pub finished: Vec<OnceLock<Option<Body>>>,
    positions: IdVec<GlobalId, Option<usize>>,
    pub(super) mentions: IdVec<GlobalId, u32>,
    /// For each function that is mentioned once, and is not at the end of too long a chain of such, its caller.
    pub(super) only_callers: IdVec<GlobalId, Option<GlobalId>>,
}

impl Bodies {
    pub fn new(functions: Vec<Function>, mentions: IdVec<GlobalId, u32>, unit: &Unit) -> Bodies {
        let mut positions = IdVec::filled(None, mentions.len());
        let mut only_callers = IdVec::filled(None, mentions.len());
        let mut depths = IdVec::filled(0, mentions.len());
        for (position, function) in functions.iter().enumerate() {
            positions[function.global] = Some(position);
            for callee in function
                .all_insts()
                .filter_map(|value| function.callee(value))
            {
                if mentions[callee] == 1 && depths[callee] < DEEPEST_MERGER {
                    only_callers[callee] = Some(function.global);
                    depths[function.global] = depths[function.global].max(depths[callee] + 1);
                }
            }
        }
        let finished = functions.iter().map(|_| OnceLock::new()).collect();
        Bodies {
            early: functions
                .into_iter()
                .map(|function| Body::new(function, unit))
                .collect(),
            finished,
            positions,
            mentions,
            only_callers,
        }
    }

    pub(super) fn early(&self, global: GlobalId) -> Option<&Body> {
        Some(&self.early[self.positions[global]?])
    }

    /// The finished body if it comes before the caller's, which may mean waiting for another thread. So the answer
    /// does not depend on timing.
    pub(super) fn get(&self, callee: GlobalId, caller: GlobalId) -> Option<&Body> {
        let position = self.positions[callee]?;
        if Some(position) < self.positions[caller] {
            self.finished[position].wait().as_ref()
        } else {
            self.early(callee)
        }
    }
}
