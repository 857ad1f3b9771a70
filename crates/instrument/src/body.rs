//! A function on its way to being checked, with what its IR does not say.

use quad_base::{IdVec, Loc};
use quad_ir::{Function, GlobalId, SlotId, Value};

use crate::tables::{SiteRef, VariableRef};

pub struct Body {
    pub function: Function,
    notes: IdVec<Value, Note>,
    /// The variable that each slot holds, for reports.
    pub variables: IdVec<SlotId, Option<VariableRef>>,
    /// The parameters that reports show: each one's position among the entry's values, and its slot.
    pub parameters: Vec<(usize, SlotId)>,
}

#[derive(Clone, Copy, Default)]
pub struct Note {
    /// The function that the instruction was inlined from, and the call that it took the place of.
    pub inlined: Option<(GlobalId, SiteRef)>,
    pub role: Role,
    /// It writes through a pointer that the source keeps somewhere, so it is no variable's initialiser.
    pub is_indirect: bool,
    /// The source does something with this call's result.
    pub is_result_used: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// The undefined value that this variable starts with.
    Unset(VariableRef),
    /// A branch that only chooses between two values, as that of `a ? b : c` does.
    Choice,
    /// A copy that was written as `memcpy`.
    Memcpy,
    /// A store that only a debugger reads.
    Mirror,
}

impl Body {
    pub fn new(function: Function) -> Body {
        Body {
            function,
            notes: IdVec::new(),
            variables: IdVec::new(),
            parameters: Vec::new(),
        }
    }

    pub fn note(&self, value: Value) -> Note {
        self.notes.get(value).copied().unwrap_or_default()
    }

    pub fn note_mut(&mut self, value: Value) -> &mut Note {
        self.notes.grow_to(value)
    }

    /// Takes the function out, for a [`Builder`](quad_ir::Builder) to own.
    pub fn take_function(&mut self) -> Function {
        let function = &self.function;
        let blank = Function::new(function.global, function.signature.clone(), Loc::NONE);
        std::mem::replace(&mut self.function, blank)
    }
}
