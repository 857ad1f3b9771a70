//! What the source's variables hold, once they are no longer in memory.
//!
//! Each instruction's location leads to a *state*: for each variable, the value that it has in the source just before that
//! instruction's statement. The state travels with the location, so wherever a pass moves the instruction, a debugger that
//! stops there sees the variables that go with the line which it shows.
//!
//! ```text
//! x = a + 1;    %1 = add %a, 1      { a: %a }
//! y = x * x;    %2 = mul %1, %1     { a: %a, x: %1 }
//! ```
//!
//! A state is no use of its values: it keeps nothing alive, and no pass looks at it, so `-g` changes no instruction. It must
//! only be kept true when values are replaced, copied or removed. A value that is in no register when the debugger asks shows
//! as optimised out.

use std::sync::Arc;

use quad_base::{IdVec, Loc, define_id};
use rustc_hash::FxHashMap;

use super::{CallId, InlinedCall, Origin, Trail, VariableId};
use crate::{BinaryOp, BlockId, Conversion, Function, Op, SlotId, Value};

define_id! { pub struct StateId; }

/// What a variable holds. Only as many low bits count as the variable has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Held {
    Constant(i64),
    /// A value plus a constant.
    Value(Value, i32),
}

#[derive(Debug, Clone)]
pub struct State {
    /// The inlined call whose variables these are.
    pub call: Option<CallId>,
    pub variables: Arc<[(VariableId, Held)]>,
    /// The state of the function that made that call.
    pub outer: Option<StateId>,
}

impl Trail {
    /// A state, and those of the calls around it.
    pub fn frames(&self, state: Option<StateId>) -> impl Iterator<Item = &State> {
        let ids = std::iter::successors(state, |&id| self.states[id].outer);
        ids.map(|id| &self.states[id])
    }

    pub fn tracks_variables(&self) -> bool {
        !self.states.is_empty()
    }
}

fn changed(
    state: &State,
    mut change: impl FnMut(Held) -> Option<Held>,
) -> Arc<[(VariableId, Held)]> {
    let Some(first) = state
        .variables
        .iter()
        .position(|&(_, held)| change(held) != Some(held))
    else {
        return state.variables.clone();
    };
    let mut variables = state.variables[..first].to_vec();
    for &(variable, held) in &state.variables[first..] {
        variables.extend(change(held).map(|held| (variable, held)));
    }
    variables.into()
}

impl Held {
    /// The same, with another value in place of its own.
    pub fn replaced(self, replacement: impl FnOnce(Value) -> Option<Value>) -> Option<Held> {
        match self {
            Held::Constant(_) => Some(self),
            Held::Value(value, addend) => Some(Held::Value(replacement(value)?, addend)),
        }
    }
}

impl Function {
    /// The first way to say what is held that needs only an acceptable value, or none: `%i + 1` can do without its addition.
    pub fn restated(&self, mut held: Held, is_acceptable: impl Fn(Value) -> bool) -> Option<Held> {
        for _ in 0..4 {
            let Held::Value(value, addend) = held else {
                return Some(held);
            };
            let (operand, more) = match self.op(value) {
                Op::Const(integer) => {
                    return Some(Held::Constant(integer.wrapping_add(addend.into())));
                }
                Op::Undefined => return None,
                _ if is_acceptable(value) => return Some(held),
                Op::Convert {
                    op:
                        Conversion::Truncate
                        | Conversion::PointerToInteger
                        | Conversion::IntegerToPointer,
                    operand,
                } if self.ty(operand).size() <= 8 => (operand, 0),
                Op::Binary {
                    op: BinaryOp::Add,
                    left,
                    right,
                    ..
                } => (left, self.integer(right)?),
                Op::Offset { base, index, scale } => {
                    (base, self.integer(index)?.checked_mul(scale.into())?)
                }
                _ => return None,
            };
            held = Held::Value(operand, addend.checked_add(more.try_into().ok()?)?);
        }
        None
    }

    /// The location of an instruction, for one that other paths will reach too, on which the variables may differ.
    pub fn loc_without_state(&mut self, value: Value) -> Loc {
        let loc = self.insts[value].loc;
        match &mut self.trail {
            Some(trail) => trail.stand_in(Origin {
                state: None,
                ..trail.origin(loc)
            }),
            None => loc,
        }
    }

    /// Changes what variables hold in every state. One that gets nothing is unknown from then on.
    #[inline]
    pub fn change_states(&mut self, mut change: impl FnMut(&Function, Held) -> Option<Held>) {
        let Some(mut trail) = self.trail.take() else {
            return;
        };
        for state in trail.states.as_mut_slice() {
            state.variables = changed(state, |held| change(self, held));
        }
        self.trail = Some(trail);
    }

    /// The same, for the instructions of one block alone.
    pub fn change_states_in(
        &mut self,
        block: BlockId,
        mut change: impl FnMut(Held) -> Option<Held>,
    ) {
        let Some(trail) = self.trail.as_mut().filter(|trail| trail.tracks_variables()) else {
            return;
        };
        let mut done = FxHashMap::default();
        for &value in &self.schedule[self.blocks[block].insts] {
            let loc = &mut self.insts[value].loc;
            let origin = trail.origin(*loc);
            let state = trail.changed_state(origin.state, &mut change, &mut done);
            if state != origin.state {
                *loc = trail.stand_in(Origin { state, ..origin });
            }
        }
    }

