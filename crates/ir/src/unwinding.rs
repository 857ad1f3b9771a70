//! How the unwinder finds a function's table of cleanups. `c-lower` makes the table, and says what is in it.
//!
//! The back end gives such a function a frame pointer, names the file's [`PERSONALITY`] routine in its unwinding rules,
//! and points them to three `i32`s that say where the table is.

use crate::{Contents, Function, SlotId};

pub const PERSONALITY: &str = "__quad_personality";

/// The DWARF number of the frame pointer.
pub const REGISTER: i32 = 0;
/// The distance from there to the table.
pub const OFFSET: i32 = 4;
/// The table's size.
pub const SIZE: i32 = 8;

/// The function's table. It has at most one, so it cannot be inlined if it has any.
#[inline]
pub fn table(function: &Function) -> Option<SlotId> {
    if !function.rules.has_cleanups {
        return None;
    }
    function
        .slots
        .ids()
        .find(|&slot| function.slots[slot].contents == Contents::Cleanups)
}
