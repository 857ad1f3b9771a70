//! Lays out a function's frame, and starts and ends the lives of its variables.

use quad_base::{IdRange, Symbol};
use quad_ir::{Op, Passing, Slot, SlotId, Type, Value};

use super::Translator;
use crate::bytecode::{Body, Cell, Home, Inst, Local, LocalId, Operation, Pc, ZERO, cells_of};

/// Hands out cells.
#[derive(Default)]
pub struct Cells {
    /// How many follow cell 0.
    count: u32,
    /// The free single cells, and the free pairs.
    free: [Vec<Cell>; 2],
    /// Each temporary, with its width and the position after which it is free.
    busy: Vec<(Cell, u16, u32)>,
}

const MOST_CELLS: u32 = Cell::MAX as u32 - 2;

impl Cells {
    pub fn lasting(&mut self, width: u16) -> Cell {
        let cell = (self.count + 1).min(MOST_CELLS);
        self.count += u32::from(width);
        cell as Cell
    }

    pub fn until(&mut self, position: u32, width: u16) -> Cell {
        let cell = self.free[usize::from(width) - 1]
            .pop()
            .unwrap_or_else(|| self.lasting(width));
        self.busy.push((cell, width, position));
        cell
    }

    /// For the current instruction of the IR alone.
    pub fn scratch(&mut self, width: u16) -> Cell {
        self.until(0, width)
    }

    pub fn advance(&mut self, position: u32) {
        for (cell, width, _) in self.busy.extract_if(.., |&mut (.., last)| last < position) {
            self.free[usize::from(width) - 1].push(cell);
        }
    }
}

/// The bytes that a function's variables take.
#[derive(Default)]
pub struct Room {
    in_frame: u64,
    native: u64,
}

