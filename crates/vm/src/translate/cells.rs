//! Hands out the bytes of a frame.

use quad_base::{IdVec, Loc, Symbol as Name};
use quad_ir::{Conversion, Function, Op, Passing, Type, Value};

use super::survey::Survey;
use crate::bytecode::{Body, Cell, Extent, Local, LocalId, frame};

/// A frame this large fits on no stack, and so its offsets need not be right.
const LARGEST_FRAME: u64 = 1 << 30;
/// The room left above an array or struct, so that a library that overruns it slightly spoils nothing else.
const GAP: u64 = 8;

#[derive(Default)]
pub struct Cells {
    used: u64,
    /// What a native frame would hold too.
    variable_bytes: u64,
    temporaries: Vec<i32>,
    /// A bit for each temporary that holds a value.
    pub busy: u64,
    /// Those of them that the instruction being written uses for the last time.
    dying: u64,
}

impl Cells {
    /// Bytes that nothing else will use.
    pub fn reserve(&mut self, size: u32, align: u32) -> Extent {
        self.used = (self.used + u64::from(size.max(1)))
            .next_multiple_of(align.clamp(8, frame::ALIGN).into());
        Extent {
            offset: -(self.used.min(LARGEST_FRAME) as i32),
            size: size.min(LARGEST_FRAME as u32),
        }
    }

    pub fn dedicated(&mut self, ty: Type) -> Cell {
        Cell {
            offset: self.reserve(ty.size(), ty.size()).offset,
            ty,
        }
    }

    pub fn temporary(&mut self, ty: Type) -> Cell {
        let index = self.busy.trailing_ones();
        if index == u64::BITS {
            return self.dedicated(ty);
        }
        if index as usize == self.temporaries.len() {
            let offset = self.reserve(16, 16).offset;
            self.temporaries.push(offset);
        }
        self.busy |= 1 << index;
        Cell {
            offset: self.temporaries[index as usize],
            ty,
        }
    }

    /// Notes the last use of a cell, which need not be a temporary.
    pub fn release(&mut self, cell: Cell) {
        if let Some(index) = self
            .temporaries
            .iter()
            .position(|&offset| offset == cell.offset)
        {
            self.dying |= 1 << index;
        }
    }

    /// Frees the cells that were released.
    pub fn retire(&mut self) {
        self.busy &= !std::mem::take(&mut self.dying);
    }

    pub fn start_block(&mut self) {
        (self.busy, self.dying) = (0, 0);
    }

    pub fn finish(self, function: &Function, body: &mut Body) {
        const RETURN_ADDRESS_AND_BP: u64 = 16;
        let size = self.used.next_multiple_of(frame::ALIGN.into());
        let whole = size + u64::from(frame::linkage_size(&function.signature));
        body.stack_cost = match size < LARGEST_FRAME {
            true => (self.variable_bytes + RETURN_ADDRESS_AND_BP)
                .max(whole.div_ceil(frame::SIZE_PER_COST)),
            false => size.max(LARGEST_FRAME),
        };
        body.frame_size = size.min(LARGEST_FRAME) as u32;
        body.temporaries = self.temporaries;
    }

    /// Gives every local its place. A slot that only takes a copy of a parameter shares that parameter's place.
    pub fn place_locals(&mut self, function: &Function, survey: &Survey) -> IdVec<LocalId, Local> {
        let local = |Extent { offset, size }| Local {
            offset,
            size,
            tag_offset: None,
            name: Name::EMPTY,
            loc: Loc::NONE,
            source_type: None,
            is_parameter: false,
            is_const: false,
        };
        let mut locals = IdVec::new();
        locals.push_all(function.slots.as_slice().iter().map(|slot| Local {
            name: slot.name,
            loc: slot.loc,
            source_type: slot.source_type,
            ..local(Extent {
                offset: 0,
                size: slot.size,
            })
        }));
        let signature = &function.signature;
        if signature.has_aggregate_result() {
            locals.push(local(Extent {
                offset: frame::RESULT,
                size: frame::size_of(&signature.result),
            }));
        }
        let values =
            &function.params_of(function.entry())[usize::from(signature.has_aggregate_result())..];
        for ((place, passing), &value) in frame::parameters(signature)
            .zip(&signature.params)
            .zip(values)
        {
            let home = home_of(value, place.size, function, survey)
                .filter(|&home| !locals[home].is_parameter);
            if let Some(home) = home {
                locals[home] = Local {
                    offset: place.offset,
                    is_parameter: true,
                    ..locals[home]
                };
            }
            if let Passing::Aggregate(_) = passing {
                locals.push(Local {
                    is_parameter: home.is_none(),
                    loc: function.loc,
                    ..local(place)
                });
            }
        }
        self.used = frame::parameters(signature)
            .last()
            .map_or(0, |last| last.offset.unsigned_abs().into());

        // Small locals go first, near BP, where machine code reaches them with short instructions.
        let mut order: Vec<_> = function
            .slots
            .ids()
            .map(|slot| (LocalId::new(slot.index()), function.slots[slot]))
            .collect();
        order.sort_by_key(|(_, slot)| slot.size > 16);
        for (id, slot) in order {
            if slot.name != Name::EMPTY && slot.align <= frame::ALIGN {
                self.variable_bytes += u64::from(slot.size);
            }
            if !locals[id].is_parameter {
                self.used += if survey.locals[id].escapes && slot.size > 8 {
                    GAP
                } else {
                    0
                };
                let size = if slot.align > frame::ALIGN {
                    8
                } else {
                    slot.size
                };
                locals[id].offset = self.reserve(size, slot.align).offset;
            }
        }
        for id in locals.ids().filter(|&id| survey.locals[id].escapes) {
            locals[id].tag_offset = Some(self.reserve(8, 8).offset);
        }
        locals
    }
}

/// The slot into which the entry block copies a parameter, if that is the parameter's only use.
fn home_of(param: Value, size: u32, function: &Function, survey: &Survey) -> Option<LocalId> {
    let is_only_use = |value: Value| survey.values[value].count == 1;
    let is_param = |value: Value| match function.op(value) {
        Op::Convert {
            op: Conversion::Truncate,
            operand,
        } => operand == param && is_only_use(value),
        _ => value == param,
    };
    let is_aggregate = survey.values[param].root.is_some();
    let mut insts = function
        .insts_of(function.entry())
        .iter()
        .map(|&value| function.op(value));
    let (destination, copied) = loop {
        match insts.next()? {
            Op::Store {
                address,
                offset: 0,
                value,
                ..
            } if is_param(value) && !is_aggregate => {
                break (address, function.ty(value).size());
            }
            Op::Copy {
                destination,
                source,
                size,
                ..
            } if source == param && is_aggregate => break (destination, size),
            // These are all that a prologue is made of. Later on, the slot might have had an earlier value.
            Op::Store { value, .. } if !function.op(value).is_floating() => {}
            Op::Copy { .. } | Op::Convert { .. } | Op::SlotStart(_) => {}
            _ => return None,
        }
    };
    let Op::SlotAddress(slot) = function.op(destination) else {
        return None;
    };
    let fits = function.slots[slot].size == copied && copied <= size;
    let is_aligned = function.slots[slot].align
        <= if size.is_multiple_of(frame::ALIGN) {
            frame::ALIGN
        } else {
            8
        };
    (is_only_use(param) && fits && is_aligned).then(|| LocalId::new(slot.index()))
}
