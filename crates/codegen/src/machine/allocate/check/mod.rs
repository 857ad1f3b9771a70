//! Proves that an allocation is right: that each use of a virtual register reads its value.
//!
//! A wrong allocation gives wrong results only on some paths and some inputs, so running programs
//! finds few. But one allocation is much easier to check than an allocator is to prove. This is
//! *translation validation*; see Rideau and Leroy, "Validating register allocation and spilling"
//! (2010). The checker shares no analysis with either allocator.
//!
//! First, [`steps`] lays the code from before allocation beside the code from after. That checks
//! that each instruction is still there, in order, with the registers that it insists on.
//!
//! Then each use makes a *claim*, such as "r2 holds v1", and the code is replayed backwards from
//! there on symbols instead of numbers. Each step says what had to be true before it:
//!
//! ```text
//! before            after             the claim, read upwards
//!                                     proved
//! v0 = load a       r0 = load a       r0 holds v0
//!                   slot0 = r0        slot0 holds v0
//! v1 = copy v0                        slot0 holds v1
//! call f            call f            slot0 holds v1
//!                   r2 = slot0        r2 holds v1
//! store v1          store r2
//! ```
//!
//! At the start of a block, the claim passes to every predecessor. It is proved on reaching the
//! value's definition in the claimed location. It is refuted if anything else writes that location,
//! if the value is defined in another, or if the function's entry is reached. A claim that comes
//! round a loop to where it has already been needs nothing more, by induction on the turns.
//!
//! Control that arrives by `longjmp` is not modelled.

pub mod steps;
#[cfg(test)]
mod tests;

use quad_base::IdVec;
use rustc_hash::FxHashSet;

use self::steps::{Comparison, Step};
use super::Location;
use crate::machine::code::{Code, Label};
use crate::machine::isa::Instruction;
use crate::machine::register::Reg;

/// Past this many claims, those that are proved are forgotten, which costs only time.
const MOST_REMEMBERED: usize = 1 << 20;

/// `location` holds the latest value of the virtual register `value`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Claim {
    pub value: Reg,
    pub location: Location,
}

/// Says what is wrong, if anything is. `after` has kept its binds.
pub fn check<I: Instruction>(before: Code<I>, after: &Code<I>) -> Result<(), String> {
    let (blocks, predecessors) = reachable_blocks(&before);
    let mut steps = IdVec::filled(Vec::new(), before.blocks.len());
    let mut comparison = Comparison::new(before, after);
    for &block in &blocks {
        steps[block] = comparison
            .steps(block)
            .map_err(|fault| format!("in block {}, {fault}", block.index()))?;
    }

    let mut prover = Prover {
        steps: &steps,
        predecessors,
        entry: blocks[0],
        seen: FxHashSet::default(),
        pending: Vec::new(),
    };
    for &block in &blocks {
        for (position, step) in steps[block].iter().enumerate() {
            let Step::Use(claim) = *step else { continue };
            prover.prove(claim, block, position).map_err(|reason| {
                let Claim { value, location } = claim;
                format!(
                    "block {} reads {value:?} from {location:?}, but {reason}",
                    block.index()
                )
            })?;
        }
    }
    Ok(())
}

/// The blocks that the entry leads to, and the predecessors of each among those.
pub fn reachable_blocks<I: Instruction>(code: &Code<I>) -> (Vec<Label>, IdVec<Label, Vec<Label>>) {
    let mut predecessors = IdVec::filled(Vec::new(), code.blocks.len());
    let mut blocks = vec![code.entry()];
    let mut done = 0;
    while let Some(&block) = blocks.get(done) {
        code.for_each_successor(block, |successor| {
            if predecessors[successor].is_empty() && successor != code.entry() {
                blocks.push(successor);
            }
            predecessors[successor].push(block);
        });
        done += 1;
    }
    (blocks, predecessors)
}

struct Prover<'a> {
    steps: &'a IdVec<Label, Vec<Step>>,
    predecessors: IdVec<Label, Vec<Label>>,
    entry: Label,
    /// The claims about the starts of blocks that are proved, or being proved.
    seen: FxHashSet<(Label, Claim)>,
    /// Claims still to prove, each about the moment after so many steps of a block.
    pending: Vec<(Claim, Label, usize)>,
}

impl Prover<'_> {
    fn prove(&mut self, claim: Claim, block: Label, position: usize) -> Result<(), String> {
        if self.seen.len() > MOST_REMEMBERED {
            self.seen.clear();
        }
        self.pending.push((claim, block, position));
        while let Some((claim, block, position)) = self.pending.pop() {
            let outcome = replay(claim, &self.steps[block][..position]);
            let outcome = outcome.map_err(|reason| format!("in block {} {reason}", block.index()));
            let Some(claim) = outcome? else { continue };
            if block == self.entry {
                return Err("on some path nothing puts it there".into());
            }
            if self.seen.insert((block, claim)) {
                for &predecessor in &self.predecessors[block] {
                    self.pending
                        .push((claim, predecessor, self.steps[predecessor].len()));
                }
            }
        }
        Ok(())
    }
}

/// What must hold before `steps` for `claim` to hold after them, if anything must.
fn replay(mut claim: Claim, steps: &[Step]) -> Result<Option<Claim>, String> {
    for step in steps.iter().rev() {
        match *step {
            // An earlier use has a proof of its own.
            Step::Use(earlier) if earlier == claim => return Ok(None),
            Step::Next | Step::Use(_) => {}
            Step::Define(defined) => {
                if defined == claim {
                    return Ok(None);
                }
                if defined.value == claim.value || defined.location == claim.location {
                    return Err(format!(
                        "{:?} is written to {:?}",
                        defined.value, defined.location
                    ));
                }
            }
            Step::Clobber(regs) => {
                if let Location::Reg(reg) = claim.location
                    && regs.contains(reg)
                {
                    return Err(format!("{reg:?} is clobbered"));
                }
            }
            Step::Move { to, from } => {
                if claim.location == to {
                    claim.location = from;
                }
            }
            Step::Copy(ref pairs) => {
                if let Some(&(_, source)) = pairs.iter().find(|&&(copy, _)| copy == claim.value) {
                    claim.value = source;
                }
            }
        }
    }
    Ok(Some(claim))
}
