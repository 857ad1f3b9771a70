//! Turns the assembly AST into bytes.
//!
//! An instruction is a row of fields, most of them optional. The ModRM byte names two operands: a
//! register, and a register or memory. Their numbers have four bits, of which the highest go in the
//! REX prefix. Memory with an index needs a SIB byte too.
//!
//! ```text
//!                              prefix  REX  opcode  ModRM  SIB  displacement  immediate
//! addl %ecx, %eax                           01      c8
//! movq 8(%rbx,%r9,4), %rax             4a   8b      44     8b   08
//! addw $1, (%rdi)              66           83      07                        01
//! ```

use quad_object::{RelocationKind, RelocationTarget};

use quad_target::Feature;

use super::inst::{Address, Base, Callee, Inst, Operand, Sign, Source};
use super::jump::JumpForm;
use super::opcode::{CompareOp, ShiftOp, SseOp};
use super::register::{RAX, RDI, Size};
use super::{Encoder, frame, linking};
use crate::machine::code::{Label, RoutineId};
use crate::machine::register::{Class, Reg};
use crate::module::symbol_id;

const OPERAND_SIZE_PREFIX: u8 = 0x66;
pub const LOCK_PREFIX: u8 = 0xf0;
const GS_PREFIX: u8 = 0x65;
const FS_PREFIX: u8 = 0x64;
const NO_TRACK_PREFIX: u8 = 0x3e;
pub const REX: u8 = 0x40;
const REX_WIDE: u8 = 0x48;
/// In place of a REX prefix: a VEX or EVEX prefix has said all that it would.
pub const REX_IN_PREFIX: u8 = 0xff;

/// What comes before the ModRM byte, and how much comes after the memory operand.
#[derive(Debug, Clone, Copy)]
pub struct Form {
    /// Zero for none.
    pub prefix: u8,
    /// Zero, unless the instruction needs a REX prefix whatever the numbers of its registers.
    pub rex: u8,
    /// Up to three bytes, the first of them highest.
    pub opcode: u32,
    pub immediate_size: u8,
}

impl Form {
    /// A form whose opcode is the same at every size.
    #[inline]
    pub fn new(size: Size, opcode: u32) -> Form {
        let prefix = if size == Size::Word {
            OPERAND_SIZE_PREFIX
        } else {
            0
        };
        Form {
            prefix,
            rex: if size == Size::Quad { REX_WIDE } else { 0 },
            opcode,
            immediate_size: 0,
        }
    }

    /// A form whose opcode is one less when its operands are bytes.
    #[inline]
    fn sized(size: Size, opcode: u32) -> Form {
        Form::new(size, opcode - u32::from(size == Size::Byte))
    }

    /// Without a REX prefix, the byte registers 4 to 7 would be `%ah` to `%bh`.
    #[inline]
    fn naming(mut self, size: Size, operand: impl Into<Operand>) -> Form {
        if size == Size::Byte && matches!(operand.into(), Operand::Reg(reg) if reg.position() >= 4)
        {
            self.rex |= REX;
        }
        self
    }

    #[inline]
    fn sse(op: SseOp) -> Form {
        let encoding = op.encoding();
        Form {
            prefix: encoding.prefix,
            ..Form::new(encoding.size, 0x0f00 | u32::from(encoding.opcode))
        }
    }
}

fn global_target(global: quad_ir::GlobalId) -> RelocationTarget {
    RelocationTarget::Symbol(symbol_id(global))
}

fn routine_target(routine: RoutineId) -> RelocationTarget {
    RelocationTarget::Routine(routine.index() as u32)
}

/// The bytes of an immediate for an operand of this size.
#[inline]
fn immediate_size(size: Size) -> u8 {
    size.bytes().min(4) as u8
}

