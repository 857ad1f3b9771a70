//! Makes the optimiser keep an object in memory, and up to date at every call.

use quad_ir::edit;
use quad_ir::{Access, Function, Op, SlotId, Type};

pub const VOLATILE: Access = Access {
    is_volatile: true,
    ..Access::PLAIN
};

/// Lets the addresses of these slots escape, by storing them where nothing reads them.
pub fn expose(function: &mut Function, slots: &[SlotId]) {
    if slots.is_empty() {
        return;
    }
    let loc = function.loc;
    let address = edit::add_temporary(function, 8, 8, loc);
    let mut insts = Vec::new();
    for &slot in slots {
        let value = function.add(Op::SlotAddress(slot), Type::Ptr, loc);
        insts.push(function.add(
            Op::Store {
                address,
                offset: 0,
                value,
                access: VOLATILE,
            },
            Type::Void,
            loc,
        ));
    }
    let entry = function.entry();
    insts.extend(function.insts_of(entry));
    function.blocks[entry].insts = function.schedule.push_all(insts);
}
