//! Reads off a finished function what a debugger needs.

use quad_base::{IdVec, Loc};
use quad_ir::debug::Trail;
use quad_ir::{Function, Op};

use super::code::Code;
use super::frame::{STACK_ALIGN, SlotKind};
use super::inst::Inst;
use super::select::survey::for_each_escaping_slot;
use crate::debug::{Cell, CodeMap, Row};
use crate::{Level, Options};

/// Also gives the instructions their real locations back.
pub fn describe(code: &mut Code, function: &Function, trail: Trail, options: &Options) -> CodeMap {
    let mut rows = vec![Row {
        start: 0,
        origin: trail.origin(function.loc),
    }];
    for (start, located) in (0..).zip(&mut code.insts) {
        let origin = trail.origin(located.loc);
        located.loc = origin.loc;
        let has_bytes = !matches!(
            located.inst,
            Inst::Label(_) | Inst::Align { .. } | Inst::Unwind(_)
        );
        if has_bytes && origin.loc != Loc::NONE && origin != rows[rows.len() - 1].origin {
            rows.push(Row { start, origin });
        }
    }
    CodeMap {
        rows,
        cells: cells(code, function, &trail, options),
        calls: trail.calls,
    }
}

fn cells(code: &Code, function: &Function, trail: &Trail, options: &Options) -> Vec<Cell> {
    // The optimiser need keep a slot up to date only if other code can see it.
    let mut is_current = IdVec::filled(options.level == Level::Unoptimized, code.frame.slots.len());
    if options.level != Level::Unoptimized {
        for_each_escaping_slot(function, |slot| is_current[slot] = true);
    }
    let locals = function
        .slots
        .iter()
        .filter_map(|(id, slot)| Some((slot.variable?, trail.origin(slot.loc).call, id)));
    let aggregates =
        trail
            .aggregates
            .iter()
            .filter_map(|&(variable, address)| match function.op(address) {
                Op::SlotAddress(slot) => Some((variable, None, slot)),
                _ => None,
            });
    let cells = locals.chain(aggregates).filter_map(|(variable, call, id)| {
        let slot = Some(code.frame.slots[id])
            .filter(|slot| is_current[id] && slot.kind != SlotKind::Unused)?;
        let offset = slot.offset + slot.align.saturating_sub(STACK_ALIGN) as i32;
        Some(Cell {
            variable,
            call,
            offset,
            align: (slot.align > STACK_ALIGN).then_some(slot.align),
        })
    });
    let mut cells = Vec::from_iter(cells);
    cells.sort_unstable_by_key(|cell| (cell.variable, cell.call));
    cells
}
