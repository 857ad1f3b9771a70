//! Gets values into the forms that instructions take: a cell, a cell and a constant, or an address.

use quad_ir::{Comparison, Op, SlotId, Type, Typed, Value};

use super::{Translator, survey};
use crate::bytecode::{Cell, Inst, Operand, Operation, ZERO, cells_of};
use crate::image::Target;
use crate::memory::Word;
use crate::memory::word::{OBJECT, SEALED};

impl Translator<'_> {
    /// Chooses the cell for a value that is about to be made, unless it has one.
    pub(super) fn new_home(&mut self, value: Value) -> Cell {
        if self.homes[value] == ZERO {
            let usage = self.survey.values[value];
            let width = cells_of(self.function.ty(value)).max(1);
            self.homes[value] = if usage.is_lasting {
                self.cells.lasting(width)
            } else {
                self.cells.until(usage.last_use, width)
            };
        }
        self.homes[value]
    }

    /// Whether the last instruction made this value, and it has only one user.
    pub(super) fn is_fresh(&self, value: Value) -> bool {
        self.last_result == Some(value) && self.survey.values[value].count == 1
    }

    pub(super) fn target(&self, value: Value) -> Option<(Target, i32)> {
        let Op::GlobalAddress { global, offset } = self.function.op(value) else {
            return None;
        };
        Some((self.image.units[self.unit].targets[global.id]?, offset))
    }

    pub(super) fn cell(&mut self, value: Value) -> Cell {
        match self.function.op(value) {
            Op::Const(0) => ZERO,
            Op::SlotAddress(slot) => self.slots[slot],
            Op::Convert { operand, .. } if self.survey.values[value].is_folded => {
                self.cell(operand)
            }
            op if op.is_floating() => {
                let cell = self.cells.scratch(cells_of(self.function.ty(value)).max(1));
                self.materialize(cell, value);
                cell
            }
            _ => self.new_home(value),
        }
    }

    pub(super) fn operand(&mut self, value: Value) -> Operand {
        match self.function.integer(value).map(i32::try_from) {
            Some(Ok(constant)) => Operand {
                cell: ZERO,
                constant,
            },
            _ => Operand {
                cell: self.cell(value),
                constant: 0,
            },
        }
    }

    pub(super) fn pair(&mut self, left: Value, right: Value) -> Inst {
        let left = self.cell(left);
        let Operand { cell, constant } = self.operand(right);
        Inst {
            left,
            right: cell,
            constant,
            ..Inst::default()
        }
    }

    /// A cell that is zero unless the value is true.
    pub(super) fn condition(&mut self, value: Value) -> Cell {
        let left = self.cell(value);
        let ty = self.function.ty(value);
        if ty.size() <= 8 {
            return left;
        }
        let right = self.cells.scratch(2);
        self.constant(right, 0);
        self.constant(right + 1, 0);
        self.emit(
            Operation::Compare(Comparison::NotEqual),
            ty,
            Inst {
                to: right,
                left,
                right,
                ..Inst::default()
            },
        );
        right
    }

    /// The cell of a value that is stored or passed on. A pointer into a `const` local is sealed on its way out.
    pub(super) fn escaping(&mut self, value: Value) -> Cell {
        let left = self.cell(value);
        if !self.points_to_constant(value) {
            return left;
        }
        let to = self.cells.scratch(1);
        self.emit(
            Operation::Seal,
            Type::Ptr,
            Inst {
                to,
                left,
                ..Inst::default()
            },
        );
        to
    }

    pub(super) fn root(&self, mut value: Value) -> Option<SlotId> {
        loop {
            value = match self.function.op(value) {
                Op::SlotAddress(slot) => return Some(slot),
                Op::Offset { base, .. } | Op::Bound { address: base, .. } => base,
                _ => return None,
            }
        }
    }

    pub(super) fn points_to_constant(&self, value: Value) -> bool {
        let types = &self.image.units[self.unit].module.source_types;
        let ty = self
            .root(value)
            .and_then(|slot| Typed::new(types, self.function.slots[slot].source_type));
        ty.is_some_and(Typed::is_const)
    }

    fn constant(&mut self, to: Cell, bits: u64) {
        self.emit(
            Operation::Constant,
            Type::I64,
            Inst {
                to,
                constant: bits as i32,
                extra: (bits >> 32) as u32,
                ..Inst::default()
            },
        );
    }

    fn materialize(&mut self, to: Cell, value: Value) {
        let ty = self.function.ty(value);
        match self.function.op(value) {
            Op::Const(integer) => self.constant(to, integer as u64),
            Op::WideConst(wide) => {
                let bits = self.function.wides[wide];
                self.constant(to, bits as u64);
                self.constant(to + 1, (bits >> 64) as u64);
            }
            _ if let Some((target, offset)) = self.target(value) => {
                let Word { bits, shadow } = self.image.address_of(target).plus(offset as u64);
                if shadow == 0 {
                    return self.constant(to, bits);
                }
                let address = Inst {
                    to,
                    constant: (shadow & OBJECT) as i32,
                    extra: bits as u32,
                    ..Inst::default()
                };
                self.emit(
                    Operation::Address {
                        is_sealed: shadow & SEALED != 0,
                    },
                    ty,
                    address,
                );
            }
            _ => self.emit(
                Operation::Undefine,
                ty,
                Inst {
                    to,
                    ..Inst::default()
                },
            ),
        }
    }

    pub(super) fn copy_cells(&mut self, to: Cell, left: Cell, ty: Type) {
        for half in 0..cells_of(ty) {
            self.emit(
                Operation::Move,
                Type::I64,
                Inst {
                    to: to + half,
                    left: left + half,
                    ..Inst::default()
                },
            );
        }
    }

    /// Puts a value in a given cell.
    pub(super) fn assign(&mut self, to: Cell, value: Value) {
        let op = self.function.op(value);
        if op.is_floating() && !matches!(op, Op::SlotAddress(_)) {
            return self.materialize(to, value);
        }
        if self.is_fresh(value)
            && !self.points_to_constant(value)
            && let Some(last) = self.image.code.last_mut()
        {
            last.to = to;
            self.last_result = None;
            return;
        }
        let from = self.escaping(value);
        self.copy_cells(to, from, self.function.ty(value));
    }

    pub(super) fn load_variable(&mut self, value: Value, slot: SlotId) {
        if self.survey.values[value].is_stable {
            self.homes[value] = self.slots[slot];
            return;
        }
        let to = self.new_home(value);
        self.copy_cells(to, self.slots[slot], self.function.ty(value));
    }

    /// The operands for the address `offset` bytes after a pointer.
    pub(super) fn address(&mut self, pointer: Value, offset: i32) -> Inst {
        if self.survey.values[pointer].is_folded
            && matches!(self.function.op(pointer), Op::Offset { .. })
        {
            return self.expand(pointer, offset);
        }
        Inst {
            left: self.cell(pointer),
            constant: offset,
            ..Inst::default()
        }
    }

    /// The same, for a pointer that is an [`Op::Offset`] and is in no cell.
    pub(super) fn expand(&mut self, pointer: Value, offset: i32) -> Inst {
        let Op::Offset { base, index, scale } = self.function.op(pointer) else {
            unreachable!("only an offset is expanded");
        };
        let step = survey::constant_step(self.function, pointer);
        if let Some(sum) = step.and_then(|step| step.checked_add(offset)) {
            return quad_base::limits::with_stack(|| self.address(base, sum));
        }
        let right = self.cell(index);
        let mut address = self.address(base, offset);
        if address.right != ZERO {
            let to = self.cells.scratch(1);
            self.emit(Operation::Locate, Type::Ptr, Inst { to, ..address });
            address = Inst {
                left: to,
                ..Inst::default()
            };
        }
        Inst {
            right,
            extra: scale as u32,
            ..address
        }
    }
}
