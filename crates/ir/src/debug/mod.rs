//! What a debugger must know of the source, beyond types. It is filled only for `-g`, and no pass may depend on it.
//!
//! An instruction carries nothing but its location. A table for each source function leads from there to a scope. An
//! instruction that inlining has copied gets a stand-in for its location, which also says by which call it came.
//! So does one for which the [values of variables](states) are recorded.

mod states;

use quad_base::{IdVec, Loc, Symbol, define_id};
use rustc_hash::FxHashMap;

pub use self::states::{Held, State, StateId};
use crate::{Function, GlobalId, SourceTypeId, Value};

define_id! {
    /// Unique in the module.
    pub struct VariableId;
}
define_id! { pub struct ScopeId; }
define_id! { pub struct CallId; }

#[derive(Debug, Clone, Default)]
pub struct Source {
    /// Those outside functions.
    pub variables: Vec<Variable>,
    pub functions: FxHashMap<GlobalId, SourceFunction>,
    /// Enumerations whose constants the program uses, though perhaps no variable has their type.
    pub enumerations: Vec<SourceTypeId>,
    /// For each variable-length array, the nameless variable that holds its length.
    pub lengths: FxHashMap<SourceTypeId, VariableId>,
}

#[derive(Debug, Clone)]
pub struct SourceFunction {
    pub name: Symbol,
    pub loc: Loc,
    pub ty: SourceTypeId,
    pub is_external: bool,
    pub params: Vec<Variable>,
    pub scopes: IdVec<ScopeId, Scope>,
    /// Leaves out the locations in the outermost scope.
    pub scope_of: FxHashMap<Loc, ScopeId>,
}

impl ScopeId {
    pub const OUTERMOST: ScopeId = ScopeId::new(0);
}

#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    pub variables: Vec<Variable>,
}

#[derive(Debug, Clone, Copy)]
pub struct Variable {
    pub id: VariableId,
    pub name: Symbol,
    pub loc: Loc,
    pub ty: SourceTypeId,
    pub home: Home,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// The slot that is marked with the variable's id, if one is left.
    Slot,
    /// The memory that such a slot points to.
    BehindSlot,
    /// Missing if nothing refers to the variable.
    Global(Option<GlobalId>),
}

/// A place in the source of a function, or of one that was inlined into it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Origin {
    pub loc: Loc,
    pub call: Option<CallId>,
    pub state: Option<StateId>,
}

#[derive(Debug, Clone, Copy)]
pub struct InlinedCall {
    pub callee: GlobalId,
    pub site: Origin,
}

/// What travels with a function's body.
#[derive(Debug, Clone, Default)]
pub struct Trail {
    /// The parameters that live in the caller's copy, with its address. Only unoptimised IR has these.
    pub aggregates: Vec<(VariableId, Value)>,
    pub calls: IdVec<CallId, InlinedCall>,
    /// The first value of each statement. Only IR that is as it was lowered has these.
    pub statements: Vec<Value>,
    pub states: IdVec<StateId, State>,
    stand_ins: Vec<Origin>,
}

impl Trail {
    #[inline]
    pub fn origin(&self, loc: Loc) -> Origin {
        loc.stand_in_number().map_or(
            Origin {
                loc,
                call: None,
                state: None,
            },
            |number| self.stand_ins[number],
        )
    }

    /// What a copy of the function starts with, before it [adopts its locations](Function::adopt_locations).
    pub fn without_locations(&self) -> Trail {
        Trail {
            aggregates: self.aggregates.clone(),
            ..Trail::default()
        }
    }

    /// The location that stands for an origin.
    fn stand_in(&mut self, origin: Origin) -> Loc {
        if origin.call.is_none() && origin.state.is_none() {
            return origin.loc;
        }
        if self.stand_ins.last() != Some(&origin) {
            self.stand_ins.push(origin);
        }
        Loc::stand_in(self.stand_ins.len() - 1)
    }
}

impl Function {
    /// Where an instruction is in the source, which is the same with and without a trail.
    pub fn source_loc(&self, value: Value) -> Loc {
        let loc = self.insts[value].loc;
        self.trail
            .as_ref()
            .map_or(loc, |trail| trail.origin(loc).loc)
    }
}
