//! Instruction selection: quadruples to x86-64 instructions on virtual registers.
//!
//! One instruction can often do the work of several quadruples. Each block is walked backwards, so
//! a quadruple is met before those that make its operands. It may *fold* one in, as an addressing
//! mode or a memory operand, or else *demand* its value in a register. A quadruple that has no
//! effect, and whose value nobody has demanded, makes no code. This greedy covering from the root
//! down is known as maximal munch.
//!
//! ```text
//! %3 = offset %0, %1, 4        folded
//! %4 = load %3                 folded
//! %5 = add %2, %4              addl (%v0,%v1,4), %v2 -> %v5
//! ```
//!
//! # Invariants
//!
//! - A load is folded only if it has one use, and memory cannot change on the way there.
//! - An integer narrower than its register has unknown upper bits.
//! - Fetching an operand may spoil the flags. So all operands are fetched first, and whatever sets
//!   the flags and whatever reads them have only moves in between.

mod address;
mod asm;
mod call;
mod condition;
mod control;
mod entry;
mod float;
mod integer;
mod memory;
mod stack;

mod switch;
mod value;
mod vector;
mod wide;
mod x87;

use quad_base::{Diagnostic, Loc};
use quad_ir::{BlockId, Function, Op, SlotId, Type, Value};

use quad_target::Feature;

use super::inst::Inst;
use super::register::{Size, UPPER_VECTORS};
use super::vector::open_upper_registers;
use super::{Code, Located};
use crate::Options;
use crate::machine::code::{Block, Label};
use crate::machine::isa::Strategy;
use crate::machine::register::{Class, Reg};
use crate::machine::survey::Survey;

struct Selector<'a> {
    function: &'a Function,
    options: &'a Options,
    is_thorough: bool,
    survey: &'a mut Survey,
    code: &'a mut Code,
    /// The code for the quadruple at hand, in order.
    pending: &'a mut Vec<Located>,
    /// The block of the quadruple at hand, and the one being written, which may be a side block.
    source: BlockId,
    block: Label,
    epoch: u32,
    loc: Loc,
    entry: entry::Entry,
    /// Sixteen bytes of the frame, whose contents do not outlast one quadruple.
    scratch: Option<SlotId>,
    error: Option<Diagnostic>,
}

/// Fills `code`, which is empty. The function has been through [`expand`](super::expand), and then
/// surveyed.
pub fn select(
    function: &mut Function,
    options: &Options,
    strategy: Strategy,
    survey: &mut Survey,
    pending: &mut Vec<Located>,
    code: &mut Code,
) -> Result<(), Diagnostic> {
    let is_thorough = matches!(strategy, Strategy::Thorough(_));
    let entry = entry::prepare(
        function,
        options,
        is_thorough,
        survey.features,
        &mut code.frame,
    );
    let function = &*function;
    if is_thorough {
        survey.find_clean_params(function);
    }
    code.blocks.reset(Block::default(), function.blocks.len());
    code.named_labels.extend(
        function
            .labels
            .iter()
            .map(|&(name, block)| (name, label(block))),
    );
    let source = function.entry();
    let loc = function.loc;
    let mut selector = Selector {
        function,
        options,
        is_thorough,
        survey,
        code,
        pending,
        source,
        block: label(source),
        epoch: 0,
        loc,
        entry,
        scratch: None,
        error: None,
    };
    match strategy {
        Strategy::Quick => {
            for &block in function.layout.iter().rev() {
                selector.block(block);
            }
        }
        Strategy::Thorough(postorder) => {
            for &block in postorder {
                selector.block(block);
            }
        }
    }
    selector.code.order.reverse();
    let features = options.target.features;
    if is_thorough
        && features.has(Feature::Avx512vl)
        && open_upper_registers(&mut selector.code.insts, features)
    {
        selector.code.frame.vectors.extra_registers = UPPER_VECTORS;
    }
    selector.error.map_or(Ok(()), Err)
}

#[inline]
fn label(block: BlockId) -> Label {
    Label::new(block.index())
}

/// The size at which a value is loaded, stored and compared.
#[inline]
fn exact_size(ty: Type) -> Size {
    Size::of_bytes(ty.size())
}

/// The size at which arithmetic is done.
#[inline]
fn register_size(ty: Type) -> Size {
    if ty.size() <= 4 {
        Size::Long
    } else {
        Size::Quad
    }
}

#[inline]
fn class_of(ty: Type) -> Class {
    if ty.is_integer_or_pointer() {
        Class::General
    } else {
        Class::Vector
    }
}

