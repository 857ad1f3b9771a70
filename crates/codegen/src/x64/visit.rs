//! Which registers each instruction reads and writes, and where they must be.

use quad_base::IdVec;

use super::inline_asm::Statement;
use super::inst::{Address, AsmId, Base, Binding, BindingId, Callee, Inst, Operand, Role, Source};
use super::register::{RAX, RCX, RDX, Reg, RegSet};

/// Sees an instruction's registers backwards in time: what it writes, what it spoils, and what it reads. Among the
/// reads, those that need one particular register come first. A shift's count comes before everything.
pub trait Visitor {
    fn write(&mut self, reg: &mut Reg);
    fn write_in(&mut self, reg: &mut Reg, physical: Reg);
    /// `dst` takes the register of `src`.
    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg);
    fn clobber(&mut self, regs: RegSet);
    fn read_in(&mut self, reg: &mut Reg, physical: Reg);
    fn read(&mut self, reg: &mut Reg);

    #[inline(always)]
    fn address(&mut self, address: &mut Address) {
        if let Base::Reg(base) = &mut address.base {
            self.read(base);
        }
        if let Some(index) = &mut address.index {
            self.read(index);
        }
    }

    #[inline(always)]
    fn operand(&mut self, operand: &mut Operand) {
        match operand {
            Operand::Reg(reg) => self.read(reg),
            Operand::Immediate(_) => {}
            Operand::Memory(address) => self.address(address),
        }
    }
}

/// The lists that instructions refer to.
pub struct Lists<'a> {
    pub bindings: &'a mut IdVec<BindingId, Binding>,
    pub asms: &'a IdVec<AsmId, Statement>,
}

#[inline(always)]
pub fn visit(inst: &mut Inst, lists: &mut Lists, visitor: &mut impl Visitor) {
    use Inst::*;
    match inst {
        Mov { dst, src, .. }
        | Extend { dst, src, .. }
        | MultiplyBy { dst, src, .. }
        | SseMove { dst, src, .. } => {
            visitor.write(dst);
            visitor.operand(src);
        }
        MovAbs { dst, .. } | Zero { dst } | Set { dst, .. } | Pop(dst) => visitor.write(dst),
        Lea { dst, src, .. } => {
            visitor.write(dst);
            visitor.address(src);
        }
        Scan { dst, src, .. } => {
            visitor.write(dst);
            visitor.read(src);
        }
        Store {
            dst: address,
            src: source,
            ..
        }
        | AluMemory {
            dst: address,
            src: source,
            ..
        }
        | CompareMemory {
            left: address,
            right: source,
            ..
        } => {
            if let Source::Reg(reg) = source {
                visitor.read(reg);
            }
            visitor.address(address);
        }
        SseStore { dst, src, .. } => {
            visitor.read(src);
            visitor.address(dst);
        }
        Copy { dst, src }
        | Negate { dst, src, .. }
        | SwapBytes { dst, src, .. }
        | GrowStack {
            spent: dst,
            size: src,
        } => {
            visitor.overwrite(dst, src);
        }
        Alu {
            dst, left, right, ..
        }
        | Multiply {
            dst, left, right, ..
        }
        | MoveIf {
            dst, left, right, ..
        }
        | Sse {
            dst, left, right, ..
        } => {
            visitor.overwrite(dst, left);
            visitor.operand(right);
        }
        SseMoveIf {
            dst, left, right, ..
        } => {
            visitor.overwrite(dst, left);
            visitor.read(right);
        }
        Compare { left, right, .. } | SseCompare { left, right, .. } => {
            visitor.read(left);
            visitor.operand(right);
        }
        Shift {
            dst, src, count, ..
        } => shift(dst, src, count, visitor),
        DoubleShift {
            dst,
            src,
            fill,
            count,
            ..
        } => {
            shift(dst, src, count, visitor);
            visitor.read(fill);
        }
        MultiplyWide {
            low,
            high,
            left,
            right,
            ..
        } => {
            visitor.write_in(low, RAX);
            visitor.write_in(high, RDX);
            visitor.read_in(left, RAX);
            visitor.read(right);
        }
        SpreadSign { high, low, .. } => {
            visitor.write_in(high, RDX);
            visitor.read_in(low, RAX);
        }
        Divide {
            quotient,
            remainder,
            low,
            high,
            divisor,
            ..
        } => {
            visitor.write_in(quotient, RAX);
            visitor.write_in(remainder, RDX);
            visitor.read_in(low, RAX);
            visitor.read_in(high, RDX);
            visitor.read(divisor);
        }
        Atomic {
            dst, src, address, ..
        } => {
            visitor.overwrite(dst, src);
            visitor.address(address);
        }
        CompareExchange {
            old,
            expected,
            replacement,
            address,
            ..
        } => {
            visitor.write_in(old, RAX);
            visitor.read_in(expected, RAX);
            visitor.read(replacement);
            visitor.read(address);
        }
        Memory { address, .. } => visitor.address(address),
        Call { callee, bindings } | TailCall { callee, bindings } => {
            list(
                &mut lists.bindings[*bindings],
                RegSet::CALLER_SAVED,
                visitor,
            );
            if let Callee::Indirect(operand) = callee {
                visitor.operand(operand);
            }
        }
        ThreadAddress { dst, .. } => {
            visitor.write_in(dst, RAX);
            visitor.clobber(RegSet::CALLER_SAVED);
        }
        Asm(asm) => list(
            &mut lists.bindings[lists.asms[*asm].bindings],
            lists.asms[*asm].clobbers,
            visitor,
        ),
        Bind { bindings, clobbers } => list(&mut lists.bindings[*bindings], *clobbers, visitor),
        Return(bindings) => list(&mut lists.bindings[*bindings], RegSet::EMPTY, visitor),
        JumpIndirect { target, .. } => visitor.operand(target),
        Push(reg) => visitor.read(reg),
        Bare(_)
        | Jump { .. }
        | Branch { .. }
        | Unreachable
        | Label(_)
        | JumpIf { .. }
        | Align { .. }
        | Unwind(_) => {}
    }
}

