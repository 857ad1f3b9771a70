//! The registers that an instruction reads and writes, and what it demands of them.

use quad_base::{IdRange, IdVec, define_id};

use super::register::{Reg, RegSet};

/// Sees an instruction's registers backwards in time: what it writes, what it clobbers, and what
/// it reads.
///
/// A read that needs one particular register comes before any operand that might otherwise be
/// given that register. So it comes before the other reads, and before an `overwrite`.
pub trait Visitor {
    fn write(&mut self, reg: &mut Reg);
    /// The instruction can only write `physical`.
    fn write_in(&mut self, reg: &mut Reg, physical: Reg);
    /// The instruction reads `src` and writes `dst` in one register. Such operands are "tied".
    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg);
    /// The instruction leaves rubbish in these.
    fn clobber(&mut self, regs: RegSet);
    /// The instruction can only read `physical`.
    fn read_in(&mut self, reg: &mut Reg, physical: Reg);
    fn read(&mut self, reg: &mut Reg);
}

/// A register that a call, a return or an asm statement reads or writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Binding {
    pub reg: Reg,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Write,
    WriteIn(Reg),
    /// Written in the register of the next binding, which is a `Read`.
    Overwrite,
    Read,
    ReadIn(Reg),
}

impl Binding {
    #[inline]
    pub fn read_in(reg: Reg, physical: Reg) -> Binding {
        Binding {
            reg,
            role: Role::ReadIn(physical),
        }
    }

    pub fn is_read(self) -> bool {
        matches!(self.role, Role::Read | Role::ReadIn(_))
    }
}

define_id! { pub struct BindingId; }
define_id! {
    /// The operands of an instruction that may have any number, and what it clobbers.
    pub struct Bindings;
}

#[derive(Debug, Clone, Copy)]
struct List {
    bindings: IdRange<BindingId>,
    clobbers: RegSet,
}

/// Holds a function's [`Bindings`], so that instructions stay small.
#[derive(Debug, Clone, Default)]
pub struct BindingPool {
    bindings: IdVec<BindingId, Binding>,
    lists: IdVec<Bindings, List>,
}

impl BindingPool {
    pub fn clear(&mut self) {
        self.bindings.clear();
        self.lists.clear();
    }

    /// The writes come first in `bindings`. `clobbers` may include the registers that they write.
    #[inline]
    pub fn add(&mut self, bindings: &[Binding], clobbers: RegSet) -> Bindings {
        let bindings = self.bindings.push_all(bindings.iter().copied());
        self.lists.push(List { bindings, clobbers })
    }

    pub fn duplicate(&mut self, list: Bindings) -> Bindings {
        let bindings = self.get(list).to_vec();
        self.add(&bindings, self.lists[list].clobbers)
    }

    pub fn get(&self, list: Bindings) -> &[Binding] {
        &self.bindings[self.lists[list].bindings]
    }

    pub fn visit(&mut self, list: Bindings, visitor: &mut impl Visitor) {
        let List { bindings, clobbers } = self.lists[list];
        let mut rest = self.bindings[bindings].iter_mut().peekable();
        while let Some(Binding { reg, role }) = rest.next_if(|binding| !binding.is_read()) {
            match *role {
                Role::WriteIn(physical) => visitor.write_in(reg, physical),
                Role::Overwrite => {
                    let source = rest.next().expect("a read follows");
                    visitor.overwrite(reg, &mut source.reg);
                }
                _ => visitor.write(reg),
            }
        }
        visitor.clobber(clobbers);
        for Binding { reg, role } in rest {
            match *role {
                Role::ReadIn(physical) => visitor.read_in(reg, physical),
                _ => visitor.read(reg),
            }
        }
    }
}

/// Replaces each register with what a function gives for it. The function is also told whether
/// the register is being written.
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