    /// Adds to the states of a block the variables whose slots are about to be promoted. `known` has their values at its start.
    pub(crate) fn note_variables(
        &mut self,
        block: BlockId,
        known: &[(SlotId, Value)],
        is_tracked: impl Fn(SlotId) -> bool,
    ) {
        let mut known = known.to_vec();
        let mut shown = Vec::new();
        let mut statement = None;
        // The last state that was extended, and what it became.
        let mut latest = None;
        for position in self.blocks[block].insts.iter() {
            let value = self.schedule[position];
            let op = self.op(value);
            let trail = self.trail.as_mut().expect("variables are tracked");
            // An assignment shows from the next statement on, or in a call.
            let own = trail.statements.partition_point(|&start| start <= value);
            if (statement != Some(own) || matches!(op, Op::Call { .. })) && shown != known {
                shown.clone_from(&known);
                latest = None;
            }
            statement = Some(own);
            let origin = trail.origin(self.insts[value].loc);
            if !shown.is_empty() && origin.loc != Loc::NONE {
                let state = match latest {
                    Some((old, new)) if old == origin.state => new,
                    _ => {
                        let earlier = origin
                            .state
                            .iter()
                            .flat_map(|&id| trail.states[id].variables.iter().copied());
                        let added = shown.iter().filter_map(|&(slot, value): &(SlotId, Value)| {
                            Some((self.slots[slot].variable?, Held::Value(value, 0)))
                        });
                        let variables = earlier.chain(added).collect();
                        trail.states.push(State {
                            call: None,
                            variables,
                            outer: None,
                        })
                    }
                };
                latest = Some((origin.state, state));
                self.insts[value].loc = trail.stand_in(Origin {
                    state: Some(state),
                    ..origin
                });
            }
            crate::promote::watch::follow_store(self, value, &mut known, &is_tracked);
        }
    }

    /// Gives the locations of the instructions and slots from these on, which are copies from `from`, a meaning here. `values`
    /// leads from the originals to the copies. If `from` is being inlined, `site` is where it was called.
    pub fn adopt_locations(
        &mut self,
        from: &Function,
        (first_inst, first_slot): (usize, usize),
        values: &IdVec<Value, Option<Value>>,
        site: Option<Loc>,
    ) {
        let (Some(trail), Some(theirs)) = (&mut self.trail, &from.trail) else {
            return;
        };
        let site = site.map(|site| trail.origin(site));
        let mut adoption = Adoption {
            call: site.map(|site| {
                trail.calls.push(InlinedCall {
                    callee: from.global,
                    site,
                })
            }),
            first_call: trail.calls.len(),
            outer: site.and_then(|site| site.state),
            states: IdVec::filled(None, theirs.states.len()),
            from,
            theirs,
            values,
            trail,
        };
        for inner in theirs.calls.as_slice() {
            let site = Origin {
                call: adoption.call(inner.site.call),
                state: None,
                ..inner.site
            };
            adoption.trail.calls.push(InlinedCall { site, ..*inner });
        }
        let of_insts = self.insts.as_mut_slice()[first_inst..]
            .iter_mut()
            .map(|inst| &mut inst.loc);
        let of_slots = self.slots.as_mut_slice()[first_slot..]
            .iter_mut()
            .map(|slot| &mut slot.loc);
        for loc in of_insts.chain(of_slots).filter(|loc| **loc != Loc::NONE) {
            let origin = theirs.origin(*loc);
            let origin = Origin {
                call: adoption.call(origin.call),
                state: adoption.state(origin.state),
                ..origin
            };
            *loc = adoption.trail.stand_in(origin);
        }
    }
}

impl Trail {
    fn changed_state(
        &mut self,
        id: Option<StateId>,
        change: &mut impl FnMut(Held) -> Option<Held>,
        done: &mut FxHashMap<StateId, StateId>,
    ) -> Option<StateId> {
        let id = id?;
        if let Some(&new) = done.get(&id) {
            return Some(new);
        }
        let outer = self.changed_state(self.states[id].outer, change, done);
        let old = &self.states[id];
        let variables = changed(old, &mut *change);
        let is_same = outer == old.outer && Arc::ptr_eq(&variables, &old.variables);
        let new = if is_same {
            id
        } else {
            self.states.push(State {
                variables,
                outer,
                call: old.call,
            })
        };
        done.insert(id, new);
        Some(new)
    }
}

struct Adoption<'a> {
    from: &'a Function,
    theirs: &'a Trail,
    values: &'a IdVec<Value, Option<Value>>,
    trail: &'a mut Trail,
    /// The call that `from` has become, and the state around it.
    call: Option<CallId>,
    outer: Option<StateId>,
    /// Where its own calls start.
    first_call: usize,
    states: IdVec<StateId, Option<StateId>>,
}

impl Adoption<'_> {
    fn call(&self, theirs: Option<CallId>) -> Option<CallId> {
        theirs
            .map(|call| CallId::new(self.first_call + call.index()))
            .or(self.call)
    }

    fn state(&mut self, theirs: Option<StateId>) -> Option<StateId> {
        let Some(id) = theirs else {
            return self.outer;
        };
        if self.states[id].is_none() {
            let old = &self.theirs.states[id];
            let state = State {
                call: self.call(old.call),
                outer: self.state(old.outer),
                variables: changed(old, |held| {
                    self.from
                        .restated(held, |_| true)?
                        .replaced(|value| self.values[value])
                }),
            };
            self.states[id] = Some(self.trail.states.push(state));
        }
        self.states[id]
    }
}
