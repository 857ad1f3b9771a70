//! Slots for values that last until the end of their statement, such as the struct that a call returns.
//!
//! They are taken and released like a stack. Unoptimised code uses a released slot again, to keep frames small. The
//! optimiser does better if no slot is used twice.

use quad_ir::Value;

use crate::Purpose;

/// More free slots are not worth searching.
const MOST_FREE: usize = 64;

#[derive(Clone, Copy)]
pub struct Temporary {
    pub size: u32,
    pub align: u32,
    pub address: Value,
}

pub struct Temporaries {
    in_use: Vec<Temporary>,
    free: Vec<Temporary>,
    reuses_slots: bool,
}

impl Temporaries {
    pub fn new(purpose: Purpose) -> Temporaries {
        Temporaries {
            in_use: Vec::new(),
            free: Vec::new(),
            reuses_slots: purpose == Purpose::Unoptimized,
        }
    }

    /// The height of the stack, to release down to later.
    #[inline]
    pub fn mark(&self) -> usize {
        self.in_use.len()
    }

    /// The address of a free slot of just this shape, which is then no longer free.
    pub(super) fn reuse(&mut self, size: u32, align: u32) -> Option<Value> {
        let position = self
            .free
            .iter()
            .rposition(|free| free.size == size && free.align == align)?;
        Some(self.free.remove(position).address)
    }

    pub(super) fn take(&mut self, temporary: Temporary) {
        self.in_use.push(temporary);
    }

    /// Releases the latest temporary if it was taken since `mark`, and gives its address.
    #[inline]
    pub(super) fn release_one(&mut self, mark: usize) -> Option<Value> {
        if self.in_use.len() <= mark {
            return None;
        }
        let temporary = self.in_use.pop()?;
        if self.reuses_slots {
            if self.free.len() == MOST_FREE {
                self.free.remove(0);
            }
            self.free.push(temporary);
        }
        Some(temporary.address)
    }
}
