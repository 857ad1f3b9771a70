//! Peephole optimisation: two instructions become one, now that their registers are known.
//!
//! ```text
//! ldr x1, [x0]                 ldp x1, x2, [x0], #16
//! ldr x2, [x0, #8]
//! add x0, x0, #16
//! ```
//!
//! The two need not be neighbours. One moves to the other, past at most a few instructions, none of
//! which may depend on it or the other way round.

use super::inst::{Address, Base, Inst, Memory, Mode, Operation};
use super::register::SP;
use super::table::Op;
use super::table::field::IS_WIDE;
use super::{Code, Located};
use crate::machine::allocate::Location;
use crate::machine::isa::Instruction;
use crate::machine::operands::{BindingPool, Substitution};
use crate::machine::register::{Reg, RegSet};

/// How far ahead an instruction looks for its partner.
const WINDOW: usize = 8;

/// What takes the places of two instructions.
enum Merge {
    AtFirst(Memory),
    AtSecond(Memory),
}

/// What some instructions do, as far as that stops another from passing them.
#[derive(Clone, Copy, Default)]
struct Effects {
    reads: RegSet,
    writes: RegSet,
}

impl Effects {
    /// Gives `None` for an instruction that nothing may pass.
    fn of(mut inst: Inst) -> Option<Effects> {
        let mut effects = Effects::default();
        match inst {
            Inst::Transfer(movement) => {
                if let Location::Reg(dst) = movement.to {
                    effects.writes.insert(dst);
                }
                if let Location::Reg(src) = movement.from {
                    effects.reads.insert(src);
                }
            }
            Inst::Compute(Operation { dst: Some(SP), .. }) => return None,
            Inst::Compute(Operation {
                op: Op::Dmb | Op::Brk | Op::BtiJump,
                ..
            }) => return None,
            Inst::Memory(memory) => {
                if let (Base::Reg(base), Mode::Before | Mode::After) =
                    (memory.address.base, memory.address.mode)
                {
                    effects.writes.insert(base);
                }
            }
            Inst::Compute(_)
            | Inst::Modify(_)
            | Inst::Constant { .. }
            | Inst::FloatBits { .. }
            | Inst::FrameAddress { .. } => {}
            Inst::Symbol { .. } if !inst.needs_frame() => {}
            _ => return None,
        }
        let mut note = Substitution(|reg, is_written| {
            let set = if is_written {
                &mut effects.writes
            } else {
                &mut effects.reads
            };
            set.insert(reg);
            reg
        });
        inst.visit(&mut BindingPool::default(), &mut note);
        Some(effects)
    }

    fn touches(self, reg: Reg) -> bool {
        (self.reads | self.writes).contains(reg)
    }
}

pub fn improve(code: &mut Code) {
    for &label in &code.order {
        let block = &mut code.blocks[label];
        let insts = &mut code.insts[block.range()];
        let count = merge_all(insts, pair);
        let count = merge_all(&mut insts[..count], step);
        block.end = block.start + count as u32;
    }
}

/// Is given the first instruction, the second, those in between, and their effects.
type Rule = fn(Inst, Inst, &[Located], Effects) -> Option<Merge>;

/// Gives the number of instructions that are left, at the start of `insts`.
fn merge_all(insts: &mut [Located], rule: Rule) -> usize {
    let mut kept = 0;
    for first in 0..insts.len() {
        let mut located = insts[first];
        match find_partner(&insts[first..], rule) {
            None => {}
            Some((distance, Merge::AtSecond(memory))) => {
                insts[first + distance].inst = Inst::Memory(memory);
                continue;
            }
            Some((distance, Merge::AtFirst(memory))) => {
                // Those in between move down, over the partner.
                located.inst = Inst::Memory(memory);
                insts[first] = located;
                insts.copy_within(first..first + distance, first + 1);
                continue;
            }
        }
        insts[kept] = located;
        kept += 1;
    }
    kept
}

fn find_partner(insts: &[Located], rule: Rule) -> Option<(usize, Merge)> {
    let first = insts[0].inst;
    if !matches!(first, Inst::Memory(_)) && increment(first).is_none() {
        return None;
    }
    let mut between = Effects::default();
    for distance in 1..insts.len().min(WINDOW) {
        let second = insts[distance].inst;
        if let Some(merge) = rule(first, second, &insts[1..distance], between) {
            return Some((distance, merge));
        }
        let effects = Effects::of(second)?;
        between.reads |= effects.reads;
        between.writes |= effects.writes;
    }
    None
}

