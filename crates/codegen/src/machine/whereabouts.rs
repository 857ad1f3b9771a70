//! Finds, for each allocated instruction, where the source's variables are.
//!
//! The instruction's location says which value of the IR each variable holds, and selection says which virtual register that
//! is. What remains is to know where that register's value is. The allocator knows only while it is live, but it often lingers
//! for long after. So this replays the [steps](super::allocate::check::steps) of the allocated code forwards, as an analysis of
//! available values: a location holds a value at a join if it does on every way in.
//!
//! ```text
//! r0 = load a        r0: v0
//! slot0 = r0         r0: v0, slot0: v0
//! call f             slot0: v0
//! ```
//!
//! Later steps move and copy instructions. So the answer travels with each, in place of its location.

use quad_base::{IdVec, Loc, define_id};
use quad_ir::debug::{CallId, Held, Trail, VariableId};
use quad_ir::{Function, Op, SlotId, Type, Value};
use rustc_hash::FxHashMap;

use super::allocate::Location;
use super::allocate::check::steps::{Comparison, Step};
use super::allocate::check::{Claim, reachable_blocks};
use super::code::{Code, Label};
use super::isa::{Instruction, Kind};
use super::register::Reg;
use super::survey::Survey;

/// The stand-ins from this number on are moments. Those of the IR's trail lie below.
const FIRST_MOMENT: usize = 1 << 27;
/// The most facts that are kept about one point.
const MOST_CLAIMS: usize = 128;

define_id! { pub struct SnapshotId; }

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Constant(i64),
    /// What is there, plus a constant.
    At(Location, i32),
    /// The address of a slot, plus a constant.
    Address(SlotId, i32),
}

/// Where the variables are at one point.
pub type Snapshot = Vec<(VariableId, Option<CallId>, Place)>;

#[derive(Clone, Copy)]
pub struct Moment {
    pub loc: Loc,
    pub before: SnapshotId,
    /// What stays true until the instruction has ended, which may take several of the processor's.
    pub during: SnapshotId,
}

#[derive(Default)]
pub struct Whereabouts {
    moments: Vec<Moment>,
    pub snapshots: IdVec<SnapshotId, Snapshot>,
}

struct Finder<'a> {
    function: &'a Function,
    trail: &'a Trail,
    survey: &'a Survey,
    is_wanted: Vec<bool>,
    known: FxHashMap<Snapshot, SnapshotId>,
    found: Whereabouts,
}

impl Whereabouts {
    /// `after` has kept its binds.
    pub fn find<I: Instruction>(
        before: Code<I>,
        after: &mut Code<I>,
        function: &Function,
        survey: &Survey,
    ) -> Whereabouts {
        let Some(trail) = &function.trail else {
            return Whereabouts::default();
        };
        let (blocks, _) = reachable_blocks(&before);
        let mut finder = Finder {
            function,
            trail,
            survey,
            is_wanted: vec![false; before.virtuals.len()],
            known: FxHashMap::default(),
            found: Whereabouts::default(),
        };
        let mut steps = IdVec::filled(Vec::new(), before.blocks.len());
        let mut comparison = Comparison::new(before, after);
        for &block in &blocks {
            match comparison.steps(block) {
                Ok(own) => steps[block] = own,
                Err(_) => return finder.found,
            }
        }
        finder.mark_wanted(steps.as_slice());
        let at_start = finder.solve(after, &steps);
        for &block in &blocks {
            finder.annotate(
                after,
                block,
                &steps[block],
                at_start[block].clone().unwrap_or_default(),
            );
        }
        finder.found
    }

    pub fn moment(&self, loc: Loc) -> Option<Moment> {
        Some(self.moments[loc.stand_in_number()?.checked_sub(FIRST_MOMENT)?])
    }
}

