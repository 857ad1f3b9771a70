//! Where values live, and how they become operands and addresses.

use quad_ir::{Op, SlotId, Type, Value, eval};
use smallvec::SmallVec;

use super::{Translator, alignment};
use crate::bytecode::{
    Address, Alignment, Base, Cell, Extent, Inst, LocalId, Operand, Step, frame,
};

impl Translator<'_> {
    /// Uses a value.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        let operand = self.peek(value);
        self.release(value);
        operand
    }

    pub(super) fn operands<const N: usize>(&mut self, values: [Value; N]) -> [Operand; N] {
        values.map(|value| self.operand(value))
    }

    /// Finds a value, without counting that as one of its uses.
    pub(super) fn peek(&mut self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        match self.function.op(value) {
            Op::Const(integer) => Operand::Constant(ty, integer),
            Op::WideConst(wide) => self.constant(ty, self.function.wides[wide]),
            Op::Undefined => self.compute(ty, |to| Inst::Undefine(to.into())),
            _ if self.survey.is_fixed(value) => {
                let address = self.path(value);
                self.compute(ty, |to| Inst::Locate { to, address })
            }
            Op::Convert { operand, .. } if self.survey.is_folded(self.function, value) => {
                match self.peek(operand) {
                    Operand::Cell(cell) => Operand::Cell(Cell { ty, ..cell }),
                    Operand::Constant(_, integer) => self.constant(ty, integer as u128),
                }
            }
            _ => Operand::Cell(self.home(value)),
        }
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Operand {
        match ty.size() {
            ..=8 => Operand::Constant(ty, eval::sign_extend(ty, bits) as i64),
            _ => self.compute(ty, |to| Inst::Wide {
                to,
                low: bits as u64,
                high: (bits >> 64) as u64,
            }),
        }
    }

    /// A value that lives across blocks gets its cell from whichever comes first, its definition or a use.
    pub(super) fn home(&mut self, value: Value) -> Cell {
        *self.homes[value].get_or_insert_with(|| self.cells.dedicated(self.function.ty(value)))
    }

    /// Computes something that only the instruction being translated needs.
    pub(super) fn compute(&mut self, ty: Type, inst: impl FnOnce(Cell) -> Inst) -> Operand {
        let to = self.cells.temporary(ty);
        self.emit(inst(to));
        self.cells.release(to);
        Operand::Cell(to)
    }

    /// Counts one use of a value. The last one frees its cell, or the cells of all that was folded into it.
    pub(super) fn release(&mut self, value: Value) {
        let mut pending: SmallVec<[Value; 4]> = SmallVec::from_elem(value, 1);
        while let Some(value) = pending.pop() {
            let usage = &mut self.survey.values[value];
            usage.count = usage.count.saturating_sub(1);
            if usage.count > 0 || usage.crosses_blocks || self.survey.is_fixed(value) {
                continue;
            }
            if self.survey.is_folded(self.function, value) {
                self.function
                    .for_each_operand(value, |operand| pending.push(operand));
            } else if let Some(cell) = self.homes[value] {
                self.cells.release(cell);
                self.borrowed.retain(|&(borrower, _)| borrower != value);
            }
        }
    }

    /// Chooses the cell for a value whose operands have been used. If it is about to be stored in a variable, that is
    /// the best place.
    pub(super) fn destination(&mut self, value: Value) -> Cell {
        let (ty, usage) = (self.function.ty(value), self.survey.values[value]);
        if usage.crosses_blocks {
            return self.home(value);
        }
        if let Some(&next) = self.rest.first()
            && let Op::Store {
                address,
                offset,
                value: stored,
                access,
            } = self.function.op(next)
            && stored == value
            && self.survey.is_fixed(address)
            && let address = self.path(address).plus(offset.into())
            && let Some((cell, local)) = self.variable_at(&address, ty, alignment(access, ty))
        {
            self.protect(cell.into());
            self.borrow(value, cell, local);
            return cell;
        }
        self.cells.retire();
        let cell = self.cells.temporary(ty);
        if usage.count == 0 {
            self.cells.release(cell);
        }
        self.homes[value] = Some(cell);
        cell
    }

    /// Lets a value live in a variable's cell.
    pub(super) fn borrow(&mut self, value: Value, cell: Cell, local: LocalId) {
        self.homes[value] = Some(cell);
        if self.survey.values[value].count > 0 {
            self.borrowed.push((value, local));
        }
    }

    /// Moves values out of variables that are about to change.
    fn evict(&mut self, is_at_risk: impl Fn(&Self, Cell, LocalId) -> bool) {
        let mut position = 0;
        while let Some(&(value, local)) = self.borrowed.get(position) {
            let from = self.home(value);
            if is_at_risk(self, from, local) {
                let to = self.cells.temporary(from.ty);
                self.emit(Inst::Move {
                    to,
                    from: Operand::Cell(from),
                });
                self.homes[value] = Some(to);
                self.borrowed.swap_remove(position);
            } else {
                position += 1;
            }
        }
    }

    pub(super) fn protect(&mut self, written: Extent) {
        self.evict(|_, cell, _| written.overlaps(cell.into()));
    }

    pub(super) fn protect_escaped(&mut self) {
        self.evict(|this, _, local| this.survey.locals[local].escapes);
    }

    pub(super) fn protect_from(&mut self, written: &Address) {
        match written.base {
            Base::Local(written) => self.evict(|_, _, local| local == written),
            Base::Pointer(_) => self.protect_escaped(),
            Base::Symbol(_) | Base::Frame(_) => {}
        }
    }

    /// Gets ready for `size` bytes to be written, and gives the simplest form of their address.
    pub(super) fn prepare_write(&mut self, address: Address, size: u32) -> Address {
        let address = self.simplified(address, size);
        match address.base {
            Base::Frame(offset) => self.protect(Extent { offset, size }),
            _ => self.protect_from(&address),
        }
        address
    }

    /// Uses a value as the address of an access.
    pub(super) fn address(&mut self, value: Value, offset: i32) -> Address {
        let address = self.path(value).plus(offset.into());
        self.release(value);
        address
    }

    /// The address that an `offset` or `bound` instruction computes, which uses its operands.
    pub(super) fn unfolded_address(&mut self, value: Value) -> Address {
        let (Op::Offset { base, .. } | Op::Bound { address: base, .. }) = self.function.op(value)
        else {
            unreachable!("only these make addresses")
        };
        let path = self.path(base);
        let address = self.with_step(path, value);
        let function = self.function;
        function.for_each_operand(value, |operand| self.release(operand));
        address
    }

    fn path(&mut self, mut value: Value) -> Address {
        let mut folded: SmallVec<[Value; 4]> = SmallVec::new();
        while let Op::Offset { base, .. } | Op::Bound { address: base, .. } =
            self.function.op(value)
            && self.survey.is_folded(self.function, value)
        {
            folded.push(value);
            value = base;
        }
        let start = match (self.function.op(value), self.survey.values[value].root) {
            (Op::GlobalAddress { global, offset }, _) => {
                Address::at(Base::Symbol(self.unit.symbols[global.id])).plus(offset.into())
            }
            (Op::SlotAddress(_) | Op::Param, Some(local)) => {
                Address::at(match self.pointer_to_overaligned(local) {
                    Some(pointer) => Base::Pointer(Operand::Cell(pointer)),
                    None => Base::Local(local),
                })
            }
            _ => Address::at(Base::Pointer(self.peek(value))),
        };
        folded
            .into_iter()
            .rev()
            .fold(start, |address, value| self.with_step(address, value))
    }

    fn with_step(&mut self, mut address: Address, value: Value) -> Address {
        match self.function.op(value) {
            Op::Bound { size, name, .. } => address.steps.push(Step::Member(size, name)),
            Op::Offset { index, scale, .. } => match self.peek(index) {
                Operand::Constant(_, index) => {
                    return address.plus(index.wrapping_mul(scale.into()));
                }
                Operand::Cell(index) => address.steps.push(Step::Index(index, scale)),
            },
            _ => {}
        }
        address
    }

    /// A local that needs more alignment than BP has is allocated on entry, and its cell holds its address.
    pub(super) fn pointer_to_overaligned(&self, local: LocalId) -> Option<Cell> {
        let slot = self.function.slots.get(SlotId::new(local.index()))?;
        (slot.align > frame::ALIGN).then(|| Cell {
            offset: self.body.locals[local].offset,
            ty: Type::Ptr,
        })
    }

    /// The offset from BP of `size` bytes at `address`, if it is plain that they are inside a local.
    fn frame_offset(&self, address: &Address, size: u32) -> Option<(i32, LocalId)> {
        let Base::Local(id) = address.base else {
            return None;
        };
        let local = &self.body.locals[id];
        let (mut offset, mut start, mut end) = (0_i64, 0, i64::from(local.size));
        for step in &address.steps {
            match *step {
                Step::Add(bytes) => offset = offset.checked_add(bytes)?,
                Step::Member(size, _) => {
                    (start, end) = (start.max(offset), end.min(offset.checked_add(size.into())?))
                }
                Step::Index(..) => return None,
            }
        }
        (offset >= start && offset.checked_add(size.into())? <= end)
            .then(|| (local.offset + offset as i32, id))
    }

    pub(super) fn variable_at(
        &self,
        address: &Address,
        ty: Type,
        alignment: Alignment,
    ) -> Option<(Cell, LocalId)> {
        let (offset, local) = self.frame_offset(address, ty.size())?;
        (alignment == Alignment::Any || offset % ty.size() as i32 == 0)
            .then_some((Cell { offset, ty }, local))
    }

    pub(super) fn simplified(&self, address: Address, size: u32) -> Address {
        self.frame_offset(&address, size)
            .map_or(address, |(offset, _)| Address::at(Base::Frame(offset)))
    }
}

impl Address {
    pub fn at(base: Base) -> Address {
        Address {
            base,
            steps: SmallVec::new(),
        }
    }

    fn plus(mut self, bytes: i64) -> Address {
        match self.steps.last_mut() {
            Some(Step::Add(sum)) => *sum = sum.wrapping_add(bytes),
            _ if bytes != 0 => self.steps.push(Step::Add(bytes)),
            _ => {}
        }
        self
    }
}