impl Translator<'_> {
    pub(super) fn prologue(&mut self) -> Room {
        let function = self.function;
        let params = function.params_of(function.entry());
        for &param in params {
            self.homes[param] = self.cells.lasting(cells_of(function.ty(param)));
        }
        let mut positions = vec![None; function.slots.len()];
        for &value in function.body_of(function.entry()) {
            let Some((slot, param)) = self.initialization(value) else {
                continue;
            };
            positions[slot.index()] = params
                .iter()
                .position(|&other| other == param)
                .map(|position| position as u32);
            if self.is_entry_store(value) {
                self.slots[slot] = self.homes[param];
            }
        }

        let mut room = Room::default();
        for (id, slot) in function.slots.iter() {
            let usage = self.survey.slots[id];
            let is_set = self.slots[id] != ZERO;
            let is_object = usage.needs_address || usage.scalar.is_none() && slot.size > 8;
            self.survey.slots[id].needs_address = is_object;
            if !is_set {
                self.slots[id] = self
                    .cells
                    .lasting(usage.scalar.filter(|_| !is_object).map_or(1, cells_of));
            }
            self.add_local(
                slot,
                (!is_object).then_some(self.slots[id]),
                positions[id.index()],
                &mut room,
            );
            if !is_set && (!usage.has_start || self.marks_lines && !is_object) {
                self.start_slot(id, &[]);
            }
        }

        // A struct comes by its address, and the callee makes the copy.
        let first = usize::from(function.signature.has_aggregate_result());
        for (position, passing) in function.signature.params.iter().enumerate() {
            if let Passing::Aggregate(layout) = passing {
                let param = params[first + position];
                let slot =
                    self.describe_aggregate(param, Slot::temporary(layout.size, layout.align));
                let local = self.add_local(&slot, None, Some((first + position) as u32), &mut room);
                let own = self.cells.lasting(1);
                let given = std::mem::replace(&mut self.homes[param], own);
                self.emit(
                    Operation::Begin(local),
                    Type::Ptr,
                    Inst {
                        to: own,
                        ..Inst::default()
                    },
                );
                self.emit(
                    Operation::Copy,
                    Type::Void,
                    Inst {
                        to: given,
                        left: own,
                        extra: layout.size,
                        ..Inst::default()
                    },
                );
            }
        }
        room
    }

    fn describe_aggregate(&self, param: Value, slot: Slot) -> Slot {
        let source = self.image.units[self.unit]
            .module
            .source
            .functions
            .get(&self.function.global);
        let found = self
            .function
            .trail
            .as_ref()
            .zip(source)
            .and_then(|(trail, source)| {
                let &(id, _) = trail
                    .aggregates
                    .iter()
                    .find(|&&(_, value)| value == param)?;
                source.params.iter().find(|variable| variable.id == id)
            });
        found.map_or(slot, |variable| Slot {
            name: variable.name,
            loc: variable.loc,
            source_type: Some(variable.ty),
            variable: Some(variable.id),
            ..slot
        })
    }

    /// The variable and the parameter, if this is the store that gives the one the value of the other.
    fn initialization(&self, value: Value) -> Option<(SlotId, Value)> {
        let function = self.function;
        let Op::Store {
            address,
            value: mut stored,
            ..
        } = function.op(value)
        else {
            return None;
        };
        while let Op::Convert { operand, .. } = function.op(stored) {
            stored = operand;
        }
        let Op::SlotAddress(slot) = function.op(address) else {
            return None;
        };
        let position = function
            .params_of(function.entry())
            .iter()
            .position(|&param| param == stored)?;
        let position = position.checked_sub(function.signature.has_aggregate_result().into())?;
        let is_scalar = matches!(
            function.signature.params.get(position),
            Some(Passing::Scalar(_))
        );
        (is_scalar && function.slots[slot].name != Symbol::EMPTY).then_some((slot, stored))
    }

    /// Whether this is such a store, and the variable can just stay in the parameter's cell.
    pub(super) fn is_entry_store(&self, value: Value) -> bool {
        let Op::Store {
            address,
            value: stored,
            ..
        } = self.function.op(value)
        else {
            return false;
        };
        self.function.op(stored) == Op::Param
            && self.survey.values[stored].count == 1
            && self
                .survey
                .promoted(self.function, address)
                .is_some_and(|slot| !self.survey.slots[slot].has_start)
            && self.initialization(value).is_some()
    }

    fn add_local(
        &mut self,
        slot: &Slot,
        cell: Option<Cell>,
        position: Option<u32>,
        room: &mut Room,
    ) -> LocalId {
        room.native += u64::from(slot.size);
        let home = cell.map(Home::Cell).unwrap_or_else(|| {
            // BP is a multiple of 16. A gap keeps an address just past one object from being that of the next.
            let slack = if slot.align > 16 { slot.align } else { 1 };
            room.in_frame = (room.in_frame + u64::from(slot.size) + u64::from(slack))
                .next_multiple_of(slot.align.clamp(8, 16).into());
            Home::Frame(room.in_frame as u32)
        });
        let Slot {
            name,
            loc,
            source_type,
            variable,
            size,
            align,
            ..
        } = *slot;
        self.image.locals.push(Local {
            unit: self.unit,
            name,
            loc,
            source_type,
            variable,
            size,
            align,
            home,
            position,
            declared_by: None,
        })
    }

    /// Notes the end of a declaration, if `value`, which has just been translated, is one.
    pub(super) fn note_declaration(&mut self, value: Value) {
        let function = self.function;
        let slot = match function.op(value) {
            Op::SlotStart(slot) => slot,
            // A variable-length array begins when its address is put in a nameless slot.
            Op::Store { address, .. } => match function.op(address) {
                Op::SlotAddress(slot) if function.slots[slot].name == Symbol::EMPTY => slot,
                _ => return,
            },
            _ => return,
        };
        let pc = self.pc();
        let local = self.local(slot);
        self.image.locals[local].declared_by.get_or_insert(pc);
    }

    fn local(&self, slot: SlotId) -> LocalId {
        LocalId::new(self.first_local.index() + slot.index())
    }

    /// `rest` is what follows in the block.
    pub(super) fn start_slot(&mut self, slot: SlotId, rest: &[Value]) {
        let usage = self.survey.slots[slot];
        let inst = Inst {
            to: self.slots[slot],
            ..Inst::default()
        };
        if usage.needs_address {
            self.emit(Operation::Begin(self.local(slot)), Type::Ptr, inst);
        } else if self.marks_lines || !self.is_set_at_once(slot, rest) {
            self.emit(Operation::Undefine, usage.scalar.unwrap_or(Type::I64), inst);
        }
    }

    fn is_set_at_once(&self, slot: SlotId, rest: &[Value]) -> bool {
        for &value in rest.iter().take(32) {
            match self.function.op(value) {
                Op::Load { address, .. } if self.function.op(address) == Op::SlotAddress(slot) => {
                    return false;
                }
                Op::Store { address, .. } if self.function.op(address) == Op::SlotAddress(slot) => {
                    return true;
                }
                _ => {}
            }
        }
        false
    }

    pub(super) fn end_slot(&mut self, slot: SlotId) {
        let usage = self.survey.slots[slot];
        if usage.needs_address && usage.has_start {
            self.emit(
                Operation::End(self.local(slot)),
                Type::Void,
                Inst {
                    left: self.slots[slot],
                    ..Inst::default()
                },
            );
        }
    }

    pub(super) fn finish(mut self, entry: Pc, room: Room) -> bool {
        let size = |bytes: u64| (16 + bytes.next_multiple_of(16)).min(1 << 31) as u32;
        let body = Body {
            entry,
            end: self.pc(),
            is_own: !self.image.units[self.unit].is_library,
            shape: self.shape(&self.function.signature, u32::MAX),
            frame_size: size(room.in_frame + 8 * u64::from(self.cells.count + 1)),
            native_size: size(room.native),
            locals: IdRange::new(self.first_local.index(), self.image.locals.len()),
        };
        self.image.functions[self.id].body = body;
        self.cells.count < MOST_CELLS
    }
}
