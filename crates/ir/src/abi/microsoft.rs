//! Where Microsoft's convention for x86-64 puts arguments. Each is one word, and its position alone decides.
//!
//! The first four take `rcx`, `rdx`, `r8` and `r9`, or else `xmm0` to `xmm3`. Every argument has a place on the stack,
//! also those four. Results come back as in the System V ABI, since lowering has left only those on which the two agree.

use super::{Arguments, Location, system_v};
use crate::Passing;

/// Where those four registers are in the System V ABI's sequence.
pub const INTEGER_REGISTERS: [u8; 4] = [3, 2, 4, 5];
const WORD: u64 = 8;
/// The stack that every call takes.
pub const HOME_AREA: u64 = 4 * WORD;

/// `stack_size` counts the positions that are taken.
pub(super) fn start(arguments: &mut Arguments) {
    arguments.stack_size = WORD * u64::from(arguments.integers_used);
}

pub(super) fn place(arguments: &mut Arguments, passing: &Passing) -> Location {
    let offset = arguments.stack_size;
    arguments.stack_size += WORD;
    let position = (offset / WORD) as usize;
    match (
        INTEGER_REGISTERS.get(position),
        system_v::argument_pieces(passing),
    ) {
        (Some(&integer), Some(pieces)) => Location::Registers {
            pieces,
            integer,
            vector: position as u8,
        },
        _ => Location::Stack(offset),
    }
}
