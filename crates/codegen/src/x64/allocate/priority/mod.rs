//! The allocator of optimised code: colouring by priority, with live ranges split by how often each part runs.
//!
//! 1. `lives` numbers the instructions, and finds where each virtual register is mentioned and where it is live.
//! 2. `webs` joins the virtual registers that a move connects, if they are never live together.
//! 3. `assign` takes the webs from the busiest down, and gives each a register that is free all its life. If there is
//!    none, `split` finds the parts that are worth one. The rest of the time a web is in its slot.
//! 4. `transfers` finds the moves, loads and stores that this takes, and `rewrite` writes the code.

mod assign;
mod forms;
mod lives;
mod moves;
mod rewrite;
mod split;
mod transfers;
mod webs;

use self::assign::Assignment;
use self::lives::Lives;
use self::webs::Webs;
use crate::x64::code::Code;
use crate::x64::flow::Flow;
use crate::x64::inst::Located;

#[derive(Default)]
pub struct Scratch {
    lives: Lives,
    webs: Webs,
    assignment: Assignment,
}

/// Too many values are live for too long. The code is left as it was.
pub struct TooLarge;

/// `flow` has frequencies, and no edge is critical.
pub fn allocate(
    code: &mut Code,
    flow: &Flow,
    scratch: &mut Scratch,
    insts: &mut Vec<Located>,
) -> Result<(), TooLarge> {
    let Scratch {
        lives,
        webs,
        assignment,
    } = scratch;
    lives.compute(code, flow)?;
    if lives.commute(code, flow) {
        lives.compute(code, flow)?;
    }
    webs.compute(code, lives);
    assignment.compute(code, flow, lives, webs);
    let transfers = transfers::find(code, flow, lives, webs);
    rewrite::rewrite(code, flow, lives, webs, assignment, transfers, insts);
    Ok(())
}
