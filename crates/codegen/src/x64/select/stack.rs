//! Operations on the stack itself.

use quad_ir::{Type, Value};

use super::Selector;
use crate::machine::frame::STACK_ALIGN;
use crate::machine::operands::Binding;
use crate::machine::register::{Reg, RegSet};

use crate::x64::inst::{Address, Base, Inst, Operand};
use crate::x64::opcode::{AluOp, Bare};
use crate::x64::register::{ALLOCATABLE, RAX, RBP, RCX, RDX, RSP, Size};

const QUAD: Size = Size::Quad;

// The words of a saved context, as gcc lays them out.
const SAVED_FRAME: i32 = 0;
const SAVED_LABEL: i32 = 8;
const SAVED_STACK: i32 = 16;

impl Selector<'_> {
    fn move_quad(&mut self, dst: Reg, src: impl Into<Operand>) {
        self.emit(Inst::Mov {
            size: QUAD,
            dst,
            src: src.into(),
        });
    }

    fn load_quad(&mut self, base: Reg, offset: i32) -> Reg {
        self.make(|dst| Inst::Mov {
            size: QUAD,
            dst,
            src: Address::at(base, offset).into(),
        })
    }

    /// The arguments of calls stay at the top of the stack, so the memory goes above them.
    pub(super) fn alloca(&mut self, value: Value, size: Value, align: u32) {
        let step = self.code.frame.outgoing_align as i32;
        let rules = self.code.frame.entry;
        let known = if rules.is_misaligned && !rules.realigns {
            super::entry::WORD
        } else {
            STACK_ALIGN
        };
        let size = Address::at(
            self.reg(size),
            align.saturating_sub(known) as i32 + step - 1,
        );
        let size = self.address_in_reg(size);
        let size = self.alu(AluOp::And, QUAD, size, Operand::Immediate(-step));
        if self.options.probes_stack {
            self.make(|spent| Inst::GrowStack { spent, size });
        } else {
            self.emit(Inst::Alu {
                op: AluOp::Sub,
                size: QUAD,
                dst: RSP,
                left: RSP,
                right: size.into(),
            });
        }
        let start = Address::new(Base::AboveOutgoing, 0);
        let start = if align > known {
            self.rounded_up(start, known, align)
        } else {
            self.address_in_reg(start)
        };
        self.define(value, start);
    }

    pub(super) fn save_stack(&mut self, value: Value) {
        let dst = self.result(value);
        self.move_quad(dst, RSP);
    }

    pub(super) fn restore_stack(&mut self, saved: Value) {
        let saved = self.reg(saved);
        self.move_quad(RSP, saved);
    }

    fn frame_pointer(&mut self, levels: u32) -> Reg {
        (0..levels).fold(RBP, |inner, _| self.load_quad(inner, 0))
    }

    pub(super) fn frame_address(&mut self, value: Value, levels: u32) {
        let dst = self.result(value);
        let pointer = self.frame_pointer(levels);
        self.move_quad(dst, pointer);
    }

    pub(super) fn return_address(&mut self, value: Value, levels: u32) {
        let address = if levels == 0 {
            Address::new(Base::Incoming, -8)
        } else {
            Address::at(self.frame_pointer(levels), 8)
        };
        self.load(value, address);
    }

    /// Coming back restores no register but the stack and frame pointers, so this counts as
    /// spoiling all the others.
    pub(super) fn save_context(&mut self, value: Value, buffer: Value) {
        let buffer = self.address(buffer, 0);
        let back = self.code.new_label();
        let done = self.code.new_label();
        let label = self.address_in_reg(Address::new(Base::Label(back), 0));
        for (reg, offset) in [(RBP, SAVED_FRAME), (label, SAVED_LABEL), (RSP, SAVED_STACK)] {
            self.store_reg(Type::Ptr, reg, buffer.plus(offset));
        }
        self.emit(Inst::Zero { dst: RAX });
        self.emit(Inst::jump(done));
        self.emit(Inst::Label(back));
        if self.options.marks_branch_targets {
            self.emit(Inst::Bare(Bare::BranchTarget));
        }
        self.emit(Inst::constant(Size::Long, RAX, 1));
        self.emit(Inst::Label(done));
        let dst = self.result(value);
        let binding = self.code.write_in(dst, RAX);
        self.emit_bind(&[binding], ALLOCATABLE);
    }

    pub(super) fn restore_context(&mut self, buffer: Value) {
        let buffer = self.reg(buffer);
        let list = [(SAVED_LABEL, RAX), (SAVED_FRAME, RCX), (SAVED_STACK, RDX)]
            .map(|(offset, physical)| Binding::read_in(self.load_quad(buffer, offset), physical));
        self.emit_bind(&list, RegSet::from_iter([RAX, RCX, RDX]));
        self.move_quad(RBP, RCX);
        self.move_quad(RSP, RDX);
        self.emit(Inst::JumpIndirect {
            target: RAX.into(),
            targets: Default::default(),
            is_untracked: false,
        });
    }
}
