//! Reads off a finished function what a debugger needs.

use quad_base::{IdVec, Loc};
use quad_ir::debug::Trail;
use quad_ir::{Function, Op, SlotId};

use super::code::Code;
use super::frame::{Frame, STACK_ALIGN, SlotKind};
use super::isa::{Instruction, Kind};
use super::survey::for_each_escaping_slot;
use crate::Level;
use crate::debug::{Cell, CodeMap, Row};

/// Also gives the instructions their real locations back.
pub fn describe<I: Instruction>(
    code: &mut Code<I>,
    function: &Function,
    trail: Trail,
    level: Level,
) -> CodeMap {
    let mut rows = vec![Row {
        start: 0,
        origin: trail.origin(function.loc),
    }];
    for (start, located) in (0..).zip(&mut code.insts) {
        let origin = trail.origin(located.loc);
        located.loc = origin.loc;
        let has_bytes = !matches!(located.inst.kind(), Kind::Label(_) | Kind::Directive);
        if has_bytes && origin.loc != Loc::NONE && origin != rows[rows.len() - 1].origin {
            rows.push(Row { start, origin });
        }
    }
    CodeMap {
        rows,
        cells: cells(&code.frame, function, &trail, level),
        calls: trail.calls,
    }
}

fn cells(frame: &Frame, function: &Function, trail: &Trail, level: Level) -> Vec<Cell> {
    // The optimiser need keep a slot up to date only if other code can see it.
    let mut is_current = IdVec::filled(level == Level::Unoptimized, frame.slots.len());
    if level != Level::Unoptimized {
        for_each_escaping_slot(function, |slot| is_current[slot] = true);
    }
    let mut cells = Vec::new();
    let mut add = |variable, call, id: SlotId| {
        let slot = &frame.slots[id];
        if is_current[id] && slot.kind != SlotKind::Unused {
            cells.push(Cell {
                variable,
                call,
                offset: slot.offset + slot.align.saturating_sub(STACK_ALIGN) as i32,
                align: (slot.align > STACK_ALIGN).then_some(slot.align),
            });
        }
    };
    for (id, slot) in function.slots.iter() {
        if let Some(variable) = slot.variable {
            add(variable, trail.origin(slot.loc).call, id);
        }
    }
    for &(variable, address) in &trail.aggregates {
        if let Op::SlotAddress(slot) = function.op(address) {
            add(variable, None, slot);
        }
    }
    cells.sort_unstable_by_key(|cell| (cell.variable, cell.call));
    cells
}
