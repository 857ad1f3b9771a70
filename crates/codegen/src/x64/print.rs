//! Turns the assembly AST into AT&T text.

use std::fmt::{self, Display, Formatter};

use quad_object::syntax;
use quad_target::{Feature, System};

use super::inst::{Address, Base, Callee, Inst, Operand, Sign, Source};
use super::opcode::ShiftOp;
use super::register::{self, Size};
use super::{Printer, frame, inline_asm};
use crate::Stage;
use crate::machine::operands::Bindings;
use crate::machine::register::{Class, Reg};

impl Printer<'_> {
    pub(super) fn reg(&self, reg: Reg, size: Size) -> impl Display {
        fmt::from_fn(move |out| {
            if reg.is_virtual() {
                write!(out, "%v{}", reg.index())
            } else {
                write!(out, "%{}", register::name(reg, size))
            }
        })
    }

    fn operand(&self, operand: impl Into<Operand>, size: Size) -> impl Display {
        let operand = operand.into();
        fmt::from_fn(move |out| match operand {
            Operand::Reg(reg) => self.reg(reg, size).fmt(out),
            Operand::Immediate(value) => write!(out, "${value}"),
            Operand::Memory(address) => self.address(address).fmt(out),
        })
    }

    /// The operand that an instruction overwrites. Before allocation its old and new values have
    /// different names.
    fn tied(&self, src: Reg, dst: Reg, size: Size) -> impl Display {
        fmt::from_fn(move |out| {
            if src != dst {
                write!(out, "{} -> ", self.reg(src, size))?;
            }
            self.reg(dst, size).fmt(out)
        })
    }

    pub(super) fn address(&self, address: Address) -> impl Display {
        fmt::from_fn(move |out| {
            // Until the frame is laid out, its parts go by their names.
            let is_known = self.stage == Stage::Final || matches!(address.base, Base::Reg(_));
            let resolved = if is_known {
                frame::resolve(&self.code.frame, &address)
            } else {
                None
            };
            let displacement =
                resolved.map_or(address.displacement, |(_, displacement)| displacement);
            let plus = fmt::from_fn(|out| {
                if displacement == 0 {
                    Ok(())
                } else {
                    write!(out, "{displacement:+}")
                }
            });
            match address.base {
                _ if resolved.is_some() && displacement == 0 => {}
                _ if resolved.is_some() => write!(out, "{displacement}")?,
                Base::Reg(_) | Base::Zero => write!(out, "{displacement}")?,
                Base::Thread => write!(out, "%fs:{displacement}")?,
                Base::KernelThread => write!(out, "%gs:{displacement}")?,
                Base::Absolute(global) | Base::Far(global) => {
                    write!(out, "{}{plus}", self.global(global))?
                }
                Base::AbsoluteTable(table) => self.table(table).fmt(out)?,
                Base::FarRoutine(routine) => out.write_str(&self.code.routines[routine])?,
                Base::Slot(slot) => write!(out, "slot{}{plus}", slot.index())?,
                Base::Incoming => write!(out, "incoming{plus}")?,
                Base::AboveOutgoing => write!(out, "outgoing_end{plus}")?,
                Base::Global(global) => return write!(out, "{}{plus}(%rip)", self.global(global)),
                Base::Got(global) => return write!(out, "{}@GOTPCREL(%rip)", self.global(global)),
                Base::RoutineGot(routine) => {
                    return write!(out, "{}@GOTPCREL(%rip)", self.code.routines[routine]);
                }
                Base::ThreadGot(global) => {
                    return write!(out, "{}@gottpoff(%rip)", self.global(global));
                }
                Base::Constants => {
                    return write!(out, "{}{plus}(%rip)", self.private(syntax::CONSTANTS));
                }
                Base::Table(table) => return write!(out, "{}(%rip)", self.table(table)),
                Base::Label(label) => return write!(out, "{}{plus}(%rip)", self.label(label)),
                Base::ThreadOffset(global) => {
                    let pointer = self.reg(address.index.expect("the thread pointer"), Size::Quad);
                    return write!(out, "{}@tpoff{plus}({pointer})", self.global(global));
                }
            }
            let base = fmt::from_fn(|out| {
                resolved.map_or(Ok(()), |(base, _)| self.reg(base, Size::Quad).fmt(out))
            });
            match address.index {
                Some(index) => write!(
                    out,
                    "({base},{},{})",
                    self.reg(index, Size::Quad),
                    1 << address.shift
                ),
                None if resolved.is_some() => write!(out, "({base})"),
                None => Ok(()),
            }
        })
    }

    fn callee(&self, callee: Callee) -> impl Display {
        let stub = if self.code.system == System::Darwin {
            ""
        } else {
            "@PLT"
        };
        fmt::from_fn(move |out| match callee {
            Callee::Global(global) if self.is_internal(global) => self.global(global).fmt(out),
            Callee::Global(global) => write!(out, "{}{stub}", self.global(global)),
            Callee::Routine(routine) => write!(out, "{}{stub}", self.code.routines[routine]),
            Callee::Indirect(operand) => write!(out, "*{}", self.operand(operand, Size::Quad)),
        })
    }

    /// Before allocation, the registers that an instruction uses without naming them.
    fn implied(&self, reads: &[Reg], writes: &[Reg]) -> String {
        if self.stage == Stage::Final || (reads.is_empty() && writes.is_empty()) {
            return String::new();
        }
        let list = |regs: &[Reg]| {
            let names = regs
                .iter()
                .map(|&reg| self.reg(reg, Size::Quad).to_string());
            Vec::from_iter(names).join(", ")
        };
        if writes.is_empty() {
            format!(" ({})", list(reads))
        } else {
            format!(" ({}) -> {}", list(reads), list(writes))
        }
    }

    fn bindings(&self, bindings: Bindings) -> String {
        if self.stage == Stage::Final {
            return String::new();
        }
        let mut reads = Vec::new();
        let mut writes = Vec::new();
        for binding in self.code.bindings.get(bindings) {
            if binding.is_read() {
                reads.push(binding.reg);
            } else {
                writes.push(binding.reg);
            }
        }
        self.implied(&reads, &writes)
    }

    /// One instruction, without indentation. A few take several lines.
    pub(super) fn inst(&self, inst: &Inst) -> impl Display {
        fmt::from_fn(move |out| self.write(out, inst))
    }

    fn write(&self, out: &mut Formatter, inst: &Inst) -> fmt::Result {
        use Inst::*;
        let byte = Size::Byte;
        let quad = Size::Quad;
        let two = |out: &mut Formatter, name: &str, size: Size, src: Operand, dst: &dyn Display| {
            write!(
                out,
                "{name}{} {}, {dst}",
                size.suffix(),
                self.operand(src, size)
            )
        };
        let signed = |sign| if sign == Sign::Signed { "i" } else { "" };
        let has_avx = self.code.frame.vectors.features.has(Feature::Avx);
        if has_avx
            && matches!(
                inst,
                Sse { .. } | SseMove { .. } | SseStore { .. } | SseCompare { .. }
            )
        {
            out.write_str("v")?;
        }
        match *inst {
            Vector { .. } | VectorOf3 { .. } | Indexed { .. } => self.vector(out, inst),
            Sse {
                op,
                dst,
                left,
                right,
            } if has_avx => {
                let right = self.operand(right, op.encoding().size);
                write!(
                    out,
                    "{} {right}, {}, {}",
                    op.mnemonic(),
                    self.reg(left, quad),
                    self.reg(dst, quad)
                )
            }
            Copy { dst, src } => write!(out, "copy {}", self.tied(src, dst, quad)),
            Mov { size, dst, src } => two(out, "mov", size, src, &self.reg(dst, size)),
            MovAbs {
                dst,
                value: [low, high],
            } => {
                write!(
                    out,
                    "movabsq ${}, {}",
                    (u64::from(high) << 32 | u64::from(low)) as i64,
                    self.reg(dst, quad)
                )
            }
            Zero { dst } => {
                let name = if self.code.class(dst) == Class::Vector {
                    "xorps"
                } else {
                    "xorl"
                };
                write!(out, "{name} {0}, {0}", self.reg(dst, Size::Long))
            }
            Extend {
                sign,
                from,
                to,
                dst,
                src,
            } => {
                let kind = if sign == Sign::Signed { 's' } else { 'z' };
                write!(
                    out,
                    "mov{kind}{}{} {}, {}",
                    from.suffix(),
                    to.suffix(),
                    self.operand(src, from),
                    self.reg(dst, to)
                )
            }
            Lea { dst, src, .. } if matches!(src.base, Base::Far(_) | Base::FarRoutine(_)) => {
                write!(
                    out,
                    "movabsq ${}, {}",
                    self.address(src),
                    self.reg(dst, quad)
                )
            }
            Lea { size, dst, src } => two(out, "lea", size, src.into(), &self.reg(dst, size)),
            Store { size, dst, src } => two(out, "mov", size, src.into(), &self.address(dst)),
            Push(reg) => write!(out, "pushq {}", self.reg(reg, quad)),
            Pop(reg) => write!(out, "popq {}", self.reg(reg, quad)),

            Alu {
                op,
                size,
                dst,
                left,
                right,
            } => two(out, op.mnemonic(), size, right, &self.tied(left, dst, size)),
            AluMemory { op, size, dst, src } => {
                two(out, op.mnemonic(), size, src.into(), &self.address(dst))
            }
            Negate { op, size, dst, src } => {
                write!(
                    out,
                    "{}{} {}",
                    op.mnemonic(),
                    size.suffix(),
                    self.tied(src, dst, size)
                )
            }
            Shift {
                op,
                size,
                dst,
                src,
                count,
            } => {
                write!(
                    out,
                    "{}{} {}, {}",
                    op.mnemonic(),
                    size.suffix(),
                    self.operand(count, byte),
                    self.tied(src, dst, size)
                )
            }
            DoubleShift {
                op,
                dst,
                src,
                fill,
                count,
            } => {
                let name = if op == ShiftOp::Left {
                    "shldq"
                } else {
                    "shrdq"
                };
                write!(
                    out,
                    "{name} {}, {}, {}",
                    self.operand(count, byte),
                    self.reg(fill, quad),
                    self.tied(src, dst, quad)
                )
            }
            Multiply {
                size,
                dst,
                left,
                right,
            } => two(out, "imul", size, right, &self.tied(left, dst, size)),
            MultiplyBy {
                size,
                dst,
                src,
                factor,
            } => {
                write!(
                    out,
                    "imul{} ${factor}, {}, {}",
                    size.suffix(),
                    self.operand(src, size),
                    self.reg(dst, size)
                )
            }
            MultiplyWide {
                sign,
                size,
                low,
                high,
                left,
                right,
            } => {
                write!(
                    out,
                    "{}mul{} {}",
                    signed(sign),
                    size.suffix(),
                    self.reg(right, size)
                )?;
                self.implied(&[left], &[low, high]).fmt(out)
            }
            SpreadSign { size, high, low } => {
                write!(
                    out,
                    "{}{}",
                    if size == quad { "cqto" } else { "cltd" },
                    self.implied(&[low], &[high])
                )
            }
            Divide {
                sign,
                size,
                quotient,
                remainder,
                low,
                high,
                divisor,
            } => {
                write!(
                    out,
                    "{}div{} {}",
                    signed(sign),
                    size.suffix(),
                    self.reg(divisor, size)
                )?;
                self.implied(&[low, high], &[quotient, remainder]).fmt(out)
            }
            Scan { op, size, dst, src } => {
                two(out, op.mnemonic(), size, src.into(), &self.reg(dst, size))
            }
            SwapBytes { size, dst, src } => write!(out, "bswap {}", self.tied(src, dst, size)),

            Compare {
                op,
                size,
                left,
                right,
            } => two(out, op.mnemonic(), size, right, &self.reg(left, size)),
            CompareMemory {
                op,
                size,
                left,
                right,
            } => two(out, op.mnemonic(), size, right.into(), &self.address(left)),
            Set { condition, dst } => {
                write!(out, "set{} {}", condition.mnemonic(), self.reg(dst, byte))
            }
            MoveIf {
                condition,
                size,
                dst,
                left,
                right,
            } => {
                write!(
                    out,
                    "cmov{} {}, {}",
                    condition.mnemonic(),
                    self.operand(right, size),
                    self.tied(left, dst, size)
                )
            }

            Atomic {
                op,
                size,
                dst,
                src,
                address,
            } => {
                let name = op.mnemonic();
                let tied = self.tied(src, dst, size);
                write!(
                    out,
                    "{name}{} {tied}, {}",
                    size.suffix(),
                    self.address(address)
                )
            }
            CompareExchange {
                size,
                old,
                expected,
                replacement,
                address,
            } => {
                two(
                    out,
                    "lock cmpxchg",
                    size,
                    replacement.into(),
                    &self.address(Address::at(address, 0)),
                )?;
                self.implied(&[expected], &[old]).fmt(out)
            }

            Sse {
                op,
                dst,
                left,
                right,
            } => {
                write!(
                    out,
                    "{} {}, {}",
                    op.mnemonic(),
                    self.operand(right, op.encoding().size),
                    self.tied(left, dst, quad)
                )
            }
            SseMove {
                op,
                dst: reg,
                src: operand,
            }
            | SseCompare {
                op,
                left: reg,
                right: operand,
            } => {
                let size = op.encoding().size;
                write!(
                    out,
                    "{} {}, {}",
                    op.mnemonic(),
                    self.operand(operand, size),
                    self.reg(reg, size)
                )
            }
            SseStore { op, dst, src } => {
                write!(
                    out,
                    "{} {}, {}",
                    op.mnemonic(),
                    self.reg(src, quad),
                    self.address(dst)
                )
            }

            Bare(op) => out.write_str(op.mnemonic()),
            Memory { op, address } => write!(out, "{} {}", op.mnemonic(), self.address(address)),
            Call { callee, bindings } => write!(
                out,
                "call {}{}",
                self.callee(callee),
                self.bindings(bindings)
            ),
            TailCall { callee, bindings } => write!(
                out,
                "jmp {}{}",
                self.callee(callee),
                self.bindings(bindings)
            ),
            ThreadAddress {
                global,
                routine: None,
                dst,
            } => {
                write!(
                    out,
                    "movq {}@TLVP(%rip), %rdi\ncall *(%rdi){}",
                    self.global(global),
                    self.implied(&[], &[dst])
                )
            }
            ThreadAddress {
                global,
                routine: Some(routine),
                dst,
            } => {
                write!(
                    out,
                    "data16 leaq {}@tlsgd(%rip), %rdi\n.value 0x6666\nrex64\n",
                    self.global(global)
                )?;
                write!(
                    out,
                    "call {}{}",
                    self.callee(Callee::Routine(routine)),
                    self.implied(&[], &[dst])
                )
            }
            Asm { asm, .. } => out.write_str(inline_asm::expand(self, asm).trim()),

            Bind(bindings) => write!(out, "bind{}", self.bindings(bindings)),
            Transfer(_) => unreachable!("no stage that is shown has these"),
            SseMoveIf {
                condition,
                dst,
                left,
                right,
            } => {
                write!(
                    out,
                    "movaps.if.{} {}, {}",
                    condition.mnemonic(),
                    self.reg(right, quad),
                    self.tied(left, dst, quad)
                )
            }
            GrowStack { size, .. } => {
                write!(out, "grow.stack {}", self.operand(Source::Reg(size), quad))
            }
            Jump { target, args } => {
                write!(
                    out,
                    "jmp {}{}",
                    self.label(target),
                    self.implied(&self.code.regs[args], &[])
                )
            }
            Branch {
                condition,
                if_true,
                if_false,
            } => {
                write!(
                    out,
                    "j{} {}\njmp {}",
                    condition.mnemonic(),
                    self.label(if_true),
                    self.label(if_false)
                )
            }
            JumpIndirect {
                target,
                is_untracked,
                ..
            } => {
                write!(
                    out,
                    "{}jmp *{}",
                    if is_untracked { "notrack " } else { "" },
                    self.operand(target, quad)
                )
            }
            Return(bindings) => write!(out, "ret{}", self.bindings(bindings)),
            Unreachable => out.write_str("unreachable"),

            Label(label) => {
                write!(
                    out,
                    "{}{}:",
                    self.label(label),
                    self.implied(&self.code.regs[self.code.blocks[label].params], &[])
                )
            }
            JumpIf { condition, target } => {
                write!(out, "j{} {}", condition.mnemonic(), self.label(target))
            }
            Align { power, limit } => write!(out, ".p2align {power},,{limit}"),
            Unwind(rule) => syntax::unwind_directive(rule).fmt(out),
        }
    }
}
