//! Replaces calls with the bodies of their callees, which have been optimised already. This file chooses the calls.

mod bodies;
mod lives;
mod splice;

use quad_ir::analysis::{ControlFlow, Dominators, Loops};
use quad_ir::{Function, Inlining, Linkage, Op, Rules, Value};
use rustc_hash::FxHashMap;

pub use self::bodies::{Bodies, Body};
use self::bodies::{Consent, size};
use self::splice::splice;
use crate::support::query;
use crate::unit::{Unit, callee};
use crate::{Context, Goal};

/// How much larger than its call a callee may be, without the `inline` keyword and with it.
const GROWTH: u32 = 14;
const HINTED_GROWTH: u32 = 60;
/// The same with the keyword when the goal is size: about what a call costs in the registers that it spoils.
const SLIGHT_GROWTH: u32 = 3;
/// What a constant argument is guessed to save, if it decides something.
const CONSTANT_BONUS: u32 = 10;
/// A caller grows past this only by bodies that are no larger than their calls.
const LARGEST_CALLER: u32 = 30_000;
/// A function with one caller goes into it, while that stays this small.
const LARGEST_MERGER: u32 = 3000;
/// The largest function that goes into itself.
const LARGEST_RECURSIVE: u32 = 24;
/// Nothing but `always_inline` adds more than this to a frame, lest recursion overflow the stack.
const LARGEST_FRAME_GROWTH: u64 = 512;
/// Even `always_inline` stops here: bodies can double at each level.
const LARGEST_FORCED: u32 = 100_000;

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
    let Some(bodies) = context.bodies else {
        return false;
    };
    let has_body =
        |value| callee(function, value).is_some_and(|global| bodies.early(global).is_some());
    if !function.all_insts().any(has_body) {
        return false;
    }
    let flow = query::may_have_loop(function).then(|| ControlFlow::of(function));
    let loops = flow.map(|flow| Loops::of(&flow, &Dominators::of(&flow)));
    let (unit, is_frozen) = (context.unit, context.is_frozen);
    let mut chooser = Chooser {
        unit,
        bodies,
        function,
        size: size(function, unit),
        frame_growth: 0,
        is_frozen,
    };
    let mut chosen = FxHashMap::default();
    for &block in &function.layout {
        let heat = match function.terminator_op(block) {
            Op::Unreachable => Heat::Cold,
            _ if loops.as_ref().is_some_and(|loops| loops.depth(block) > 0) => Heat::InLoop,
            _ => Heat::Plain,
        };
        chosen.extend(
            function
                .insts_of(block)
                .iter()
                .filter_map(|&value| Some((value, chooser.choose(value, heat)?))),
        );
    }
    if !chosen.is_empty() {
        splice(function, &chosen);
    }
    !chosen.is_empty()
}

fn growth_limit(body: &Body) -> u32 {
    if body.function.inlining == Inlining::Allowed {
        GROWTH
    } else {
        HINTED_GROWTH
    }
}

/// Whether a body would still get what its own rules ask for, in a caller with these.
fn rules_agree(caller: Rules, body: &Body) -> bool {
    let own = body.function.rules;
    let is_guarded_alike =
        own.protector == caller.protector || own.protector.is_none() && body.frame_size == 0;
    is_guarded_alike
        && !own.is_unoptimized
        && (!own.wants_canary || caller.wants_canary)
        && (!own.keeps_frame_pointer || caller.keeps_frame_pointer)
}

impl<'a> Chooser<'a, '_> {
    fn choose(&mut self, call: Value, heat: Heat) -> Option<&'a Function> {
        let (function, global) = (self.function, callee(self.function, call)?);
        let Op::Call {
            signature,
            operands,
        } = function.op(call)
        else {
            return None;
        };
        let early = self
            .bodies
            .early(global)
            .filter(|early| early.consent != Consent::Never)?;
        let wish = early.function.inlining;
        let is_the_definition = self.unit.is_final(global)
            || (wish != Inlining::Allowed || early.function.is_inline_only)
                && self.unit.surely_exists(global);
        if !is_the_definition
            || function.is_inline_only && !early.function.labels.is_empty()
            || !function.signatures[signature].agrees_with(&early.function.signature)
        {
            return None;
        }
        let body = self
            .bodies
            .get(global, function.global)
            .filter(|body| body.consent != Consent::Never)?;
        let is_wanted = match wish {
            // A few levels of a small recursion in one frame save most of its calls.
            _ if global == function.global => {
                let is_free = !self.is_frozen
                    && !self.unit.options.avoids_inlining
                    && self.unit.options.goal == Goal::Speed;
                is_free
                    && body.consent == Consent::Always
                    && body.frame_size == 0
                    && body.size <= LARGEST_RECURSIVE
                    && self.size <= 6 * LARGEST_RECURSIVE
            }
            Inlining::Always => self.size + body.size <= LARGEST_FORCED,
            _ if self.is_frozen
                || self.unit.options.avoids_inlining
                || body.consent != Consent::Always
                || !rules_agree(function.rules, body) =>
            {
                false
            }
            _ if self.frame_growth + body.frame_size > LARGEST_FRAME_GROWTH
                && body.frame_size > 0 =>
            {
                false
            }
            _ => {
                self.is_small(body, &function.operands[operands], heat)
                    || self.is_only_caller(body, heat)
            }
        };
        is_wanted.then(|| {
            self.size += body.size;
            self.frame_growth += body.frame_size;
            &body.function
        })
    }

    fn is_small(&self, body: &Body, operands: &[Value], heat: Heat) -> bool {
        let is_cold = heat == Heat::Cold || self.unit.module.globals[body.function.global].is_cold;
        let is_known = |operand| {
            matches!(
                self.function.op(operand),
                Op::Const(_) | Op::GlobalAddress { .. }
            )
        };
        let arguments = operands[1..].iter().zip(&body.is_decisive);
        let constants = arguments
            .filter(|&(&operand, &is_decisive)| is_decisive && is_known(operand))
            .count() as u32;
        let growth = match heat {
            _ if is_cold || self.size > LARGEST_CALLER => 0,
            _ if self.unit.options.goal == Goal::Size => match body.function.inlining {
                Inlining::Allowed => 0,
                _ => SLIGHT_GROWTH,
            },
            Heat::InLoop => growth_limit(body) + GROWTH + CONSTANT_BONUS * constants,
            _ => growth_limit(body) + CONSTANT_BONUS * constants,
        };
        body.size <= 2 + operands.len() as u32 + growth
    }

    fn is_only_caller(&self, body: &Body, heat: Heat) -> bool {
        let (callee, caller) = (body.function.global, self.function.global);
        let global = &self.unit.module.globals[callee];
        // A small caller is better kept small, so that it can go into its own callers.
        let will_be_copied = self.bodies.early(caller).is_some_and(|own| {
            self.bodies.mentions[caller] > 1
                && (own.size <= growth_limit(own) + GROWTH
                    || own.function.inlining == Inlining::Always)
        });
        global.linkage == Linkage::Internal
            && self.bodies.only_callers[callee] == Some(caller)
            && !global.is_cold
            && heat != Heat::Cold
            && !will_be_copied
            && self.size + body.size <= LARGEST_MERGER
    }
}
