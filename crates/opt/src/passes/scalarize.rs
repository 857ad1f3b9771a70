//! Scalar replacement of aggregates (SROA): splits each slot that is accessed only at known offsets into *cells*, one
//! scalar each, which promotion can then take.
//!
//! ```c
//! struct { int x, y; } p;  p.x = 1;  p.y = 2;  *q = p;    // becomes    int x = 1, y = 2;  q->x = x;  q->y = y;
//! ```
//!
//! A cell starts wherever an access does. An access that covers part of a cell, or several, is made with shifts and masks,
//! so unions and structs that travel in registers split too. A slot whose address escapes stays whole.

use quad_base::IdVec;
use quad_ir::edit::{self, Rewritten};
use quad_ir::{Access, BinaryOp, Builder, Conversion, Function, Op, Slot, SlotId, Type, Value};

use crate::Context;
use crate::support::alias::{self, Object, Region};
use crate::support::constant::mask;

/// A slot that is copied or filled by more than this at once stays whole.
pub(super) const LARGEST_COPY: u32 = 64;
const MOST_CELLS: usize = 64;

/// The bytes of a slot that one instruction touches. A copy or a fill has no type.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Touch {
    start: u32,
    end: u32,
    ty: Option<Type>,
}

#[derive(Clone, Copy)]
struct Cell {
    start: u32,
    ty: Type,
    /// Of the cell's own slot.
    address: Value,
}

pub fn run(function: &mut Function, _: &Context) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let mut cells: IdVec<SlotId, Vec<Cell>> = IdVec::filled(Vec::new(), function.slots.len());
    for (slot, touches) in cells.ids().zip(find_touches(function).into_vec()) {
        for (start, ty) in touches.and_then(plan).unwrap_or_default() {
            let part = Slot {
                name: function.slots[slot].name,
                loc: function.slots[slot].loc,
                ..Slot::temporary(ty.size(), ty.size())
            };
            let part = function.slots.push(part);
            cells[slot].push(Cell {
                start,
                ty,
                address: function.add(Op::SlotAddress(part), Type::Ptr, function.loc),
            });
        }
    }
    let has_cells = cells.as_slice().iter().any(|cells| !cells.is_empty());
    if has_cells {
        edit::rewrite(function, |builder, value| split(builder, value, &cells));
    }
    has_cells
}

/// Missing for a slot that must stay as it is.
fn find_touches(function: &Function) -> IdVec<SlotId, Option<Vec<Touch>>> {
    let mut touches = IdVec::filled(Some(Vec::new()), function.slots.len());
    alias::for_each_escape(function, |object| {
        if let Object::Slot(slot) = object {
            touches[slot] = None;
        }
    });
    for value in function.all_insts() {
        let ty = match function.op(value) {
            Op::Load { .. } => Some(function.ty(value)),
            Op::Store { value, .. } => Some(function.ty(value)),
            Op::Copy { .. } | Op::Fill { .. } => None,
            _ => continue,
        };
        let read = Region::read_by(function, value);
        let written = Region::written_by(function, value);
        for region in read.into_iter().chain(written) {
            let Object::Slot(slot) = region.object else {
                continue;
            };
            let size = ty.map_or(region.size, Type::size);
            let is_inside = (0..=i64::from(function.slots[slot].size) - i64::from(size))
                .contains(&region.offset);
            match &mut touches[slot] {
                Some(list)
                    if region.base.is_none() && is_inside && (1..=LARGEST_COPY).contains(&size) =>
                {
                    list.push(Touch {
                        start: region.offset as u32,
                        end: region.offset as u32 + size,
                        ty,
                    });
                }
                whole => *whole = None,
            }
        }
    }
    touches
}

