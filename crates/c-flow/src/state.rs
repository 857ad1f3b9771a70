//! The facts at one point of a function, and how those of two paths are joined.
//!
//! A variable that has a flaw on one path and not on the other has a *possible* flaw after they meet. Whether it matters
//! depends on the branches that follow:
//!
//! ```c
//! if (found) x = 1;      // x is possibly unset
//! if (found) use(x);     // Fine, but intervals cannot tell why.
//! if (verbose) log();
//! use(x);                // Wrong, whatever `verbose` is.
//! ```
//!
//! So each stretch of code has a *stretch* number, and a possible flaw is believed only in the stretch in which it arose.
//! A branch that could be related to an earlier one starts new stretches. The old one goes on once both arms have met again.

use quad_base::{IdVec, Loc, define_id};

use crate::value::{Object, ObjectId, Origin, Value};

define_id! { pub struct ValueId; }
define_id! { pub struct FlawId; }

/// The stretch of a flaw that is there on every path.
pub const EVERYWHERE: u32 = 0;

/// What is known of one variable. It is small, since every branch copies them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Fact {
    /// For an array of characters, the length of the string in it.
    pub value: Option<ValueId>,
    pub flaw: Option<FlawId>,
    /// Where the flaw is believed.
    pub stretch: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Flaw {
    pub kind: FlawKind,
    /// For a possible flaw, the way to it.
    pub turn: Option<Turn>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlawKind {
    Unset,
    /// A struct of which only these members are set, as bits.
    PartlySet(u64),
    Freed(Loc),
    Reallocated(Loc),
    /// It points to an object whose block ended here.
    Dangling(ObjectId, Loc),
}

/// A choice that a path has made.
#[derive(Debug, Clone, Copy)]
pub enum Turn {
    Condition(Loc, bool),
    Case(Loc),
    NoCase(Loc),
    FirstRound(Loc),
    NoRound(Loc),
}

/// The default is that of code that cannot be reached.
#[derive(Debug, Clone, Default)]
pub struct State {
    pub is_reachable: bool,
    /// One for each variable that is followed, outermost first. Nothing is known of those past its end.
    pub facts: Vec<Fact>,
    pub stretch: u32,
    /// When this path last passed something that may make it impossible.
    pub doubted_at: u32,
    pub turn: Option<Turn>,
    /// On every path here, the function has called itself.
    pub has_recursed: bool,
    /// The address of a local object has been stored where it outlives the function.
    pub leak: Option<(ObjectId, Loc)>,
}

impl State {
    /// A point that can be reached in ways that are not known.
    pub fn unknown(now: u32) -> State {
        State {
            is_reachable: true,
            stretch: now,
            doubted_at: now,
            ..State::default()
        }
    }

    #[inline]
    pub fn fact(&self, slot: usize) -> Fact {
        self.facts.get(slot).copied().unwrap_or_default()
    }

    #[inline]
    pub fn set(&mut self, slot: usize, fact: Fact) {
        if slot >= self.facts.len() {
            self.facts.resize(slot + 1, Fact::default());
        }
        self.facts[slot] = fact;
    }

    /// The flaw in `fact`, if it is believed here.
    #[inline]
    pub fn believed(&self, fact: Fact) -> Option<FlawId> {
        fact.flaw
            .filter(|_| fact.stretch == EVERYWHERE || fact.stretch == self.stretch)
    }
}

/// What facts refer to.
#[derive(Default)]
pub struct Tables {
    values: IdVec<ValueId, Value>,
    pub flaws: IdVec<FlawId, Flaw>,
    pub objects: IdVec<ObjectId, Object>,
    clock: u32,
}

impl Tables {
    /// A number above all before it. It serves as a time, and as the name of a new stretch.
    pub fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    #[inline]
    pub fn value(&self, fact: Fact) -> Value {
        fact.value.map_or(Value::Unknown, |id| self.values[id])
    }

    #[inline]
    pub fn holding(&mut self, value: Value) -> Fact {
        let value = (value != Value::Unknown).then(|| self.values.push(value));
        Fact {
            value,
            ..Fact::default()
        }
    }

    pub fn flawed(&mut self, fact: Fact, flaw: Flaw, stretch: u32) -> Fact {
        Fact {
            flaw: Some(self.flaws.push(flaw)),
            stretch,
            ..fact
        }
    }

    /// Joins paths that parted at the time `parted`. If they are all the ways on from there, `resumed` is that stretch.
    pub fn join(
        &mut self,
        mut one: State,
        other: State,
        parted: u32,
        resumed: Option<u32>,
    ) -> State {
        if !one.is_reachable {
            return other;
        }
        if !other.is_reachable {
            return one;
        }
        let stretch = match resumed {
            Some(stretch) => stretch,
            None if one.stretch == other.stretch => one.stretch,
            None => self.tick(),
        };
        one.facts.truncate(other.facts.len());
        for slot in 0..one.facts.len() {
            if one.facts[slot] != other.facts[slot] {
                one.facts[slot] = self.join_facts([&one, &other], slot, parted, stretch);
            }
        }
        one.stretch = stretch;
        one.doubted_at = one.doubted_at.min(other.doubted_at);
        one.has_recursed &= other.has_recursed;
        if one.leak != other.leak {
            one.leak = None;
        }
        one
    }

    fn join_facts(&mut self, sides: [&State; 2], slot: usize, parted: u32, stretch: u32) -> Fact {
        let [one, other] = sides.map(|side| side.facts[slot]);
        let value = match (self.value(one), self.value(other)) {
            // A block from the heap may be null anyway.
            (address @ Value::Address(object, _), Value::NULL)
            | (Value::NULL, address @ Value::Address(object, _))
                if matches!(
                    self.objects[object].origin,
                    Origin::Allocated(_) | Origin::Unknown
                ) =>
            {
                address
            }
            (one, other) => one.join(other),
        };
        let joined = self.holding(value);
        if one.flaw == other.flaw && one.stretch == other.stretch {
            return Fact {
                value: joined.value,
                ..one
            };
        }
        for side in sides {
            if let Some(flaw) = side.believed(side.facts[slot])
                && side.doubted_at <= parted
            {
                let Flaw { kind, turn } = self.flaws[flaw];
                return self.flawed(
                    joined,
                    Flaw {
                        kind,
                        turn: turn.or(side.turn),
                    },
                    stretch,
                );
            }
        }
        joined
    }
}
