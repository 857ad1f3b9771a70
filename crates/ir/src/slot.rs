//! The objects in a function's frame, and when each is alive.

use quad_base::{Loc, Symbol, named_enum};

use crate::SourceTypeId;
use crate::debug::VariableId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub size: u32,
    pub align: u32,
    /// Empty for a temporary.
    pub name: Symbol,
    pub loc: Loc,
    pub source_type: Option<SourceTypeId>,
    /// The variable that a debugger should look for here.
    pub variable: Option<VariableId>,
    pub contents: Contents,
    pub life: Life,
}

impl Slot {
    /// A smaller slot saves too little to be worth sharing its room.
    pub const SMALLEST_SHARED: u32 = 32;

    pub fn temporary(size: u32, align: u32) -> Slot {
        Slot {
            size,
            align,
            name: Symbol::EMPTY,
            loc: Loc::NONE,
            source_type: None,
            variable: None,
            contents: Contents::Other,
            life: Life::ALWAYS,
        }
    }
}

named_enum! {
    /// What a slot holds, as far as the stack protector cares. The later ones are likelier to be overrun.
    #[derive(Default, PartialOrd, Ord)]
    pub enum Contents {
        #[default]
        Other = "other",
        /// An array, or something with one inside.
        Array = "array",
        /// The same, and the array is of bytes.
        Bytes = "bytes",
        /// The table that the [unwinder](crate::unwinding) reads, which nothing overruns.
        Cleanups = "cleanups",
    }
}

impl Contents {
    pub fn has_array(self) -> bool {
        matches!(self, Contents::Array | Contents::Bytes)
    }
}

/// When a slot's object is alive. Two slots that are never alive together may share their room.
///
/// That is so if their `call`s do not overlap, or if they have the same `call` and their `block`s do not overlap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Life {
    /// The inlined call that the slot came with. Those of calls that were inlined into that one lie inside it.
    pub call: Period,
    /// The part of its own function in which it is alive.
    pub block: Period,
}

impl Life {
    pub const ALWAYS: Life = Life {
        call: Period::ALWAYS,
        block: Period::ALWAYS,
    };

    pub fn may_share_room_with(self, other: Life) -> bool {
        if self.call == other.call {
            self.block.is_apart_from(other.block)
        } else {
            self.call.is_apart_from(other.call)
        }
    }
}

/// The ticks of some clock from `start` up to, but without, `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub start: u32,
    pub end: u32,
}

impl Period {
    pub const ALWAYS: Period = Period {
        start: 0,
        end: u32::MAX,
    };

    fn is_apart_from(self, other: Period) -> bool {
        self.end <= other.start || other.end <= self.start
    }
}
