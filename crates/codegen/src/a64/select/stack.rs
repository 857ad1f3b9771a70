//! Operations on the stack itself.

use quad_ir::Value;

use super::Selector;
use crate::a64::inst::{Address, Base, Inst};
use crate::a64::lower::copy;
use crate::a64::register::{ALLOCATABLE, FRAME_POINTER, SP, Size, X0, X1, X2};
use crate::a64::symbol::{Symbol, Way};
use crate::a64::table::Op as A;
use crate::a64::table::field::Extend;
use crate::machine::frame::STACK_ALIGN;
use crate::machine::operands::Binding;
use crate::machine::register::{Reg, RegSet};

// The words of a saved context, as gcc lays them out.
const SAVED_FRAME: i32 = 0;
const SAVED_LABEL: i32 = 8;
const SAVED_STACK: i32 = 16;

impl Selector<'_> {
    /// The arguments of calls stay at the top of the stack, so the memory goes above them.
    pub(super) fn alloca(&mut self, value: Value, size: Value, align: u32) {
        let size = self.reg(size);
        let spare = i64::from(align.max(STACK_ALIGN)) - 1;
        let size = self.add_constant(Size::Double, size, spare);
        let size = self.get(size);
        let size = self.rounded_down(size, STACK_ALIGN);
        if self.options.probes_stack {
            self.emit(Inst::GrowStack { size });
        } else {
            let lowered = A::SubExtended.wide().on(SP, size);
            self.emit(lowered.with(Extend::UnsignedDouble.by(0)).to(SP));
        }
        let start = Address::new(Base::AboveOutgoing, 0);
        let start = match align {
            ..=STACK_ALIGN => self.address_in_reg(start),
            _ => self.rounded_up(start, align),
        };
        self.define(value, start);
    }

    pub(super) fn save_stack(&mut self, value: Value) {
        let pointer = self.address_in_reg(Address::at(SP, 0));
        self.define(value, pointer);
    }

    pub(super) fn restore_stack(&mut self, saved: Value) {
        let saved = self.reg(saved);
        self.emit(A::MovSp.wide().left(saved).to(SP));
    }

    /// The frame record of the caller this many levels up.
    fn record(&mut self, levels: u32) -> Address {
        self.code.frame.has_calls = true;
        let mut record = Address::new(Base::Record, 0);
        for _ in 0..levels {
            record = Address::at(self.load_pointer(record), 0);
        }
        record
    }

    pub(super) fn frame_address(&mut self, value: Value, levels: u32) {
        let record = self.record(levels);
        let pointer = self.address_in_reg(record);
        self.define(value, pointer);
    }

    /// Any function may have signed its return address, whatever this one's options.
    pub(super) fn return_address(&mut self, value: Value, levels: u32) {
        let record = self.record(levels);
        let src = self.load_pointer(record.plus(8));
        let dst = self.result(value);
        self.emit(Inst::Strip { dst, src });
    }

    /// Coming back restores no register but the stack and frame pointers, so this counts as
    /// spoiling all the others.
    pub(super) fn save_context(&mut self, value: Value, buffer: Value) {
        let buffer = self.plain_address(buffer, 0);
        let back = self.code.new_label();
        let done = self.code.new_label();
        let record = self.record(0);
        let frame = self.address_in_reg(record);
        let label = self.symbol(Way::Near, Symbol::Label(back), 0);
        let stack = self.address_in_reg(Address::at(SP, 0));
        for (reg, offset) in [
            (frame, SAVED_FRAME),
            (label, SAVED_LABEL),
            (stack, SAVED_STACK),
        ] {
            self.store_pointer(reg, buffer.plus(offset));
        }
        let answer = |value| Inst::Constant {
            size: Size::Word,
            dst: X0,
            value,
        };
        self.emit(answer(0));
        self.emit(Inst::jump(done));
        self.emit(Inst::Label(back));
        if self.options.marks_branch_targets {
            self.emit(A::BtiJump.bare().into());
        }
        self.emit(answer(1));
        self.emit(Inst::Label(done));
        let dst = self.result(value);
        let binding = self.code.write_in(dst, X0);
        self.emit_bind(&[binding], ALLOCATABLE);
    }

    pub(super) fn restore_context(&mut self, buffer: Value) {
        let buffer: Reg = self.reg(buffer);
        let list =
            [(SAVED_LABEL, X0), (SAVED_FRAME, X1), (SAVED_STACK, X2)].map(|(offset, physical)| {
                Binding::read_in(self.load_pointer(Address::at(buffer, offset)), physical)
            });
        self.emit_bind(&list, RegSet::from_iter([X0, X1, X2]));
        self.emit(copy(FRAME_POINTER, X1));
        self.emit(A::MovSp.wide().left(X2).to(SP));
        self.emit(Inst::JumpIndirect {
            target: X0,
            targets: Default::default(),
        });
    }
}