impl Finder<'_> {
    fn register(&self, value: Value) -> Option<Reg> {
        let facts = &self.survey.facts;
        match (self.function.op(value), self.function.ty(value)) {
            (_, Type::I128 | Type::F80 | Type::V256 | Type::V512) => None,
            (Op::Output { of, index }, _) => Some(facts.get(of)?.reg?.plus(index)),
            _ => facts.get(value)?.reg,
        }
    }

    /// Only the registers of variables are followed, and those that they are copied from.
    fn mark_wanted(&mut self, steps: &[Vec<Step>]) {
        let mut sources: FxHashMap<Reg, Vec<Reg>> = FxHashMap::default();
        for step in steps.iter().flatten() {
            if let Step::Copy(pairs) = step {
                for &(copy, source) in pairs {
                    sources.entry(copy).or_default().push(source);
                }
            }
        }
        let pending = std::cell::RefCell::new(Vec::new());
        for &(_, held) in self
            .trail
            .states
            .as_slice()
            .iter()
            .flat_map(|state| state.variables.iter())
        {
            self.function.restated(held, |value| {
                pending.borrow_mut().extend(self.register(value));
                false
            });
        }
        let mut pending = pending.into_inner();
        while let Some(reg) = pending.pop() {
            if reg.is_virtual() && !std::mem::replace(&mut self.is_wanted[reg.index()], true) {
                pending.extend(sources.get(&reg).into_iter().flatten());
            }
        }
    }

    /// What holds at the start of each block.
    fn solve<I: Instruction>(
        &self,
        code: &Code<I>,
        steps: &IdVec<Label, Vec<Step>>,
    ) -> IdVec<Label, Option<Vec<Claim>>> {
        let mut at_start: IdVec<Label, Option<Vec<Claim>>> = IdVec::filled(None, steps.len());
        at_start[code.entry()] = Some(Vec::new());
        let mut is_stale = IdVec::filled(false, steps.len());
        is_stale[code.entry()] = true;
        while is_stale.as_slice().contains(&true) {
            for block in code.order.iter().copied().chain(steps.ids()) {
                if !std::mem::take(&mut is_stale[block]) {
                    continue;
                }
                let mut claims = at_start[block].clone().unwrap_or_default();
                for step in &steps[block] {
                    self.advance(&mut claims, step);
                }
                code.for_each_successor(block, |next| {
                    let is_new = at_start[next].is_none();
                    let theirs = at_start[next].get_or_insert_with(|| claims.clone());
                    let count = theirs.len();
                    theirs.retain(|claim| claims.contains(claim));
                    is_stale[next] |= is_new || theirs.len() < count;
                });
            }
        }
        at_start
    }

    fn advance(&self, claims: &mut Vec<Claim>, step: &Step) {
        let mut added = Vec::new();
        match *step {
            Step::Next | Step::Use(_) => {}
            Step::Define(defined) => {
                claims.retain(|claim| {
                    claim.value != defined.value && claim.location != defined.location
                });
                added.push(defined);
            }
            Step::Clobber(regs) => claims.retain(
                |claim| !matches!(claim.location, Location::Reg(reg) if regs.contains(reg)),
            ),
            Step::Move { to, from } => {
                let moved = claims.iter().filter(|claim| claim.location == from);
                added.extend(moved.map(|&claim| Claim {
                    location: to,
                    ..claim
                }));
                claims.retain(|claim| claim.location != to);
            }
            Step::Copy(ref pairs) => {
                for &(value, source) in pairs {
                    let named = claims.iter().filter(|claim| claim.value == source);
                    added.extend(named.map(|&claim| Claim { value, ..claim }));
                }
                claims.retain(|claim| pairs.iter().all(|&(copy, _)| copy != claim.value));
            }
        }
        claims.extend(
            added
                .into_iter()
                .filter(|claim| claim.value.is_virtual() && self.is_wanted[claim.value.index()]),
        );
        claims.drain(..claims.len().saturating_sub(MOST_CLAIMS));
    }

    fn annotate<I: Instruction>(
        &mut self,
        code: &mut Code<I>,
        block: Label,
        steps: &[Step],
        mut claims: Vec<Claim>,
    ) {
        let mut pieces = steps.split(|step| matches!(step, Step::Next));
        for step in pieces.next().unwrap_or_default() {
            self.advance(&mut claims, step);
        }
        for (located, own) in code.insts[code.blocks[block].range()]
            .iter_mut()
            .zip(pieces)
        {
            let before = self.snapshot(located.loc, &claims);
            let mut lasting = claims.clone();
            for step in own {
                self.advance(&mut claims, step);
            }
            let leaves = matches!(located.inst.kind(), Kind::Return(_) | Kind::TailCall);
            let count = lasting.len();
            lasting.retain(|claim| !leaves && claims.contains(claim));
            let during = if lasting.len() == count {
                before
            } else {
                self.snapshot(located.loc, &lasting)
            };
            self.found.moments.push(Moment {
                loc: located.loc,
                before,
                during,
            });
            located.loc = Loc::stand_in(FIRST_MOMENT + self.found.moments.len() - 1);
        }
    }

    fn snapshot(&mut self, loc: Loc, claims: &[Claim]) -> SnapshotId {
        // The oldest copy is the likeliest to be the one that the last snapshot had.
        let location = |value| {
            let reg = self.register(value)?;
            claims
                .iter()
                .find(|claim| claim.value == reg)
                .map(|claim| claim.location)
        };
        let mut snapshot = Snapshot::new();
        for state in self.trail.frames(self.trail.origin(loc).state) {
            for &(variable, held) in state.variables.iter() {
                let is_at_hand = |value| {
                    matches!(self.function.op(value), Op::SlotAddress(_))
                        || location(value).is_some()
                };
                let place = match self.function.restated(held, is_at_hand) {
                    Some(Held::Constant(bits)) => Some(Place::Constant(bits)),
                    Some(Held::Value(value, addend)) => match self.function.op(value) {
                        Op::SlotAddress(slot) => Some(Place::Address(slot, addend)),
                        _ => location(value).map(|location| Place::At(location, addend)),
                    },
                    None => None,
                };
                snapshot.extend(place.map(|place| (variable, state.call, place)));
            }
        }
        let snapshots = &mut self.found.snapshots;
        *self
            .known
            .entry(snapshot)
            .or_insert_with_key(|snapshot| snapshots.push(snapshot.clone()))
    }
}
