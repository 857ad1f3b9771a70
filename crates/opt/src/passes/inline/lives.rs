//! Gives the slots of inlined bodies their lives. Two calls from one function never run at the same time, so their
//! slots may share room.

use quad_ir::{Function, Life, Period, Slot};

pub struct Calls {
    /// The first tick that no call has. Missing if the function has slots from an earlier round of inlining: the new
    /// calls may lie inside those bodies, and nothing tells which.
    next: Option<u32>,
}

impl Calls {
    pub fn of(function: &Function) -> Calls {
        let slots = function.slots.as_slice();
        let is_first_round = slots.iter().all(|slot| slot.life.call == Period::ALWAYS);
        Calls {
            next: is_first_round.then_some(0),
        }
    }

    /// `slots` have just been copied from one callee.
    pub fn add(&mut self, slots: &mut [Slot]) {
        let mut length = 1;
        for slot in slots.iter() {
            if slot.life.call != Period::ALWAYS {
                length = length.max(slot.life.call.end.saturating_add(1));
            }
        }
        let start = self.next;
        self.next = start.and_then(|start| start.checked_add(length));
        let (Some(start), Some(end)) = (start, self.next) else {
            for slot in slots {
                slot.life = Life::ALWAYS;
            }
            return;
        };
        for slot in slots {
            let inner = slot.life.call;
            if inner != Period::ALWAYS {
                slot.life.call = Period {
                    start: start + inner.start,
                    end: start + inner.end,
                };
            } else if slot.size >= Slot::SMALLEST_SHARED {
                slot.life.call = Period { start, end };
            } else {
                slot.life = Life::ALWAYS;
            }
        }
    }
}
