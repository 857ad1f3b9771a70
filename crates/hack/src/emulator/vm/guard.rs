//! Recognises a read whose value cannot matter.
//!
//! Jack's `&` and `|` always compute both sides, so this correct loop ends by reading one element too many:
//!
//! ```text
//! while ((i < length) & (a[i] > 0)) { ... }
//! ```
//!
//! By then the left side is on the stack, and is false. So the commands after a bad read are followed, without being
//! run, to see whether its value ends up in an `&` with false or an `|` with true.

use crate::vm::{BinaryOp, Command, Line, Segment};

/// `rest` are the lines after a push, and `stack` is what was there before it.
pub fn is_masked(rest: &[Line], mut stack: &[i16]) -> bool {
    // The words above `stack`. The lowest of them depends on the push.
    let mut height: usize = 1;
    for line in rest {
        let taken = match line.command {
            Command::Push(..) => 0,
            Command::Unary(_) => 1,
            Command::Binary(BinaryOp::And) if height == 1 && stack.last() == Some(&0) => {
                return true;
            }
            Command::Binary(BinaryOp::Or) if height == 1 && stack.last() == Some(&-1) => {
                return true;
            }
            Command::Binary(_) => 2,
            Command::Call { arguments, .. } => usize::from(arguments),
            // The element at this address is pushed next.
            Command::Pop(Segment::Pointer, 1) if height > 0 => {
                height -= 1;
                continue;
            }
            _ => return false,
        };
        let taken_below = taken.saturating_sub(height);
        stack = &stack[..stack.len().saturating_sub(taken_below)];
        height = height.saturating_sub(taken) + 1;
    }
    false
}
