//! Inlining: replaces calls with the bodies of their callees. This file chooses the calls, and `splice` does the work.
//!
//! ```c
//! static int square(int x) { return x * x; }
//! return square(3) + 1;    // becomes    return 10;
//! ```
//!
//! It saves the call, and above all lets the other passes see the arguments. The price is size. So a callee is inlined if it
//! is hardly larger than its call, with more allowed inside a loop, for the keyword `inline`, and for each constant argument
//! that decides something; or if this is its only call, so that it is moved and not copied. The arms of a switch that a
//! constant argument rules out do not count.
//!
//! Functions are finished from the bottom of the call graph up, so a callee is judged by its optimised size, and its own
//! calls have had their turn.

mod bodies;
mod dead_ends;
mod lives;
mod splice;

use quad_ir::{Function, Inlining, Linkage, Op, Rules, Signature, Value};
use rustc_hash::FxHashMap;

pub use self::bodies::{Bodies, Body};
use self::bodies::{Consent, size};
use self::splice::splice;
use crate::support::query;
use crate::unit::Unit;
use crate::{Context, Goal};

/// How much larger than its call a callee may be, without the `inline` keyword and with it.
const GROWTH: u32 = 14;
const HINTED_GROWTH: u32 = 60;
/// The same with the keyword in cold code, or when the goal is size: about what a call costs in the registers that it spoils.
const SLIGHT_GROWTH: u32 = 3;
/// A callee that calls nothing and has no loop may grow this much more: its caller may then need no frame.
const LEAF_BONUS: u32 = 26;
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
    let has_body = |value| {
        function
            .callee(value)
            .is_some_and(|global| bodies.early(global).is_some())
    };
    if !function.all_insts().any(has_body) {
        return false;
    }
    let has_dead_ends = !context.is_frozen && dead_ends::cut(function, bodies, context.unit);
    let analyses = query::may_have_loop(function).then(|| context.analyses(function));
    let loops = analyses.as_ref().map(|analyses| analyses.loops());
    let unit = context.unit;
    let mut chooser = Chooser {
        unit,
        bodies,
        function,
        size: size(function, unit),
        frame_growth: 0,
        is_frozen: context.is_frozen,
    };
    let mut chosen = FxHashMap::default();
    for &block in &function.layout {
        let heat = match function.terminator_op(block) {
            Op::Unreachable => Heat::Cold,
            _ if loops.is_some_and(|loops| loops.depth(block) > 0) => Heat::InLoop,
            _ => Heat::Plain,
        };
        for &value in function.insts_of(block) {
            if let Some(body) = chooser.choose(value, heat) {
                chosen.insert(value, body);
            }
        }
    }
    if !chosen.is_empty() {
        splice(function, &chosen);
    }
    has_dead_ends || !chosen.is_empty()
}

fn growth_limit(body: &Body) -> u32 {
    if body.function.inlining == Inlining::Allowed {
        GROWTH + if body.is_leaf { LEAF_BONUS } else { 0 }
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
        let Op::Call {
            signature,
            operands,
        } = self.function.op(call)
        else {
            return None;
        };
        let global = self.function.callee(call)?;
        let early = self.bodies.early(global)?;
        if !self.is_possible(early, &self.function.signatures[signature]) {
            return None;
        }
        let body = self.bodies.get(global, self.function.global)?;
        if body.consent == Consent::Never {
            return None;
        }
        let is_wanted = if global == self.function.global {
            self.is_small_recursion(body)
        } else if early.function.inlining == Inlining::Always {
            self.size + body.size <= LARGEST_FORCED
        } else {
            let operands = &self.function.operands[operands];
            self.is_allowed(body)
                && (self.is_small(body, operands, heat)
                    || self.is_only_caller(body, heat)
                    || self.needs_section(body))
        };
        if !is_wanted {
            return None;
        }
        self.size += body.size;
        self.frame_growth += body.frame_size;
        Some(&body.function)
    }

    /// Whether the body does what a call with this signature would.
    fn is_possible(&self, body: &Body, signature: &Signature) -> bool {
        let callee = &body.function;
        // `inline` promises that any other definition does the same.
        let is_declared_inline =
            matches!(callee.inlining, Inlining::Hinted | Inlining::Always) || callee.is_inline_only;
        let is_the_definition = self.unit.is_final(callee.global)
            || is_declared_inline && self.unit.surely_exists(callee.global);
        let has_homeless_labels = self.function.is_inline_only && !callee.labels.is_empty();
        body.consent != Consent::Never
            && is_the_definition
            && !has_homeless_labels
            && signature.agrees_with(&callee.signature)
            && self
                .function
                .rules
                .can_run(callee.rules, self.unit.options.target.features)
    }

    /// Whether the body may go in without being forced.
    fn is_allowed(&self, body: &Body) -> bool {
        let fits_frame =
            body.frame_size == 0 || self.frame_growth + body.frame_size <= LARGEST_FRAME_GROWTH;
        self.is_free()
            && body.consent == Consent::Always
            && rules_agree(self.function.rules, body)
            && fits_frame
    }

    fn is_free(&self) -> bool {
        !self.is_frozen && !self.unit.options.avoids_inlining
    }

    /// A few levels of a small recursion in one frame save most of its calls.
    fn is_small_recursion(&self, body: &Body) -> bool {
        self.is_free()
            && self.unit.options.goal == Goal::Speed
            && body.consent == Consent::Always
            && body.frame_size == 0
            && body.size <= LARGEST_RECURSIVE
            && self.size <= 6 * LARGEST_RECURSIVE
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
            _ if self.size > LARGEST_CALLER => 0,
            _ if is_cold || self.unit.options.goal == Goal::Size => match body.function.inlining {
                Inlining::Allowed => 0,
                _ => SLIGHT_GROWTH,
            },
            Heat::InLoop => growth_limit(body) + GROWTH + CONSTANT_BONUS * constants,
            _ => growth_limit(body) + CONSTANT_BONUS * constants,
        };
        let mut size = body.size;
        // The arms that go are copied first, so a caller that is large already gets no more of them.
        if self.size + body.size <= LARGEST_CALLER {
            for (&operand, &saving) in operands[1..].iter().zip(&body.savings) {
                if self.function.integer(operand).is_some() {
                    size = size.saturating_sub(saving);
                }
            }
        }
        size <= 2 + operands.len() as u32 + growth
    }

    /// A kernel discards some sections after it starts, and checks that no others refer to them. A helper that does so
    /// without a section of its own is right only as a part of a caller that has one.
    fn needs_section(&self, body: &Body) -> bool {
        let globals = &self.unit.module.globals;
        let callee = &globals[body.function.global];
        body.names_section
            && globals[self.function.global].section.is_some()
            && callee.section.is_none()
            && callee.linkage == Linkage::Internal
            && (body.function.inlining == Inlining::Hinted
                || self.bodies.mentions[body.function.global] == 1)
            && self.size + body.size <= LARGEST_MERGER
    }

    fn is_only_caller(&self, body: &Body, heat: Heat) -> bool {
        let callee = body.function.global;
        let caller = self.function.global;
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