impl Encoder<'_> {
    #[inline]
    pub(super) fn inst(&mut self, inst: &Inst) {
        use Inst::*;
        match *inst {
            Mov {
                size,
                dst,
                src: Operand::Immediate(value),
            } if size != Size::Quad => {
                self.in_opcode(Form::new(Size::Long, 0xb8), dst.position());
                self.buffer.long(value);
            }
            Mov {
                size,
                dst,
                src: Operand::Immediate(value),
            } => self.store_immediate(size, &dst.into(), value),
            Mov {
                size,
                dst,
                src: Operand::Reg(src),
            } => self.modrm(Form::new(size, 0x89), src.position(), &dst.into()),
            Mov { size, dst, ref src } => self.modrm(Form::new(size, 0x8b), dst.position(), src),
            MovAbs { dst, value } => {
                self.in_opcode(Form::new(Size::Quad, 0xb8), dst.position());
                for half in value {
                    self.buffer.long(half as i32);
                }
            }
            Zero { dst } => {
                let form = if dst.class() == Class::Vector {
                    Form::sse(SseOp::Xorps)
                } else {
                    Form::new(Size::Long, 0x31)
                };
                self.modrm(form, dst.position(), &dst.into());
            }
            Extend {
                sign,
                from,
                to,
                dst,
                ref src,
            } => {
                let opcode = match (sign, from) {
                    (_, Size::Long | Size::Quad) => 0x63,
                    (Sign::Signed, _) => 0x0fbe + from as u32,
                    (Sign::Unsigned, _) => 0x0fb6 + from as u32,
                };
                self.modrm(
                    Form::new(to, opcode).naming(from, *src),
                    dst.position(),
                    src,
                );
            }
            Lea {
                dst,
                src:
                    Address {
                        base: base @ (Base::Far(_) | Base::FarRoutine(_)),
                        displacement,
                        ..
                    },
                ..
            } => self.far_address(dst, base, displacement),
            Lea { size, dst, ref src } => self.memory(Form::new(size, 0x8d), dst.position(), src),
            Store {
                size,
                ref dst,
                src: Source::Reg(src),
            } => {
                self.memory(
                    Form::sized(size, 0x89).naming(size, src),
                    src.position(),
                    dst,
                );
            }
            Store {
                size,
                dst,
                src: Source::Immediate(value),
            } => self.store_immediate(size, &dst.into(), value),
            Push(reg) => self.in_opcode(Form::new(Size::Long, 0x50), reg.position()),
            Pop(reg) => self.in_opcode(Form::new(Size::Long, 0x58), reg.position()),

            Alu {
                op,
                size,
                dst,
                right,
                ..
            } => self.alu(op.encoding(), size, dst.into(), right),
            AluMemory { op, size, dst, src } => {
                self.alu(op.encoding(), size, dst.into(), src.into())
            }
            Negate { op, size, dst, .. } => {
                self.modrm(Form::new(size, 0xf7), op.encoding(), &dst.into())
            }
            Shift {
                op,
                size,
                dst,
                count,
                ..
            } => {
                let form = |opcode| Form::sized(size, opcode).naming(size, dst);
                match count {
                    Source::Reg(_) => self.modrm(form(0xd3), op.encoding(), &dst.into()),
                    Source::Immediate(1) => self.modrm(form(0xd1), op.encoding(), &dst.into()),
                    Source::Immediate(count) => {
                        self.with_immediate(form(0xc1), op.encoding(), &dst.into(), 1, count)
                    }
                }
            }
            DoubleShift {
                op,
                dst,
                fill,
                count,
                ..
            } => {
                let form = |plus: u32| {
                    Form::new(
                        Size::Quad,
                        plus + if op == ShiftOp::Left { 0x0fa4 } else { 0x0fac },
                    )
                };
                match count {
                    Source::Reg(_) => self.modrm(form(1), fill.position(), &dst.into()),
                    Source::Immediate(count) => {
                        self.with_immediate(form(0), fill.position(), &dst.into(), 1, count)
                    }
                }
            }
            Multiply {
                size,
                dst,
                ref right,
                ..
            } => self.modrm(Form::new(size, 0x0faf), dst.position(), right),
            MultiplyBy {
                size,
                dst,
                ref src,
                factor,
            } => {
                let (opcode, bytes) = if i8::try_from(factor).is_ok() {
                    (0x6b, 1)
                } else {
                    (0x69, 4)
                };
                self.with_immediate(Form::new(size, opcode), dst.position(), src, bytes, factor);
            }
            MultiplyWide {
                sign, size, right, ..
            } => {
                self.modrm(
                    Form::new(size, 0xf7),
                    4 + u8::from(sign == Sign::Signed),
                    &right.into(),
                );
            }
            SpreadSign { size, .. } => self.opcode(Form::new(size, 0x99), 0),
            Divide {
                sign,
                size,
                divisor,
                ..
            } => {
                self.modrm(
                    Form::new(size, 0xf7),
                    6 + u8::from(sign == Sign::Signed),
                    &divisor.into(),
                );
            }
            Scan { op, size, dst, src } => {
                let (prefix, opcode) = op.encoding();
                self.modrm(
                    Form {
                        prefix,
                        ..Form::new(size, opcode)
                    },
                    dst.position(),
                    &src.into(),
                );
            }
            SwapBytes { size, dst, .. } => self.in_opcode(Form::new(size, 0x0fc8), dst.position()),

            Compare {
                op,
                size,
                left,
                right,
            } => self.compare(op, size, left.into(), right),
            CompareMemory {
                op,
                size,
                left,
                right,
            } => self.compare(op, size, left.into(), right.into()),
            Set { condition, dst } => {
                let form = Form::new(Size::Byte, 0x0f90 | u32::from(condition.encoding()));
                self.modrm(form.naming(Size::Byte, dst), 0, &dst.into());
            }
            MoveIf {
                condition,
                size,
                dst,
                ref right,
                ..
            } => {
                self.modrm(
                    Form::new(size, 0x0f40 | u32::from(condition.encoding())),
                    dst.position(),
                    right,
                );
            }

            Atomic {
                op,
                size,
                dst,
                ref address,
                ..
            } => {
                let (prefix, opcode) = op.encoding();
                if prefix != 0 {
                    self.buffer.byte(prefix);
                }
                self.memory(
                    Form::sized(size, opcode).naming(size, dst),
                    dst.position(),
                    address,
                );
            }
            CompareExchange {
                size,
                replacement,
                address,
                ..
            } => {
                self.buffer.byte(LOCK_PREFIX);
                let form = Form::sized(size, 0x0fb1).naming(size, replacement);
                self.memory(form, replacement.position(), &Address::at(address, 0));
            }

            SseMove {
                op: op @ (SseOp::MovdFromVector | SseOp::MovqFromVector),
                dst,
                src: Operand::Reg(src),
            } => {
                self.sse(op, Form::sse(op), src, None, dst.into());
            }
            Sse { op, dst, right, .. } => self.sse(op, Form::sse(op), dst, Some(dst), right),
            SseMove {
                op,
                dst: reg,
                src: operand,
            }
            | SseCompare {
                op,
                left: reg,
                right: operand,
            } => self.sse(op, Form::sse(op), reg, None, operand),
            SseStore { op, dst, src } => {
                let mut form = Form::sse(op);
                form.opcode += 1;
                self.sse(op, form, src, None, dst.into());
            }
            Vector { .. } | VectorOf3 { .. } | Indexed { .. } => self.vector(inst),

            Bare(op) => self.buffer.bytes.extend_from_slice(op.encoding()),
            Memory { op, ref address } => self.memory(
                Form::new(Size::Long, op.encoding().0),
                op.encoding().1,
                address,
            ),
            Call { callee, .. } => self.call(callee),
            TailCall { callee, .. } => self.tail_call(callee),
            ThreadAddress {
                global,
                routine: None,
                ..
            } => {
                self.buffer.bytes.extend([REX_WIDE, 0x8b, 0x3d]);
                self.relocation(&linking::THREAD_DESCRIPTOR, global_target(global), -4);
                self.call(Callee::Indirect(Address::at(RDI, 0).into()));
            }
            ThreadAddress {
                global,
                routine: Some(routine),
                ..
            } => {
                self.buffer
                    .bytes
                    .extend([OPERAND_SIZE_PREFIX, REX_WIDE, 0x8d, 0x3d]);
                self.relocation(&linking::THREAD_DESCRIPTOR, global_target(global), -4);
                self.buffer
                    .bytes
                    .extend([OPERAND_SIZE_PREFIX, OPERAND_SIZE_PREFIX, REX_WIDE]);
                self.call(Callee::Routine(routine));
            }

            Jump { target, .. } => self.buffer.jump(JumpForm::short(None), target),
            JumpIf { condition, target } => {
                self.buffer.jump(JumpForm::short(Some(condition)), target)
            }
            JumpIndirect {
                ref target,
                is_untracked,
                ..
            } => {
                if is_untracked {
                    self.buffer.byte(NO_TRACK_PREFIX);
                }
                self.modrm(Form::new(Size::Long, 0xff), 4, target);
            }
            Inst::Label(label) => self.buffer.bind(label),
            Align { power, limit } => self.buffer.align(power, limit),
            Unwind(rule) => self.buffer.unwind(rule),
            Copy { .. }
            | Asm { .. }
            | Bind(_)
            | Transfer(_)
            | SseMoveIf { .. }
            | GrowStack { .. }
            | Branch { .. }
            | Return(_)
            | Unreachable => unreachable!("{inst:?} is left"),
        }
    }

    /// `left` is the source that VEX names apart from the result.
    #[inline]
    fn sse(&mut self, op: SseOp, form: Form, reg: Reg, left: Option<Reg>, operand: Operand) {
        if self.code.frame.vectors.features.has(Feature::Avx) {
            return self.sse_as_vex(op, form, reg, left, operand);
        }
        self.modrm(form, reg.position(), &operand);
    }

    pub(super) fn call(&mut self, callee: Callee) {
        self.transfer(callee, 0xe8, 2);
    }

    pub(super) fn tail_call(&mut self, callee: Callee) {
        self.transfer(callee, 0xe9, 4);
    }

    /// A call or a jump to a function, with the opcode of its direct form and the extension of its
    /// indirect one.
    fn transfer(&mut self, callee: Callee, opcode: u8, extension: u8) {
        let target = match callee {
            Callee::Global(global) => global_target(global),
            Callee::Routine(routine) => routine_target(routine),
            Callee::Indirect(operand) => {
                return self.modrm(Form::new(Size::Long, 0xff), extension, &operand);
            }
        };
        self.buffer.byte(opcode);
        self.relocation(&linking::CALL, target, -4);
    }

    /// Appends four bytes for the linker to fill in.
    #[inline]
    fn relocation(&mut self, kind: &'static RelocationKind, target: RelocationTarget, addend: i32) {
        self.buffer.relocate(kind, target, addend);
        self.buffer.long(0);
    }

    /// Appends four bytes that hold the distance from their start to `label`, plus `addend`.
    pub(super) fn distance_to(&mut self, label: Label, addend: i32) {
        self.buffer.use_label(&linking::DISPLACEMENT, label, addend);
        self.buffer.long(0);
    }

    fn store_immediate(&mut self, size: Size, dst: &Operand, value: i32) {
        self.with_immediate(Form::sized(size, 0xc7), 0, dst, immediate_size(size), value);
    }

    /// One of the eight instructions from `add` to `cmp`.
    fn alu(&mut self, operation: u8, size: Size, left: Operand, right: Operand) {
        let row = u32::from(operation) << 3;
        let form = |opcode| {
            Form::sized(size, opcode)
                .naming(size, left)
                .naming(size, right)
        };
        match (left, right) {
            (_, Operand::Reg(reg)) => self.modrm(form(row | 1), reg.position(), &left),
            (_, Operand::Immediate(value)) if size != Size::Byte && i8::try_from(value).is_ok() => {
                self.with_immediate(form(0x83), operation, &left, 1, value);
            }
            (Operand::Reg(RAX), Operand::Immediate(value)) => {
                self.on_accumulator(size, row | 5, value)
            }
            (_, Operand::Immediate(value)) => {
                self.with_immediate(form(0x81), operation, &left, immediate_size(size), value);
            }
            (Operand::Reg(reg), _) => self.modrm(form(row | 3), reg.position(), &right),
            _ => unreachable!("two memory operands"),
        }
    }

    fn compare(&mut self, op: CompareOp, size: Size, left: Operand, right: Operand) {
        let form = |opcode| {
            Form::sized(size, opcode)
                .naming(size, left)
                .naming(size, right)
        };
        match (op, left, right) {
            (CompareOp::Cmp, ..) => self.alu(7, size, left, right),
            (CompareOp::Test, Operand::Reg(RAX), Operand::Immediate(mask)) => {
                self.on_accumulator(size, 0xa9, mask)
            }
            (CompareOp::Test, _, Operand::Immediate(mask)) => {
                self.with_immediate(form(0xf7), 0, &left, immediate_size(size), mask);
            }
            (CompareOp::BitTest, _, Operand::Immediate(bit)) => {
                self.with_immediate(form(0x0fba), 4, &left, 1, bit)
            }
            (_, operand, Operand::Reg(reg)) | (CompareOp::Test, Operand::Reg(reg), operand) => {
                self.modrm(form(op.encoding()), reg.position(), &operand);
            }
            _ => unreachable!("no such form of {op:?}"),
        }
    }

    /// The short form that some instructions have for `%rax` and an immediate.
    fn on_accumulator(&mut self, size: Size, opcode: u32, value: i32) {
        self.opcode(Form::sized(size, opcode), 0);
        self.immediate(immediate_size(size), value);
    }

    #[inline]
    fn with_immediate(
        &mut self,
        form: Form,
        reg: u8,
        operand: &Operand,
        immediate_size: u8,
        value: i32,
    ) {
        self.modrm(
            Form {
                immediate_size,
                ..form
            },
            reg,
            operand,
        );
        self.immediate(immediate_size, value);
    }

    #[inline]
    fn immediate(&mut self, size: u8, value: i32) {
        match size {
            1 => self.buffer.byte(value as u8),
            2 => self.buffer.bytes.extend((value as u16).to_le_bytes()),
            _ => self.buffer.long(value),
        }
    }

    /// Writes prefixes and opcode. `extensions` holds the fourth bits of the register numbers, as
    /// REX wants them.
    #[inline(always)]
    pub(super) fn opcode(&mut self, form: Form, extensions: u8) {
        if form.prefix != 0 {
            self.buffer.byte(form.prefix);
        }
        if form.rex | extensions != 0 && form.rex != REX_IN_PREFIX {
            self.buffer.byte(REX | form.rex | extensions);
        }
        if form.opcode > 0xff {
            if form.opcode > 0xffff {
                self.buffer.byte((form.opcode >> 16) as u8);
            }
            self.buffer.byte((form.opcode >> 8) as u8);
        }
        self.buffer.byte(form.opcode as u8);
    }

    /// Writes an instruction that has its register in the opcode's low bits.
    pub(super) fn in_opcode(&mut self, form: Form, reg: u8) {
        self.opcode(
            Form {
                opcode: form.opcode | u32::from(reg & 7),
                ..form
            },
            reg >> 3,
        );
    }

    /// Writes an instruction up to its immediate. `reg` is a register's encoding, or more bits of
    /// the opcode.
    #[inline]
    pub(super) fn modrm(&mut self, form: Form, reg: u8, operand: &Operand) {
        match operand {
            Operand::Reg(other) => self.direct(form, reg, other.position()),
            Operand::Memory(address) => self.memory(form, reg, address),
            Operand::Immediate(_) => unreachable!("an immediate in place of a register or memory"),
        }
    }

    pub(super) fn direct(&mut self, form: Form, reg: u8, other: u8) {
        self.opcode(form, reg >> 3 << 2 | other >> 3);
        self.buffer.byte(fields(3, reg, other));
    }

    pub(super) fn memory(&mut self, form: Form, reg: u8, address: &Address) {
        let Some((base, displacement)) = frame::resolve(&self.code.frame, address) else {
            return self.memory_without_base(form, reg, address);
        };
        let base = base.position();
        let index = address.index.map_or(NO_INDEX, Reg::position);
        self.opcode(form, reg >> 3 << 2 | index >> 3 << 1 | base >> 3);
        let mode = match displacement {
            0 if base & 7 != NO_BASE => 0,
            -128..128 => 1,
            _ => 2,
        };
        self.base_and_index(mode, reg, base, index, address.shift);
        match mode {
            0 => {}
            1 => self.buffer.byte(displacement as u8),
            _ => self.buffer.long(displacement),
        }
    }

    #[inline(always)]
    fn base_and_index(&mut self, mode: u8, reg: u8, base: u8, index: u8, shift: u8) {
        if index != NO_INDEX || base & 7 == HAS_SIB {
            self.buffer
                .bytes
                .extend([fields(mode, reg, HAS_SIB), fields(shift, index, base)]);
        } else {
            self.buffer.byte(fields(mode, reg, base));
        }
    }

    fn far_address(&mut self, dst: Reg, base: Base, displacement: i32) {
        let target = match base {
            Base::Far(global) => global_target(global),
            Base::FarRoutine(routine) => routine_target(routine),
            _ => unreachable!("{base:?} is near"),
        };
        self.in_opcode(Form::new(Size::Quad, 0xb8), dst.position());
        self.relocation(&linking::ADDRESS, target, displacement);
        self.buffer.long(0);
    }

    fn memory_without_base(&mut self, form: Form, reg: u8, address: &Address) {
        let index = address.index.map_or(NO_INDEX, Reg::position);
        match address.base {
            Base::Zero
            | Base::Thread
            | Base::KernelThread
            | Base::Absolute(_)
            | Base::AbsoluteTable(_) => {
                match address.base {
                    Base::Thread => self.buffer.byte(FS_PREFIX),
                    Base::KernelThread => self.buffer.byte(GS_PREFIX),
                    _ => {}
                }
                self.opcode(form, reg >> 3 << 2 | index >> 3 << 1);
                self.buffer.bytes.extend([
                    fields(0, reg, HAS_SIB),
                    fields(address.shift, index, NO_BASE),
                ]);
                let (target, addend) = match address.base {
                    Base::Absolute(global) => (global_target(global), address.displacement),
                    Base::AbsoluteTable(table) => (
                        RelocationTarget::Constants,
                        self.table_offsets[table] as i32,
                    ),
                    _ => return self.buffer.long(address.displacement),
                };
                self.relocation(&linking::SIGNED_ADDRESS, target, addend);
            }
            Base::ThreadOffset(global) => {
                self.opcode(form, reg >> 3 << 2 | index >> 3);
                self.base_and_index(2, reg, index, NO_INDEX, 0);
                self.relocation(
                    &linking::THREAD_OFFSET,
                    global_target(global),
                    address.displacement,
                );
            }
            base => {
                self.opcode(form, reg >> 3 << 2);
                self.buffer.byte(fields(0, reg, NO_BASE));
                // The processor counts from the end of the instruction.
                let addend = address
                    .displacement
                    .wrapping_sub(4 + i32::from(form.immediate_size));
                let (kind, target, offset) = match base {
                    Base::Label(label) => return self.distance_to(label, addend),
                    Base::Global(global) => (&linking::RELATIVE, global_target(global), 0),
                    Base::Got(global) => (&linking::GOT, global_target(global), 0),
                    Base::RoutineGot(routine) => (&linking::GOT, routine_target(routine), 0),
                    Base::ThreadGot(global) => (&linking::THREAD_GOT, global_target(global), 0),
                    Base::Table(table) => (
                        &linking::RELATIVE,
                        RelocationTarget::Constants,
                        self.table_offsets[table],
                    ),
                    _ => (&linking::RELATIVE, RelocationTarget::Constants, 0),
                };
                self.relocation(kind, target, addend.wrapping_add_unsigned(offset));
            }
        }
    }
}

// The register numbers that mean something else in a memory operand.
const HAS_SIB: u8 = 4;
const NO_INDEX: u8 = 4;
const NO_BASE: u8 = 5;

/// A ModRM or SIB byte.
#[inline]
fn fields(high: u8, middle: u8, low: u8) -> u8 {
    high << 6 | (middle & 7) << 3 | low & 7
}

#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests;
