//! Peephole optimisation: removes the waste that comes of choosing instructions for one statement at a time.
//!
//! Each pass looks at a few neighbouring instructions, or follows what A and D hold from one label to the next.
//!
//! ```text
//! @x
//! D=M+1
//! @t              becomes       @x
//! M=D                           D=M+1
//! @t                            @y
//! D=M                           M=D
//! @y
//! M=D
//! ```

use rustc_hash::FxHashSet;

use super::code::{Address, Item, JUMP, Op, Routine};
use crate::asm::{Compute, compute};

/// How many words are remembered to hold the same as D.
const MOST_COPIES: usize = 8;

pub fn improve(routine: &mut Routine) {
    shorten_jumps(&mut routine.items);
    if routine.function.is_some() {
        drop_unused_labels(&mut routine.items);
    }
    reuse_registers(&mut routine.items);
    drop_unread_stores(routine);
    drop_unused_addresses(&mut routine.items);
    merge_destinations(&mut routine.items);
}

/// Drops a jump to the next instruction, and turns a branch over a jump into one branch.
fn shorten_jumps(items: &mut Vec<Item>) {
    for item in std::mem::take(items) {
        if let Op::Label(label) = item.op {
            let here = Op::At(Address::Symbol(label));
            match &mut items[..] {
                [.., target, jump] if target.op == here && jump.op == JUMP => {
                    items.truncate(items.len() - 2)
                }
                [
                    ..,
                    target,
                    Item {
                        op: Op::Compute(branch),
                        ..
                    },
                    other,
                    jump,
                ] if target.op == here
                    && branch.may_jump()
                    && !branch.always_jumps()
                    && matches!(other.op, Op::At(_))
                    && jump.op == JUMP =>
                {
                    target.op = other.op;
                    *branch = branch.with_opposite_jump();
                    items.truncate(items.len() - 2);
                }
                _ => {}
            }
        }
        items.push(item);
    }
}

/// The first label is the routine's name.
fn drop_unused_labels(items: &mut Vec<Item>) {
    let mut used: FxHashSet<_> = items
        .iter()
        .map(|item| item.op)
        .filter(|op| matches!(op, Op::At(_)))
        .collect();
    if let Op::Label(name) = items[0].op {
        used.insert(Op::At(Address::Symbol(name)));
    }
    items.retain(|item| {
        if let Op::Label(label) = item.op {
            used.contains(&Op::At(Address::Symbol(label)))
        } else {
            true
        }
    });
}

/// What A and D are known to hold.
#[derive(Default)]
struct Registers {
    a: Option<Address>,
    /// Slots and statics that hold the same as D.
    copies_of_d: Vec<Address>,
    /// The constant in D.
    d: Option<Address>,
}

impl Registers {
    /// The cheaper form of an instruction, or `None` if it changes nothing.
    fn improved(&self, compute: Compute) -> Option<Compute> {
        let m_is_d = self
            .a
            .is_some_and(|address| self.copies_of_d.contains(&address));
        let compute = if m_is_d && compute.reads_m() && !compute.reads_d() {
            compute.with_operands_swapped()
        } else {
            compute
        };
        let is_idle = compute == compute!("D=D")
            || compute == compute!("D=A") && self.a.is_some() && self.a == self.d;
        if is_idle { None } else { Some(compute) }
    }

    fn follow(&mut self, compute: Compute) {
        if compute.writes_d() {
            self.copies_of_d.clear();
            self.d = if compute == compute!("D=A") {
                self.a
            } else {
                None
            };
        }
        if let Some(address @ (Address::Slot(..) | Address::Static(_))) = self.a {
            let is_copy = compute == compute!("D=M")
                || compute == compute!("M=D")
                || compute.writes_m() && compute.writes_d();
            if compute.writes_m() {
                self.copies_of_d.retain(|&copy| copy != address);
            }
            if is_copy && self.copies_of_d.len() < MOST_COPIES {
                self.copies_of_d.push(address);
            }
        }
        if compute.writes_a() {
            self.a = None;
        }
    }
}

fn reuse_registers(items: &mut Vec<Item>) {
    let mut registers = Registers::default();
    items.retain_mut(|item| match &mut item.op {
        Op::At(address) => registers.a.replace(*address) != Some(*address),
        Op::Compute(compute) => {
            let Some(better) = registers.improved(*compute) else {
                return false;
            };
            registers.follow(better);
            *compute = better;
            true
        }
        _ => {
            registers = Registers::default();
            true
        }
    });
}

/// For each item, what A holds before it, if that came from an A-instruction.
fn addresses(items: &[Item]) -> Vec<Option<Address>> {
    let mut addresses = Vec::new();
    let mut a = None;
    for item in items {
        addresses.push(a);
        a = match item.op {
            Op::At(address) => Some(address),
            Op::Compute(compute) if !compute.writes_a() => a,
            _ => None,
        };
    }
    addresses
}

/// A temporary whose every read was served from D need not be stored.
fn drop_unread_stores(routine: &mut Routine) {
    let addresses = addresses(&routine.items);
    let mut read = FxHashSet::default();
    for (item, &address) in routine.items.iter().zip(&addresses) {
        if item.op.compute().is_some_and(Compute::reads_m) {
            read.insert(address);
        }
    }
    for (item, address) in std::mem::take(&mut routine.items)
        .into_iter()
        .zip(addresses)
    {
        if item.op == Op::Compute(compute!("M=D"))
            && let Some(Address::Slot(owner, _)) = address
            && Some(owner) == routine.function
            && !read.contains(&address)
        {
            continue;
        }
        routine.items.push(item);
    }
}

fn drop_unused_addresses(items: &mut Vec<Item>) {
    let mut is_needed = false;
    items.reverse();
    items.retain(|item| match item.op {
        Op::Compute(compute) => {
            is_needed = compute.needs_a() || is_needed && !compute.writes_a();
            true
        }
        op => std::mem::take(&mut is_needed) || !matches!(op, Op::At(_)),
    });
    items.reverse();
}

/// `D=x` and then `M=D` is `MD=x`.
fn merge_destinations(items: &mut Vec<Item>) {
    items.dedup_by(|next, item| match (&mut item.op, next.op) {
        (Op::Compute(first), Op::Compute(second))
            if first.writes_d()
                && !first.writes_a()
                && !first.may_jump()
                && [compute!("M=D"), compute!("A=D")].contains(&second) =>
        {
            *first = first.also_writing(second);
            true
        }
        _ => false,
    });
}
