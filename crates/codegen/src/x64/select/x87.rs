//! `f80` values. Each lives in a slot of its own, and the x87's stack is empty between quadruples.

use quad_ir::{BinaryOp, Op, Type, UnaryOp, Value};

use super::integer::extension;
use super::{Selector, exact_size};
use crate::machine::register::Reg;
use crate::x64::inst::{Address, Inst, Operand, Sign};
use crate::x64::opcode::{AluOp, Bare, MemoryOp};
use crate::x64::register::Size;

/// The bits of the control word that make the x87 round towards zero.
const TOWARDS_ZERO: i32 = 0x0c00;

impl Selector<'_> {
    /// The slot that stands for a virtual register of type `f80`.
    pub(super) fn x87_home(&self, reg: Reg) -> Address {
        Address::slot(
            self.code.virtuals[reg.index()]
                .slot
                .expect("an f80 has a slot"),
        )
    }

    /// Memory that holds `value`.
    pub(super) fn x87_address(&mut self, value: Value) -> Address {
        let reg = match self.op(value) {
            op if op.is_floating() => {
                return self.literal(self.function.constant(value).unwrap_or(0), 16);
            }
            _ if let Some(address) = self.memory(value, Size::Quad) => return address,
            Op::Output { of, index } => self.demand(of, index),
            _ => self.demand(value, 0),
        };
        self.x87_home(reg)
    }

    pub(super) fn x87(&mut self, op: MemoryOp, address: Address) {
        self.emit(Inst::Memory { op, address });
    }

    /// Pushes the values in order. Finding an address may take a call, so all are found first.
    pub(super) fn x87_push<const COUNT: usize>(&mut self, values: [Value; COUNT]) {
        for address in values.map(|value| self.x87_address(value)) {
            self.x87(MemoryOp::X87Load, address);
        }
    }

    pub(super) fn x87_pop(&mut self, reg: Reg) {
        self.x87(MemoryOp::X87Store, self.x87_home(reg));
    }

    pub(super) fn x87_copy(&mut self, to: Address, from: Address) {
        self.x87(MemoryOp::X87Load, from);
        self.x87(MemoryOp::X87Store, to);
    }

    fn x87_compute<const COUNT: usize>(
        &mut self,
        value: Value,
        op: Bare,
        operands: [Value; COUNT],
    ) {
        self.x87_push(operands);
        self.emit(Inst::Bare(op));
        let dst = self.result(value);
        self.x87_pop(dst);
    }

    pub(super) fn x87_binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        let op = match op {
            BinaryOp::FAdd => Bare::X87Add,
            BinaryOp::FSub => Bare::X87Subtract,
            BinaryOp::FMul => Bare::X87Multiply,
            BinaryOp::FDiv => Bare::X87Divide,
            _ => return self.unsupported(op.name(), Type::F80),
        };
        self.x87_compute(value, op, [left, right]);
    }

    pub(super) fn x87_unary(&mut self, value: Value, op: UnaryOp, operand: Value) {
        let op = match op {
            UnaryOp::FNeg => Bare::X87Negate,
            UnaryOp::FAbs => Bare::X87Abs,
            UnaryOp::FSqrt => Bare::X87Sqrt,
            _ => return self.unsupported(op.name(), Type::F80),
        };
        self.x87_compute(value, op, [operand]);
    }

    /// Sets the flags as `ucomisd right, left` would.
    pub(super) fn x87_compare(&mut self, left: Value, right: Value, is_quiet: bool) {
        self.x87_push([right, left]);
        self.emit(Inst::Bare(if is_quiet {
            Bare::X87QuietCompare
        } else {
            Bare::X87Compare
        }));
        self.emit(Inst::Bare(Bare::X87Drop));
    }

    /// Converts between an `f80` and an `f32`, an `f64` or a signed integer, by way of memory.
    pub(super) fn x87_convert(&mut self, value: Value, operand: Value) {
        let scratch = self.scratch();
        let from = self.ty(operand);
        if from != Type::F80 {
            let address = self.memory(operand, exact_size(from)).unwrap_or_else(|| {
                self.store_value(operand, scratch);
                scratch
            });
            let op = match from {
                Type::F32 => MemoryOp::X87LoadSingle,
                Type::F64 => MemoryOp::X87LoadDouble,
                Type::I32 => MemoryOp::X87LoadLong,
                _ => MemoryOp::X87LoadQuad,
            };
            self.x87(op, address);
            let dst = self.result(value);
            return self.x87_pop(dst);
        }
        self.x87_push([operand]);
        match self.ty(value) {
            Type::F32 => self.x87(MemoryOp::X87StoreSingle, scratch),
            Type::F64 => self.x87(MemoryOp::X87StoreDouble, scratch),
            to => {
                let usual = scratch.plus(8);
                let truncating = scratch.plus(10);
                self.x87(MemoryOp::X87StoreControl, usual);
                let control = self.make(|dst| {
                    extension(Sign::Unsigned, Size::Word, Size::Long, dst, usual.into())
                });
                let control = self.alu(
                    AluOp::Or,
                    Size::Long,
                    control,
                    Operand::Immediate(TOWARDS_ZERO),
                );
                self.emit(Inst::Store {
                    size: Size::Word,
                    dst: truncating,
                    src: control.into(),
                });
                self.x87(MemoryOp::X87LoadControl, truncating);
                let store = if to == Type::I32 {
                    MemoryOp::X87StoreLong
                } else {
                    MemoryOp::X87StoreQuad
                };
                self.x87(store, scratch);
                self.x87(MemoryOp::X87LoadControl, usual);
            }
        }
        self.load(value, scratch);
    }
}