/// The start and type of each cell.
fn plan(mut touches: Vec<Touch>) -> Option<Vec<(u32, Type)>> {
    touches.sort_unstable_by_key(|touch| (touch.start, touch.end, touch.ty.map(|ty| ty as u8)));
    touches.dedup();
    if touches.len() > 2 * MOST_CELLS {
        return None;
    }
    let scalars = || touches.iter().filter(|touch| touch.ty.is_some());
    let is_inside_scalar = |at: u32| scalars().any(|touch| touch.start < at && at < touch.end);
    let ends = touches
        .iter()
        .filter(|touch| touch.ty.is_none() || !is_inside_scalar(touch.end))
        .map(|touch| touch.end);
    let mut cuts = Vec::from_iter(touches.iter().map(|touch| touch.start).chain(ends));
    cuts.sort_unstable();
    cuts.dedup();

    let mut cells = Vec::new();
    // Between two cuts is one cell of the type that is used there, or else integers.
    for (mut start, end) in cuts.iter().copied().zip(cuts.iter().copied().skip(1)) {
        let mut exact = scalars().filter(|touch| (touch.start, touch.end) == (start, end));
        if let (Some(&Touch { ty: Some(ty), .. }), None) = (exact.next(), exact.next()) {
            cells.push((start, ty));
        } else if touches
            .iter()
            .any(|touch| touch.start <= start && start < touch.end)
        {
            while start < end {
                let size = 1 << (end - start).ilog2().min(start.trailing_zeros()).min(3);
                cells.push((start, Type::integer_of_size(size.into())?));
                start += size;
            }
        }
    }
    // Shifts and masks work on at most 64 bits, so a wider value must have a cell to itself.
    let is_wide = |touch: &&Touch| touch.end - touch.start > 8;
    let is_alone = |wide: &Touch| {
        // Copies count too: moving an `f80` moves only ten of its bytes, and a copy may meet narrower cells.
        let leaves_alone =
            |other: &Touch| other == wide || other.end <= wide.start || other.start >= wide.end;
        cells.contains(&(wide.start, wide.ty.unwrap_or(Type::Void)))
            && touches.iter().all(leaves_alone)
    };
    (cells.len() <= MOST_CELLS && scalars().filter(is_wide).all(is_alone)).then_some(cells)
}

/// What an address points to: if it is in a slot that is being split, that slot's cells and the offset in it.
#[derive(Clone, Copy)]
struct Pointee<'a> {
    address: Value,
    cells: &'a [Cell],
    start: u32,
}

impl<'a> Pointee<'a> {
    fn of(
        function: &Function,
        address: Value,
        offset: i32,
        cells: &'a IdVec<SlotId, Vec<Cell>>,
    ) -> Self {
        let region = Region::at(function, address, offset, 0);
        let cells = if let Object::Slot(slot) = region.object {
            &cells[slot][..]
        } else {
            &[]
        };
        Pointee {
            address,
            cells,
            start: region.offset as u32,
        }
    }

    fn is_split(self) -> bool {
        !self.cells.is_empty()
    }

    /// The cells that overlap `size` bytes at `offset`, each with how many bytes after those it starts.
    fn overlapping(self, offset: i32, size: u32) -> impl Iterator<Item = (Cell, i32)> {
        let placed = self
            .cells
            .iter()
            .map(move |&cell| (cell, cell.start as i32 - self.start as i32 - offset));
        placed.filter(move |&(cell, at)| at < size as i32 && at + cell.ty.size() as i32 > 0)
    }

    fn read(self, builder: &mut Builder, offset: i32, ty: Type) -> Value {
        if !self.is_split() {
            return builder.load(ty, self.address, offset, Access::UNALIGNED);
        }
        let mut whole = None;
        for (cell, at) in self.overlapping(offset, ty.size()) {
            let held = builder.load(cell.ty, cell.address, 0, Access::PLAIN);
            if at == 0 && cell.ty.size() == ty.size() {
                return reinterpret(builder, held, ty);
            }
            let part = shifted(builder, held, at);
            whole = Some(whole.map_or(part, |low| builder.binary(BinaryOp::Or, low, part)));
        }
        narrowed(builder, whole.expect("every access has cells"), ty)
    }

