//! Pairs the instructions of a block before and after allocation, and reduces them to steps.

use smallvec::{SmallVec, smallvec};

use super::Claim;
use crate::machine::allocate::{Location, Move};
use crate::machine::code::{Code, Label};
use crate::machine::isa::{Basic, Instruction, Kind};
use crate::machine::operands::{BindingPool, Substitution, Visitor};
use crate::machine::register::{Reg, RegSet};

/// All that matters to the checker of what code does.
#[derive(Clone)]
pub enum Step {
    /// The next allocated instruction starts.
    Next,
    Use(Claim),
    Define(Claim),
    Clobber(RegSet),
    Move {
        to: Location,
        from: Location,
    },
    /// The first virtual register of each pair becomes a name for the second, all at once.
    Copy(SmallVec<[(Reg, Reg); 1]>),
}

/// One instruction's demands, in the order in which a [`Visitor`] meets them.
#[derive(Default)]
struct Operands {
    list: SmallVec<[Operand; 8]>,
    clobbers: RegSet,
}

#[derive(Clone, Copy)]
struct Operand {
    reg: Reg,
    is_written: bool,
    /// The physical register that it must be in.
    required: Option<Reg>,
}

impl Operands {
    fn of(mut inst: impl Instruction, pool: &mut BindingPool) -> Operands {
        let mut operands = Operands::default();
        inst.visit(pool, &mut operands);
        operands
    }

    fn add(&mut self, reg: Reg, is_written: bool, required: Option<Reg>) {
        self.list.push(Operand {
            reg,
            is_written,
            required,
        });
    }
}

impl Visitor for Operands {
    fn write(&mut self, reg: &mut Reg) {
        self.add(*reg, true, None);
    }

    fn write_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.add(*reg, true, Some(physical));
    }

    fn overwrite(&mut self, dst: &mut Reg, src: &mut Reg) {
        self.add(*dst, true, None);
        self.add(*src, false, Some(*dst));
    }

    fn clobber(&mut self, regs: RegSet) {
        self.clobbers |= regs;
    }

    fn read_in(&mut self, reg: &mut Reg, physical: Reg) {
        self.add(*reg, false, Some(physical));
    }

    fn read(&mut self, reg: &mut Reg) {
        self.add(*reg, false, None);
    }
}

pub struct Comparison<'a, I: Instruction> {
    before: Code<I>,
    after: &'a Code<I>,
    /// Copies of the bindings of `after`, since a visitor needs them mutable. The second is
    /// rubbish.
    pool: BindingPool,
    scratch: BindingPool,
}

impl<'a, I: Instruction> Comparison<'a, I> {
    pub fn new(before: Code<I>, after: &'a Code<I>) -> Self {
        Comparison {
            before,
            after,
            pool: after.bindings.clone(),
            scratch: after.bindings.clone(),
        }
    }