/// Whether `inst` may touch what `moved` does, where one of the two stores.
fn conflicts(moved: Memory, inst: Inst) -> bool {
    let Inst::Memory(other) = inst else {
        return false;
    };
    if moved.access.is_load() && other.access.is_load() {
        return false;
    }
    let extent = |memory: Memory| {
        let start = i64::from(memory.address.displacement);
        let count = if memory.second.is_some() { 2 } else { 1 };
        start..start + count * i64::from(memory.access.row().size.bytes())
    };
    let is_comparable =
        other.address.base == moved.address.base && other.address.mode == Mode::Offset;
    !is_comparable
        || extent(moved).start < extent(other).end && extent(other).start < extent(moved).end
}

/// Two loads or two stores at neighbouring addresses. A load moves up, and a store moves down.
fn pair(first: Inst, second: Inst, passed: &[Located], between: Effects) -> Option<Merge> {
    let (Inst::Memory(first), Inst::Memory(second)) = (first, second) else {
        return None;
    };
    let is_simple = |memory: Memory| {
        !memory.is_volatile && memory.second.is_none() && memory.address.mode == Mode::Offset
    };
    let access = first.access;
    let base = first.address.base;
    if !is_simple(first)
        || !is_simple(second)
        || second.access != access
        || second.address.base != base
    {
        return None;
    }
    let (low, high) = if first.address.displacement < second.address.displacement {
        (first, second)
    } else {
        (second, first)
    };
    if high.address.displacement.abs_diff(low.address.displacement) != access.row().size.bytes() {
        return None;
    }
    access.pair_bits(Mode::Offset, low.address.displacement)?;
    let merged = Memory {
        second: Some(high.reg),
        ..low
    };

    let moved = if access.is_load() { second } else { first };
    let changes_base = matches!(base, Base::Reg(base) if between.writes.contains(base));
    if changes_base || passed.iter().any(|located| conflicts(moved, located.inst)) {
        return None;
    }
    if !access.is_load() {
        return (!between.writes.contains(first.reg)).then_some(Merge::AtSecond(merged));
    }
    let is_free =
        first.reg != second.reg && base != Base::Reg(first.reg) && !between.touches(second.reg);
    is_free.then_some(Merge::AtFirst(merged))
}

/// The register that an instruction adds a constant to, and the constant.
fn increment(inst: Inst) -> Option<(Reg, i32)> {
    let Inst::Compute(operation) = inst else {
        return None;
    };
    let sign = match operation.op {
        Op::AddImmediate => 1,
        Op::SubImmediate => -1,
        _ => return None,
    };
    let amount = operation.fields >> 10 & 0xfff;
    if operation.dst != operation.left || operation.fields != IS_WIDE | amount << 10 {
        return None;
    }
    Some((operation.dst?, sign * amount as i32))
}

/// An access, and an addition to its base. The addition moves.
fn step(first: Inst, second: Inst, _: &[Located], between: Effects) -> Option<Merge> {
    let (memory, (base, amount), is_first) = match (first, second) {
        (Inst::Memory(memory), other) => (memory, increment(other)?, true),
        (other, Inst::Memory(memory)) => (memory, increment(other)?, false),
        _ => return None,
    };
    let Address { displacement, .. } = memory.address;
    let holds_data = memory.reg == base || memory.second == Some(base);
    if memory.address != Address::at(base, displacement) || holds_data || between.touches(base) {
        return None;
    }
    // Where the access is, from what the base was before the addition.
    let mode = match displacement.checked_add(if is_first { 0 } else { amount })? {
        0 => Mode::After,
        offset if offset == amount => Mode::Before,
        _ => return None,
    };
    let address = Address {
        mode,
        ..Address::at(base, amount)
    };
    let merged = Memory { address, ..memory };
    merged.bits(amount)?;
    Some(if is_first {
        Merge::AtFirst(merged)
    } else {
        Merge::AtSecond(merged)
    })
}