impl Selector<'_> {
    fn block(&mut self, block: BlockId) {
        self.source = block;
        self.block = label(block);
        let body = self.terminator(block);
        let start = self.code.insts.len();
        self.flush();
        for &value in body.iter().rev() {
            let facts = self.survey.facts[value];
            if facts.has_effect || facts.reg.is_some() || (facts.is_shared && !self.is_thorough) {
                self.move_to(value);
                self.inst(value);
                self.flush();
            }
        }
        if block == self.function.entry() {
            self.receive_arguments();
            self.flush();
        } else {
            self.declare_params(block);
        }
        self.code.insts[start..].reverse();
        self.close(label(block), start);
    }

    #[inline]
    fn move_to(&mut self, value: Value) {
        self.loc = self.function.insts[value].loc;
        self.epoch = self.survey.facts[value].epoch;
    }

    /// Adds the pending instructions to the block, which grows backwards.
    #[inline]
    fn flush(&mut self) {
        while let Some(located) = self.pending.pop() {
            self.code.insts.push(located);
        }
    }

    fn close(&mut self, block: Label, start: usize) {
        self.code.blocks[block].set_range(start..self.code.insts.len());
        self.code.order.push(block);
    }

    /// Makes a block that the IR does not have, from what `write` emits. Only a terminator's code
    /// may do this.
    fn side_block(&mut self, write: impl FnOnce(&mut Self)) -> Label {
        let block = self.code.new_label();
        let outer = std::mem::replace(&mut self.block, block);
        let mark = self.pending.len();
        write(self);
        self.block = outer;
        let start = self.code.insts.len();
        self.code.insts.extend(self.pending.drain(mark..));
        self.close(block, start);
        block
    }

    #[inline]
    fn emit(&mut self, inst: Inst) {
        self.pending.push(Located {
            inst,
            loc: self.loc,
        });
    }

    /// Emits an instruction that writes a new general register.
    #[inline]
    fn make(&mut self, inst: impl FnOnce(Reg) -> Inst) -> Reg {
        let dst = self.temporary();
        self.emit(inst(dst));
        dst
    }

    #[inline]
    fn make_vector(&mut self, inst: impl FnOnce(Reg) -> Inst) -> Reg {
        let dst = self.code.new_reg(Class::Vector);
        self.emit(inst(dst));
        dst
    }

    #[inline]
    fn temporary(&mut self) -> Reg {
        self.code.new_reg(Class::General)
    }

    #[inline]
    fn op(&self, value: Value) -> Op {
        self.function.op(value)
    }

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Selection goes on, but its code is thrown away.
    #[cold]
    fn fail(&mut self, message: String) {
        self.error = Some(Diagnostic::error(self.loc, message));
    }

    #[cold]
    fn unsupported(&mut self, operation: &str, ty: Type) {
        self.fail(format!(
            "the operation '{operation}' on '{}' is not supported",
            ty.name()
        ));
    }

    fn inst(&mut self, value: Value) {
        let ty = self.ty(value);
        match self.op(value) {
            Op::Load {
                address, offset, ..
            } => {
                let address = self.address(address, offset);
                self.load(value, address);
            }
            Op::Store {
                address,
                offset,
                value,
                access,
            } => self.store(value, address, offset, access),
            Op::Offset { base, index, scale } => self.offset(value, base, index, scale),
            Op::Binary {
                op, left, right, ..
            } => match ty {
                Type::I128 => self.wide_binary(value, op, left, right),
                Type::F80 => self.x87_binary(value, op, left, right),
                _ if ty.is_float() => self.float_binary(value, op, left, right),
                _ => self.binary(value, op, left, right),
            },
            Op::Unary { op, operand } => match ty {
                Type::I128 => self.wide_unary(value, op, operand),
                Type::F80 => self.x87_unary(value, op, operand),
                _ if ty.is_float() => self.float_unary(value, op, operand),
                _ => self.unary(value, op, operand),
            },
            Op::Convert { op, operand } => match (self.ty(operand), ty) {
                (from, to) if class_of(from) == Class::Vector || class_of(to) == Class::Vector => {
                    self.float_convert(value, op, operand);
                }
                (_, Type::I128) => self.wide_extend(value, op, operand),
                _ => self.convert(value, op, operand),
            },
            Op::Vector { .. } | Op::Machine { .. } => self.vector(value),
            Op::Compare { .. } | Op::Overflows { .. } => self.truth_value(value),
            Op::Select {
                condition,
                if_true,
                if_false,
            } => self.choose(value, condition, if_true, if_false),
            Op::Distance { left, right } => self.binary(value, quad_ir::BinaryOp::Sub, left, right),
            Op::Bound { address, .. } | Op::Unbound(address) => self.copy(value, address),

            Op::Copy {
                destination,
                source,
                size,
                ..
            } => {
                let destination = self.address(destination, 0);
                let source = self.address(source, 0);
                self.copy_memory(destination, source, size);
            }
            Op::Fill {
                destination,
                byte,
                size,
            } => self.fill(destination, byte, size),
            Op::AtomicExchange { .. } | Op::AtomicAdd { .. } | Op::CompareExchange { .. } => {
                self.atomic(value)
            }
            Op::Fence(ordering) => self.fence(ordering),
            Op::Prefetch { address, locality } => self.prefetch(address, locality),

            Op::Call { .. } => self.call(value),
            Op::Asm { asm, operands } => self.asm(value, asm, operands),
            Op::VaStart(list) => self.va_start(list),
            Op::Alloca { size, align } => self.alloca(value, size, align),
            Op::StackSave => self.save_stack(value),
            Op::StackRestore(saved) => self.restore_stack(saved),
            Op::FrameAddress(levels) => self.frame_address(value, levels),
            Op::ReturnAddress(levels) => self.return_address(value, levels),
            Op::SaveContext(buffer) => self.save_context(value, buffer),
            Op::RestoreContext(buffer) => self.restore_context(buffer),
            Op::Trap => self.emit(Inst::Bare(super::opcode::Bare::Trap)),
            Op::Output { .. } | Op::SlotStart(_) | Op::SlotEnd(_) => {}
            op => unreachable!("{op:?} is in the body of a block"),
        }
    }
}
