//! Drops the code after a call that cannot return, where the callee's body shows that and no attribute says it.
//!
//! ```c
//! static void die(const char *why) { puts(why); exit(1); }
//! if (!p) die("no memory");    // The two paths no longer join, and this one is cold.
//! ```

use quad_ir::{Function, Op, edit};

use super::Bodies;
use crate::unit::Unit;

/// Says whether anything went.
pub fn cut(function: &mut Function, bodies: &Bodies, unit: &Unit) -> bool {
    let mut has_changed = false;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let is_dead_end = |&value: &_| {
            function
                .callee(value)
                .filter(|&global| unit.is_final(global))
                .and_then(|global| bodies.get(global, function.global))
                .is_some_and(|body| body.never_returns)
        };
        let body = function.body_of(block);
        let Some(last) = body.iter().position(is_dead_end) else {
            continue;
        };
        if last + 1 < body.len() || function.terminator_op(block) != Op::Unreachable {
            let (kept, loc) = (body[..=last].to_vec(), function.insts[body[last]].loc);
            edit::fill_block(function, block, &kept, Op::Unreachable, &[], loc);
            has_changed = true;
        }
    }
    if has_changed {
        edit::remove_unreachable(function);
    }
    has_changed
}
