//! The allocator of optimised code: colouring by priority, with live range splitting.
//!
//! Giving out registers so that no two values which are live together share one is graph
//! colouring, and finding the cheapest values to spill is NP-hard. So this allocator is greedy. It
//! takes the values from the most deserving down, and gives each a register that is free for all
//! its life. One that comes too late is split: it has a register in the parts of its life where one
//! is free and pays, and is in memory for the rest. The idea is from Chow and Hennessy, "The
//! priority-based coloring approach to register allocation" (1990).
//!
//! # Words
//!
//! - A *point* is a moment in the code. The blocks are put in a line, and each instruction has
//!   three: the gap before it, where it reads, and where it writes.
//! - A *segment* is a run of consecutive points.
//! - An *occurrence* is one definition or use of a virtual register.
//! - A *live range* is one or more virtual registers that are allocated as one, with the segments
//!   in which they are live.
//! - A *frequency* is a guess at how often something runs for each call of the function.
//!
//! # The steps
//!
//! 1. [`liveness`] finds each virtual register's occurrences and segments.
//! 2. [`coalesce`] joins virtual registers that a move connects into live ranges, so that the move
//!    vanishes.
//! 3. [`assign`] gives out the registers, and calls on [`split`] when none is free throughout.
//! 4. [`resolve`] finds the moves, spills and reloads that connect the parts.
//! 5. [`rewrite`] writes the code. [`slots`] shares out the frame, and [`parallel_move`] orders the
//!    moves that happen at once.
//!
//! # An example
//!
//! Suppose that there are two registers, and that calls clobber both.
//!
//! ```text
//! before                       after
//!     v0 = load n                  r1 = load n
//!                                  slot0 = r1
//!     call f                       call f
//!     v1 = 0                       r0 = 0
//!                                  r1 = slot0
//!     jump loop(v1)
//! loop(v2):                    loop:
//!     v3 = v2 + 1                  r0 = r0 + 1
//!     if v3 < v0: loop(v3)         if r0 < r1: loop
//! ```
//!
//! `v1`, `v2` and `v3` are never live together, so they become one live range, and the jumps need
//! no moves. It is short and busy, so it goes first, and gets `r0`. No register is free for `v0`
//! across the call, so it is split. Holding it round the loop saves a load on each turn for one
//! before the loop, so there it gets `r1`.
//!
//! # Fixed and tied operands
//!
//! No live range is ever tied to a certain register. An instruction that insists on one *claims*
//! it for the point where it reads or writes, and is taken to have a move before or after it. A
//! call claims what it clobbers in the same way, so values that live across it end up in
//! callee-saved registers with no rule that says so. An instruction that overwrites an operand is
//! taken to copy that operand to its result first. Coalescing and hints then remove most such
//! moves.
//!
//! # Invariants
//!
//! - The code is in SSA form, and no edge is critical. So every edge has a block at one end or the
//!   other that can hold its moves.
//! - At each point a register is free, or claimed, or held by exactly one live range.
//! - A virtual register is written once, so once it is stored its slot stays right.
//! - Nothing comes between an instruction's reading and its writing. Moves go on either side of the
//!   gap: before it those that finish the last instruction, and after it those that prepare the
//!   next.
//! - Moves leave the flags alone, so they can go between a comparison and its branch.

mod assign;
mod coalesce;
mod liveness;
mod parallel_move;
mod points;
mod resolve;
mod rewrite;
mod segment_set;
mod slots;
mod split;

use self::assign::Assignment;
use self::coalesce::LiveRanges;
use self::liveness::Liveness;
use super::Binds;
use crate::machine::code::{Code, Located};
use crate::machine::flow::Flow;
use crate::machine::isa::Instruction;

/// It keeps its arrays from one function to the next.
#[derive(Default)]
pub struct Allocator {
    liveness: Liveness,
    ranges: LiveRanges,
    assignment: Assignment,
}

/// Too many values are live for too long.
pub struct TooLarge;

/// What the steps read of a function.
struct Context<'a, I: Instruction> {
    code: &'a Code<I>,
    flow: &'a Flow,
    liveness: &'a Liveness,
}

impl Allocator {
    /// Finds what is live, and exchanges operands where that saves a copy. `flow` has frequencies.
    pub fn analyze<I: Instruction>(
        &mut self,
        code: &mut Code<I>,
        flow: &Flow,
    ) -> Result<(), TooLarge> {
        self.liveness.compute(code, flow)?;
        if coalesce::commute(code, flow, &self.liveness) {
            self.liveness.compute(code, flow)?;
        }
        Ok(())
    }

    /// Follows [`Allocator::analyze`]. `insts` is an empty array to work in.
    pub fn allocate<I: Instruction>(
        &mut self,
        code: &mut Code<I>,
        flow: &Flow,
        binds: Binds,
        insts: &mut Vec<Located<I>>,
    ) {
        let context = Context {
            code,
            flow,
            liveness: &self.liveness,
        };
        self.ranges.compute(code, &self.liveness);
        self.assignment.compute(&context, &mut self.ranges);
        let transfers = resolve::resolve(&context, &self.ranges);
        rewrite::rewrite(code, flow, self, &transfers, binds, insts);
    }
}
