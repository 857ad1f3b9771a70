//! The tables behind `<ctype.h>`, which change with the locale.

use super::call::{Answer, LibraryCall};
use crate::machine::{Pace, Site};
use crate::memory::Intent;
use crate::memory::objects::Flag;

/// The macros of `<ctype.h>` index a table, from -128 to 255. A copy in the VM's memory is faster, and has bounds.
pub fn character_table(call: &mut LibraryCall, unit: u64) -> Answer {
    if let Some(&known) = call.cpu.library.character_tables.get(&call.address) {
        return Ok(known.into());
    }
    let holder = call.forward(Pace::Quick)?.pointer();
    let original = call
        .load(holder, 8)
        .pointer()
        .plus((128 * unit).wrapping_neg());
    let (from, table) = (
        call.reach(original, 384 * unit, Intent::Read),
        call.cpu
            .memory
            .provide(384 * unit, 8, "the table behind <ctype.h>"),
    );
    call.cpu.transfer(Site::ours(table.start), from, table.size);
    call.cpu.memory.objects.set(table.with(Flag::ReadOnly));
    let holder = call
        .cpu
        .memory
        .provide(8, 8, "a pointer of <ctype.h>")
        .pointer();
    call.store(holder, 8, table.pointer().plus(128 * unit).into());
    call.cpu
        .library
        .character_tables
        .insert(call.address, holder);
    Ok(holder.into())
}

pub fn change_locale(call: &mut LibraryCall) -> Answer {
    if call.arguments.last().is_some_and(|locale| locale.bits != 0) {
        call.cpu.library.character_tables.clear();
    }
    call.forward(Pace::MayBlock)
}