    pub fn steps(&mut self, block: Label) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        let mut rest = self
            .after
            .insts_of(block)
            .iter()
            .map(|located| located.inst);
        for position in self.before.blocks[block].range() {
            let original = self.before.insts[position].inst;
            // A copy renames values and a move relocates them, so their order makes no difference.
            if let Kind::Copy { dst, src } = original.kind() {
                steps.push(Step::Copy(smallvec![(dst, src)]));
                continue;
            }
            let allocated = loop {
                let inst = rest.next().ok_or_else(|| format!("{original:?} is lost"))?;
                steps.push(Step::Next);
                match inst.kind() {
                    Kind::Move(Move { to, from, .. }) => steps.push(Step::Move { to, from }),
                    _ => break inst,
                }
            };
            self.add_instruction(original, allocated, &mut steps)?;
        }
        if let Some(extra) = rest.next() {
            return Err(format!("{extra:?} follows the terminator"));
        }
        self.check_preserved(block, &steps)?;
        Ok(steps)
    }

    fn add_instruction(
        &mut self,
        original: I,
        allocated: I,
        steps: &mut Vec<Step>,
    ) -> Result<(), String> {
        if let Kind::Jump { target, args } = original.kind()
            && allocated == Basic::Jump(target).into()
        {
            let code = &self.before;
            let params = code.regs[code.blocks[target].params].iter().copied();
            steps.push(Step::Copy(
                params.zip(code.regs[args].iter().copied()).collect(),
            ));
            return Ok(());
        }
        let form = if self.differ_only_in_registers(original, allocated) {
            original
        } else if let Some((form, claim)) = self.folded_reload(original, allocated) {
            steps.push(Step::Use(claim));
            form
        } else {
            return Err(format!("{original:?} has become {allocated:?}"));
        };

        let wanted = Operands::of(form, &mut self.before.bindings);
        let actual = Operands::of(allocated, &mut self.pool);
        let mut writes = SmallVec::<[Step; 2]>::new();
        for (old, new) in wanted.list.iter().zip(&actual.list) {
            let vectors = &self.after.frame.vectors;
            let is_out_of_reach = vectors.extra_registers.contains(new.reg)
                && new.required.is_none()
                && allocated.lacks_extra_registers(vectors);
            if !self.is_allowed(old.reg, new) || is_out_of_reach {
                return Err(format!(
                    "{allocated:?} cannot have {:?} in {:?}",
                    old.reg, new.reg
                ));
            }
            let claim = Claim {
                value: old.reg,
                location: Location::Reg(new.reg),
            };
            match (old.reg.is_virtual(), old.is_written) {
                (true, false) => steps.push(Step::Use(claim)),
                (true, true) => writes.push(Step::Define(claim)),
                (false, true) => writes.push(Step::Clobber(RegSet::of(new.reg))),
                (false, false) => {}
            }
        }
        if !wanted.clobbers.is_empty() {
            steps.push(Step::Clobber(wanted.clobbers));
        }
        steps.extend(writes);
        Ok(())
    }

    fn is_allowed(&self, original: Reg, operand: &Operand) -> bool {
        let reg = operand.reg;
        if reg.is_virtual() || operand.required.is_some_and(|required| required != reg) {
            return false;
        }
        if !original.is_virtual() {
            return reg == original;
        }
        // An asm statement may name a register that is never handed out.
        reg.class() == self.before.class(original)
            && (operand.required.is_some() || self.after.frame.allocatable::<I>().contains(reg))
    }

    fn differ_only_in_registers(&mut self, mut one: I, mut other: I) -> bool {
        let mut blank = Substitution(|_, _| I::REGISTERS.spare);
        one.visit(&mut self.scratch, &mut blank);
        other.visit(&mut self.scratch, &mut blank);
        one == other
    }

    /// If `allocated` reads an operand straight from a slot: that form of `original`, and what the
    /// slot must hold.
    fn folded_reload(&mut self, original: I, allocated: I) -> Option<(I, Claim)> {
        let slot = allocated.slot()?;
        for operand in Operands::of(original, &mut self.before.bindings).list {
            if let Some(form) = original.with_slot_operand(operand.reg, slot)
                && self.differ_only_in_registers(form, allocated)
            {
                return Some((
                    form,
                    Claim {
                        value: operand.reg,
                        location: Location::Slot(slot),
                    },
                ));
            }
        }
        None
    }

    /// The caller has values too, in the callee-saved registers.
    fn check_preserved(&self, block: Label, steps: &[Step]) -> Result<(), String> {
        let frame = &self.after.frame;
        let mut precious = frame.allocatable::<I>() & I::REGISTERS.callee_saved;
        if self.after.has_frame(block) {
            precious = precious - frame.saved;
        }
        for step in steps {
            let written = match *step {
                Step::Clobber(regs) => regs,
                Step::Define(Claim {
                    location: Location::Reg(reg),
                    ..
                })
                | Step::Move {
                    to: Location::Reg(reg),
                    ..
                } => RegSet::of(reg),
                _ => continue,
            };
            if let Some(reg) = (written & precious).first() {
                return Err(format!("{reg:?} is written but not saved"));
            }
        }
        Ok(())
    }
}
