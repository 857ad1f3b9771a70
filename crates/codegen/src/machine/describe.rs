//! Reads off a finished function what a debugger needs.

use quad_base::{IdVec, Loc};
use quad_ir::debug::{Origin, Trail};
use quad_ir::{Function, Op, SlotId};
use quad_object::dwarf::Spot;

use super::allocate::Location;
use super::code::Code;
use super::frame::{Frame, STACK_ALIGN, SlotKind};
use super::isa::{Instruction, Kind};
use super::survey::for_each_escaping_slot;
use super::whereabouts::{Place, SnapshotId, Whereabouts};
use crate::Level;
use crate::debug::{Cell, CodeMap, Row, Stays};

/// Also gives the instructions their real locations back.
pub fn describe<I: Instruction>(
    code: &mut Code<I>,
    function: &Function,
    trail: Trail,
    whereabouts: &Whereabouts,
    level: Level,
) -> CodeMap {
    let place_of = |loc| Origin {
        state: None,
        ..trail.origin(loc)
    };
    let mut rows = vec![Row {
        start: 0,
        origin: place_of(function.loc),
    }];
    // For each row, where the variables are.
    let mut snapshots = vec![None];
    let mut previous = Loc::NONE;
    for (start, located) in (0..).zip(&mut code.insts) {
        let tag = located.loc;
        let moment = whereabouts.moment(tag);
        let mut origin = place_of(moment.map_or(tag, |moment| moment.loc));
        located.loc = origin.loc;
        let kind = located.inst.kind();
        if matches!(kind, Kind::Label(_) | Kind::Directive) {
            continue;
        }
        // A debugger looks at a caller's variables in the middle of its call.
        let has_begun = tag == previous || kind == Kind::Call;
        let snapshot = moment.map(|moment| {
            if has_begun {
                moment.during
            } else {
                moment.before
            }
        });
        previous = tag;
        let last = rows.len() - 1;
        if origin.loc == Loc::NONE {
            origin = rows[last].origin;
        }
        if (origin, snapshot) != (rows[last].origin, snapshots[last])
            && (last > 0 || origin != rows[0].origin)
        {
            rows.push(Row { start, origin });
            snapshots.push(snapshot);
        }
    }
    CodeMap {
        rows,
        cells: cells(&code.frame, function, &trail, level),
        stays: stays::<I>(&code.frame, whereabouts, &snapshots),
        calls: trail.calls,
    }
}

/// Joins the rows in which a variable is in one place.
fn stays<I: Instruction>(
    frame: &Frame,
    whereabouts: &Whereabouts,
    snapshots: &[Option<SnapshotId>],
) -> Stays {
    let mut stays = Stays::default();
    let mut start = 0;
    for run in snapshots.chunk_by(PartialEq::eq) {
        let rows = start..start + run.len();
        start = rows.end;
        for &(variable, call, place) in run[0].iter().flat_map(|&id| &whereabouts.snapshots[id]) {
            let spot = match place {
                Place::Constant(bits) => Spot::Constant(bits),
                Place::At(Location::Reg(reg), addend) => Spot::Register {
                    number: (I::REGISTERS.dwarf_number)(reg),
                    addend,
                },
                Place::At(Location::Slot(slot), _) | Place::Address(slot, _)
                    if frame.slots[slot].align > STACK_ALIGN
                        || frame.slots[slot].kind == SlotKind::Unused =>
                {
                    continue;
                }
                Place::Address(slot, addend) => {
                    Spot::FrameOffset(frame.slots[slot].offset.wrapping_add(addend))
                }
                Place::At(Location::Slot(slot), addend) => Spot::InFrame {
                    offset: frame.slots[slot].offset,
                    addend,
                },
            };
            let own = stays.entry((variable, call)).or_default();
            match own.last_mut() {
                Some((last, same)) if last.end == rows.start && *same == spot => {
                    last.end = rows.end
                }
                _ => own.push((rows.clone(), spot)),
            }
        }
    }
    stays
}

fn cells(frame: &Frame, function: &Function, trail: &Trail, level: Level) -> Vec<Cell> {
    // The optimiser need keep a slot up to date only if other code can see it.
    let mut is_current = IdVec::filled(level == Level::Unoptimized, frame.slots.len());
    if level != Level::Unoptimized {
        for_each_escaping_slot(function, |slot| is_current[slot] = true);
        for value in function.all_insts() {
            if let Op::Store {
                address, access, ..
            } = function.op(value)
                && let Op::SlotAddress(slot) = function.op(address)
            {
                is_current[slot] |= access.is_volatile;
            }
        }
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
