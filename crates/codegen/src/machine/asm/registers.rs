//! Who chooses the registers of an asm statement's operands.
//!
//! If any register will do for every operand, the allocator does. Otherwise all are chosen here,
//! and the allocator sees something like a call. That way it need know nothing of early clobbers
//! or of sets of registers.

use super::Choice;
use crate::machine::isa::Instruction;
use crate::machine::operands::{Binding, Role};
use crate::machine::register::{Class, Reg, RegSet};

pub const TOO_FEW: &str =
    "the operands of this asm statement need more registers than it leaves them";

/// By class, the most registers that the allocator is asked to find for one statement.
const MOST_FREE_OPERANDS: [usize; Class::COUNT] = [6, 14, 6];

/// An operand that is in a register which can be allocated.
#[derive(Clone, Copy)]
pub struct Held {
    pub operand: usize,
    pub reg: Reg,
    pub allowed: RegSet,
    pub kind: Kind,
    pub chosen: Option<Reg>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Output,
    EarlyOutput,
    Input,
    /// It shares the register of this operand.
    Tied(usize),
}

impl Held {
    pub fn is_output(&self) -> bool {
        matches!(self.kind, Kind::Output | Kind::EarlyOutput)
    }
}

pub fn needs_choosing<I: Instruction>(all: &[Held]) -> bool {
    let mut counts = [0; Class::COUNT];
    for held in all {
        let Some(class) = held.allowed.first().map(Reg::class) else {
            return true;
        };
        let takes_any = (I::REGISTERS.allocatable.in_class(class) - held.allowed).is_empty();
        if !matches!(held.kind, Kind::Tied(_)) {
            counts[class as usize] += 1;
        }
        if !takes_any
            || held.kind == Kind::EarlyOutput
            || counts[class as usize] > MOST_FREE_OPERANDS[class as usize]
        {
            return true;
        }
    }
    false
}

/// Gives each operand a register, starting with those that have the least choice.
pub fn choose<I: Instruction>(held: &mut [Held], clobbers: RegSet) -> Result<(), String> {
    let mut order = Vec::from_iter(0..held.len());
    order.retain(|&index| !matches!(held[index].kind, Kind::Tied(_)));
    order.sort_by_key(|&index| held[index].allowed.len());
    // The registers that are taken as the statement starts, and as it ends.
    let mut taken_before = clobbers | RegSet::of(I::REGISTERS.entry_anchor.reg);
    let mut taken_after = taken_before;
    for index in order {
        let Held {
            operand,
            allowed,
            kind,
            ..
        } = held[index];
        let tied = held
            .iter()
            .position(|held| held.kind == Kind::Tied(operand));
        let is_needed_before = kind != Kind::Output || tied.is_some();
        let is_needed_after = kind != Kind::Input;
        let mut free = allowed;
        if is_needed_before {
            free = free - taken_before;
        }
        if is_needed_after {
            free = free - taken_after;
        }
        let unshared = free - taken_before - taken_after;
        let preferences = [unshared & I::REGISTERS.caller_saved, unshared, free];
        let Some(choice) = preferences.into_iter().find_map(RegSet::first) else {
            return Err(TOO_FEW.into());
        };
        if is_needed_before {
            taken_before.insert(choice);
        }
        if is_needed_after {
            taken_after.insert(choice);
        }
        held[index].chosen = Some(choice);
        if let Some(tied) = tied {
            held[tied].chosen = Some(choice);
        }
    }
    Ok(())
}

/// Lists the registers for the allocator, and tells `place` where each operand can find its own.
pub fn bindings(all: &[Held], mut place: impl FnMut(usize, Choice)) -> Vec<Binding> {
    let mut list = Vec::new();
    let mut push = |held: &Held, role| {
        let choice = held.chosen.map_or(Choice::Bound(list.len()), Choice::Fixed);
        place(held.operand, choice);
        list.push(Binding {
            reg: held.reg,
            role,
        });
    };
    for output in all.iter().filter(|held| held.is_output()) {
        let tied = all
            .iter()
            .find(|held| held.kind == Kind::Tied(output.operand));
        match (output.chosen, tied) {
            (Some(physical), _) => push(output, Role::WriteIn(physical)),
            (None, None) => push(output, Role::Write),
            (None, Some(tied)) => {
                push(output, Role::Overwrite);
                push(tied, Role::Read);
            }
        }
    }
    for input in all.iter().filter(|held| !held.is_output()) {
        match (input.chosen, input.kind) {
            (Some(physical), _) => push(input, Role::ReadIn(physical)),
            (None, Kind::Input) => push(input, Role::Read),
            (None, _) => {}
        }
    }
    list
}
