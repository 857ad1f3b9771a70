//! For `-Og`: keeps a copy of every variable in the frame, where a debugger can always find it.
//!
//! ```text
//! store $x, %1        becomes        store $x, %1
//!                                    store $mirror, %1 volatile
//! ```
//!
//! The variable itself still becomes SSA values, and is optimised as ever. One that stays in memory gets no mirror, but is
//! exposed, so that its stores stay.

use quad_base::{IdVec, Symbol};
use quad_ir::edit::{self, Rewritten};
use quad_ir::{Function, Op, Slot, SlotId};

use crate::Context;
use crate::support::exposure::{VOLATILE, expose};

pub fn run(function: &mut Function, _: &Context) -> bool {
    let is_promotable = quad_ir::promotable_slots(function);
    let mut mirrors: IdVec<SlotId, _> = IdVec::filled(None, function.slots.len());
    let mut others = Vec::new();
    for slot in mirrors.ids() {
        let original = function.slots[slot];
        if original.name == Symbol::EMPTY {
            continue;
        }
        if is_promotable[slot] {
            function.slots[slot].variable = None;
            mirrors[slot] = Some(function.slots.push(Slot {
                name: Symbol::EMPTY,
                ..original
            }));
        } else {
            others.push(slot);
        }
    }
    edit::rewrite(function, |builder, inst| {
        if let Op::Store { address, value, .. } = builder.function.op(inst)
            && let Op::SlotAddress(slot) = builder.function.op(address)
            && let Some(mirror) = mirrors[slot]
        {
            let address = builder.floating(Op::SlotAddress(mirror), quad_ir::Type::Ptr);
            builder.store(value, address, 0, VOLATILE);
        }
        Rewritten::Kept
    });
    expose(function, &others);
    place_jumps_back(function);
    true
}

/// A breakpoint on a loop goes to the first code of its line. The moves before a jump back must not be that code, or the
/// first test would be missed. So they count as part of the body's last statement.
fn place_jumps_back(function: &mut Function) {
    for block in function.layout.clone() {
        let jump = function.terminator(block);
        if let (Op::Jump, Some(&last)) = (function.op(jump), function.body_of(block).last()) {
            function.insts[jump].loc = function.insts[jump].loc.max(function.insts[last].loc);
        }
    }
}
