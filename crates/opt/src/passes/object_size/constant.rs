//! A constant bound on the room at a pointer: the most, or the least, over all the objects that it may point into.

use quad_ir::object_size::Question;
use quad_ir::{Function, Value};

use super::origin::{MOST_STEPS, Origin, Origins};

pub struct Estimate {
    pub room: u64,
    /// The pointer lies at one known place in one object.
    pub is_exact: bool,
}

struct Search<'a> {
    function: &'a Function,
    origins: &'a Origins<'a>,
    question: Question,
    /// The parameters that are being followed, each with the offset at which it was met.
    path: Vec<(Value, i64)>,
    steps_left: u32,
    is_exact: bool,
}

pub fn estimate(
    function: &Function,
    origins: &Origins,
    pointer: Value,
    question: Question,
) -> Estimate {
    let mut search = Search {
        function,
        origins,
        question,
        path: Vec::new(),
        steps_left: MOST_STEPS,
        is_exact: true,
    };
    let room = search.room(pointer, 0);
    Estimate {
        room: room.unwrap_or(question.unknown() as u64),
        is_exact: search.is_exact && room.is_some(),
    }
}

impl Search<'_> {
    /// The room at `offset` bytes past `pointer`.
    fn room(&mut self, pointer: Value, offset: i64) -> Option<u64> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match self.origins.origin(self.function, pointer) {
            Origin::Object {
                size,
                offset: start,
            } => {
                let size = size.constant(self.function)?;
                // An allocator's header may lie before the object that it promises.
                let offset = u64::try_from(offset.checked_add(start)?).ok()?;
                Some(size.saturating_sub(offset))
            }
            Origin::Member { size, whole } => self.room_in_member(size.into(), whole, offset),
            Origin::Offset { base, index, scale } => {
                let bytes = self.function.integer(index)?.checked_mul(scale.into())?;
                self.room(base, offset.checked_add(bytes)?)
            }
            Origin::Select {
                if_true, if_false, ..
            } => self.room_at_any(&[if_true, if_false], offset),
            Origin::Param { block, index } => {
                if let Some(&(_, earlier)) = self.path.iter().find(|met| met.0 == pointer) {
                    return self.room_round_loop(earlier, offset);
                }
                let edges = self.origins.edges_into(block);
                let choices = Vec::from_iter(edges.map(|edge| self.function.args_of(edge)[index]));
                self.path.push((pointer, offset));
                let room = self.room_at_any(&choices, offset);
                self.path.pop();
                room
            }
            Origin::Same(other) => self.room(other, offset),
            Origin::Variable(slot) => self.room_at_any(self.origins.stored_in(slot), offset),
            Origin::Unknown => None,
        }
    }

    fn room_in_member(&mut self, size: i64, whole: Value, offset: i64) -> Option<u64> {
        let was_exact = self.is_exact;
        // A pointer that has left its member, as `container_of` makes one do, belongs to the whole.
        if !self.question.is_about_member || !(0..=size).contains(&offset) {
            return self.room(whole, offset);
        }
        // The whole may end first. That is a search of its own, and if it fails the member alone answers.
        let path = std::mem::take(&mut self.path);
        let in_whole = self.room(whole, offset);
        self.path = path;
        if in_whole.is_none() {
            self.is_exact = was_exact;
        }
        Some(in_whole.unwrap_or(u64::MAX).min((size - offset) as u64))
    }

    fn room_at_any(&mut self, choices: &[Value], offset: i64) -> Option<u64> {
        self.is_exact &= choices.len() == 1;
        let mut bound = self.neutral();
        for &choice in choices {
            let room = self.room(choice, offset)?;
            bound = if self.question.is_minimum {
                bound.min(room)
            } else {
                bound.max(room)
            };
        }
        Some(bound)
    }

    /// A pointer that only moves forwards has the most room on the loop's first turn.
    fn room_round_loop(&self, earlier: i64, offset: i64) -> Option<u64> {
        let adds_nothing = offset == earlier || offset > earlier && !self.question.is_minimum;
        adds_nothing.then_some(self.neutral())
    }

    /// The room that does not change a bound over several choices.
    fn neutral(&self) -> u64 {
        if self.question.is_minimum {
            u64::MAX
        } else {
            0
        }
    }
}
