//! The inner loop of both emulators.
//!
//! An interpreter's time goes on choosing what to do next. So each address is labelled in advance with the longest
//! *phrase*, a common run of steps, that starts there, and the loop makes one choice for the whole phrase. The code
//! for a phrase is [`Core::execute`], inlined once for each of its steps, which are constants. A phrase therefore
//! cannot mean anything other than its steps do, and a jump into the middle of one just finds another label.
//!
//! ```text
//! @SP       label: [@, AM=M-1, D=M]     one choice, and three steps
//! AM=M-1    label: none
//! D=M       label: [D=M]
//! ```
//!
//! The usual name for a phrase is a superinstruction.

use rustc_hash::FxHashMap;
use seq_macro::seq;

pub const LONGEST_PHRASE: usize = 8;
const MOST_PHRASES: usize = 160;
/// The label of an address at which no phrase starts.
pub const NO_PHRASE: u8 = MOST_PHRASES as u8;

pub enum Flow {
    Next,
    Jumped,
    /// Nothing was done. The step is unusual, and is left to slower code.
    Declined,
}

/// The state that the inner loop keeps in registers.
pub trait Core {
    /// An instruction without its operand.
    type Step: Copy + Eq + std::hash::Hash + 'static;
    const PHRASES: &'static [&'static [Self::Step]];

    /// The label at the program counter.
    fn phrase(&self) -> u8;
    /// The step at the program counter.
    fn step(&self) -> Self::Step;
    /// Carries out the step at the program counter, which is `step`.
    fn execute(&mut self, step: Self::Step) -> Flow;
}

/// For each address in `steps`, the longest phrase that starts there.
pub fn label<C: Core>(steps: &[C::Step]) -> Vec<u8> {
    const { assert!(C::PHRASES.len() <= MOST_PHRASES) };
    let phrases: FxHashMap<_, _> = C::PHRASES.iter().copied().zip(0..).collect();
    let longest = |at: usize| {
        (1..=LONGEST_PHRASE)
            .rev()
            .find_map(|length| phrases.get(steps.get(at..at + length)?))
    };
    (0..steps.len())
        .map(|at| longest(at).copied().unwrap_or(NO_PHRASE))
        .collect()
}

/// Runs until `budget` steps are taken or one is declined. Returns what is left of the budget.
#[inline(always)]
pub fn run<C: Core>(core: &mut C, mut budget: u64) -> u64 {
    while budget >= LONGEST_PHRASE as u64 {
        let goes_on = seq!(N in 0..160 {
            match core.phrase() {
                #(N if const { step_of::<C>(N, 0).is_some() } => run_phrase::<C, N>(core, &mut budget),)*
                _ => run_step(core, &mut budget),
            }
        });
        if !goes_on {
            return budget;
        }
    }
    while budget > 0 && run_step(core, &mut budget) {}
    budget
}

#[inline(always)]
fn run_step<C: Core>(core: &mut C, budget: &mut u64) -> bool {
    let is_done = !matches!(core.execute(core.step()), Flow::Declined);
    *budget -= u64::from(is_done);
    is_done
}

#[inline(always)]
fn run_phrase<C: Core, const N: usize>(core: &mut C, budget: &mut u64) -> bool {
    seq!(AT in 0..8 {
        if const { step_of::<C>(N, AT).is_some() } && let Some(step) = const { step_of::<C>(N, AT) } {
            match core.execute(step) {
                Flow::Next => *budget -= 1,
                Flow::Jumped => {
                    *budget -= 1;
                    return true;
                }
                Flow::Declined => return false,
            }
        }
    });
    true
}

const fn step_of<C: Core>(phrase: usize, at: usize) -> Option<C::Step> {
    if phrase < C::PHRASES.len() && at < C::PHRASES[phrase].len() {
        Some(C::PHRASES[phrase][at])
    } else {
        None
    }
}