fn shift(dst: &mut Reg, src: &mut Reg, count: &mut Source, visitor: &mut impl Visitor) {
    if let Source::Reg(count) = count {
        visitor.read_in(count, RCX);
    }
    visitor.overwrite(dst, src);
}

/// `clobbers` may include the registers that the bindings write.
fn list(mut bindings: &mut [Binding], clobbers: RegSet, visitor: &mut impl Visitor) {
    loop {
        bindings = match bindings {
            [
                Binding {
                    reg,
                    role: Role::Write,
                },
                rest @ ..,
            ] => {
                visitor.write(reg);
                rest
            }
            [
                Binding {
                    reg,
                    role: Role::WriteIn(physical),
                },
                rest @ ..,
            ] => {
                visitor.write_in(reg, *physical);
                rest
            }
            [
                Binding {
                    reg,
                    role: Role::Overwrite,
                },
                src,
                rest @ ..,
            ] => {
                visitor.overwrite(reg, &mut src.reg);
                rest
            }
            reads => {
                visitor.clobber(clobbers);
                for Binding { reg, role } in reads {
                    match *role {
                        Role::ReadIn(physical) => visitor.read_in(reg, physical),
                        _ => visitor.read(reg),
                    }
                }
                return;
            }
        };
    }
}

/// Puts in place of each register what a function gives for it, which is told whether it is being written.
pub struct Substitution<F>(pub F);

impl<F: FnMut(Reg, bool) -> Reg> Visitor for Substitution<F> {
    fn write(&mut self, reg: &mut Reg) {
        *reg = self.0(*reg, true);
    }

    fn write_in(&mut self, reg: &mut Reg, _: Reg) {
        self.write(reg);
    }

    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg) {
        self.write(dst);
        self.read(src);
    }

    fn clobber(&mut self, _: RegSet) {}

    fn read_in(&mut self, reg: &mut Reg, _: Reg) {
        self.read(reg);
    }

    fn read(&mut self, reg: &mut Reg) {
        *reg = self.0(*reg, false);
    }
}