    fn write(self, builder: &mut Builder, offset: i32, value: Value) {
        if !self.is_split() {
            return builder.store(value, self.address, offset, Access::UNALIGNED);
        }
        let ty = builder.ty(value);
        for (cell, at) in self.overlapping(offset, ty.size()) {
            let new = if at == 0 && cell.ty.size() == ty.size() {
                reinterpret(builder, value, cell.ty)
            } else {
                let mut bits = shifted(builder, value, -at);
                let written = if at < 0 {
                    mask(ty) << (-8 * at)
                } else {
                    mask(ty) >> (8 * at)
                };
                let kept = !written & mask(cell.ty);
                if kept != 0 {
                    let old = builder.load(cell.ty, cell.address, 0, Access::PLAIN);
                    let old = shifted(builder, old, 0);
                    let old = builder.binary_with(BinaryOp::And, old, kept as i64);
                    bits = builder.binary(BinaryOp::Or, old, bits);
                }
                narrowed(builder, bits, cell.ty)
            };
            builder.store(new, cell.address, 0, Access::PLAIN);
        }
    }
}

fn reinterpret(builder: &mut Builder, value: Value, to: Type) -> Value {
    edit::reinterpretation(builder.ty(value), to)
        .fold(value, |value, (op, to)| builder.convert(op, value, to))
}

fn integer_like(ty: Type) -> Type {
    Type::integer_of_size(ty.size().into()).expect("every type's size is a power of two")
}

/// The bits of `value` in an `i64`, moved up by `bytes`, or down if that is negative.
fn shifted(builder: &mut Builder, value: Value, bytes: i32) -> Value {
    let integer = reinterpret(builder, value, integer_like(builder.ty(value)));
    let wide = builder.resize(integer, Type::I64, Conversion::ZeroExtend);
    let op = if bytes < 0 {
        BinaryOp::LShr
    } else {
        BinaryOp::Shl
    };
    builder.binary_with(op, wide, (8 * bytes.abs()).into())
}

/// The low bits of an `i64`, as any type.
fn narrowed(builder: &mut Builder, bits: Value, to: Type) -> Value {
    let integer = builder.resize(bits, integer_like(to), Conversion::ZeroExtend);
    reinterpret(builder, integer, to)
}

fn split(builder: &mut Builder, value: Value, cells: &IdVec<SlotId, Vec<Cell>>) -> Rewritten {
    let pointee = |address, offset| Pointee::of(&builder.function, address, offset, cells);
    let is_split =
        |address, offset| Some(pointee(address, offset)).filter(|pointee| pointee.is_split());
    match builder.function.op(value) {
        Op::Load {
            address, offset, ..
        } if let Some(from) = is_split(address, offset) => {
            return Rewritten::Replaced(from.read(builder, 0, builder.ty(value)));
        }
        Op::Store {
            address,
            offset,
            value,
            ..
        } if let Some(to) = is_split(address, offset) => to.write(builder, 0, value),
        Op::Fill {
            destination,
            byte,
            size,
        } if let Some(to) = is_split(destination, 0) => {
            for (cell, at) in to.overlapping(0, size) {
                let bits = builder.constant(cell.ty, u128::from_le_bytes([byte; 16]));
                to.write(builder, at, bits);
            }
        }
        Op::Copy {
            destination,
            source,
            size,
            ..
        } if let Some(guide) = is_split(destination, 0).or(is_split(source, 0)) => {
            let to = pointee(destination, 0);
            let from = pointee(source, 0);
            let parts: Vec<_> = guide
                .overlapping(0, size)
                .map(|(cell, at)| (at, from.read(builder, at, cell.ty)))
                .collect();
            for (at, part) in parts {
                to.write(builder, at, part);
            }
        }
        _ => return Rewritten::Kept,
    }
    Rewritten::Removed
}
