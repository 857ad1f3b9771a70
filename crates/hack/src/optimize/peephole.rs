//! Removes the waste that comes of choosing instructions for one statement at a time.

use rustc_hash::FxHashSet;

use super::code::{Address, Item, JUMP, Op, Routine};
use crate::asm::{Compute, compute};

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
                    (target.op, *branch) = (other.op, branch.with_opposite_jump());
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
        (!is_idle).then_some(compute)
    }

    fn follow(&mut self, compute: Compute) {
        if compute.writes_d() {
            self.copies_of_d.clear();
            self.d = self.a.filter(|_| compute == compute!("D=A"));
        }
        if let Some(address @ (Address::Slot(..) | Address::Static(_))) = self.a {
            let is_copy = compute == compute!("D=M")
                || compute == compute!("M=D")
                || compute.writes_m() && compute.writes_d();
            self.copies_of_d
                .retain(|&copy| copy != address || !compute.writes_m());
            self.copies_of_d.extend(is_copy.then_some(address));
            self.copies_of_d.truncate(8);
        }
        self.a = self.a.filter(|_| !compute.writes_a());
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
    let step = |a: &mut Option<Address>, item: &Item| {
        let after = match item.op {
            Op::At(address) => Some(address),
            Op::Compute(compute) if !compute.writes_a() => *a,
            _ => None,
        };
        Some(std::mem::replace(a, after))
    };
    items.iter().scan(None, step).collect()
}

/// A temporary whose every read was served from D need not be stored.
fn drop_unread_stores(routine: &mut Routine) {
    let addresses = addresses(&routine.items);
    let reads = routine
        .items
        .iter()
        .zip(&addresses)
        .filter(|(item, _)| item.op.compute().is_some_and(Compute::reads_m));
    let read: FxHashSet<_> = reads.map(|(_, address)| address).collect();
    let is_own = |address| matches!(address, Some(Address::Slot(function, _)) if Some(function) == routine.function);
    let mut is_unread = addresses
        .iter()
        .map(|address| is_own(*address) && !read.contains(address));
    routine
        .items
        .retain(|item| is_unread.next() != Some(true) || item.op != Op::Compute(compute!("M=D")));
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
