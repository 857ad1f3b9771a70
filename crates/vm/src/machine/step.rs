//! Does one instruction with full care: what the inner loop has no shortcut for, or has found amiss.

use quad_fault::Check;
use quad_ir::Type;

use super::{Flow, Machine, Pause};
use crate::bytecode::{Cell, Inst, Meaning, Operation, Unsupported};
use crate::memory::word::SEALED;
use crate::memory::{Datum, Word};
use crate::system::SystemCall;
use crate::{Ending, Host, Image, Place, Report};

impl Machine {
    pub(super) fn step(&mut self, image: &Image, host: &mut dyn Host) -> Flow<Option<Pause>> {
        let Some(call) = self.registers.calls.last_mut() else {
            return self.follow_agenda(image).map(|()| None);
        };
        let pc = self.registers.pc;
        let inst = image.code[pc as usize];
        let Meaning { operation, ty, .. } = image.meanings[pc as usize];
        let Inst { to, left, .. } = inst;
        let mut next = pc + 1;
        match operation {
            Operation::Line => {
                let is_first = call.line == 0;
                let is_new = call.line != inst.constant as u32 || call.line_start == pc;
                if is_new {
                    call.line = inst.constant as u32;
                    call.line_start = pc;
                }
                self.registers.pc = next;
                return Ok(Some(Pause::Line { is_new, is_first }));
            }
            Operation::FrameAddress => {
                let bp = Word::number(call.bp.into());
                self.set_cell(to, bp);
            }
            Operation::Undefine => self.set_datum(
                to,
                ty,
                Datum {
                    bits: 0,
                    undefined: !0,
                },
            ),
            Operation::Unary(_)
            | Operation::Binary { .. }
            | Operation::Vector(..)
            | Operation::Compare(_)
            | Operation::Overflows(_)
            | Operation::Convert(..)
            | Operation::Distance => {
                let (result, datum) = self.calculate(operation, ty, &inst)?;
                self.set_datum(to, result, datum);
            }
            Operation::Select => {
                let condition = self.cell(inst.extra as Cell);
                let chosen = if condition.bits != 0 {
                    left
                } else {
                    inst.right
                };
                for half in 0..crate::bytecode::cells_of(ty) {
                    self.set_cell(to + half, self.cell(chosen + half));
                }
                self.taint(to, ty, condition);
            }
            Operation::Taint => self.taint(to, ty, self.cell(left)),

            Operation::Locate => {
                let pointer = self.address(&inst)?;
                self.set_cell(to, pointer);
            }
            Operation::Seal => {
                let pointer = self.cell(left);
                let seal = if pointer.has_identity() { SEALED } else { 0 };
                self.set_cell(
                    to,
                    Word {
                        shadow: pointer.shadow | seal,
                        ..pointer
                    },
                );
            }
            Operation::Load {
                is_unsigned,
                is_unaligned,
            } => self.load(&inst, ty, is_unsigned, is_unaligned)?,
            Operation::Store { is_unaligned } => self.store(&inst, ty, is_unaligned)?,
            Operation::Copy => self.copy(
                self.cell(left).plus(inst.constant as u64),
                self.cell(to),
                inst.extra.into(),
            )?,
            Operation::Fill(byte) => self.fill(
                self.cell(left),
                Word::number(byte.into()),
                inst.extra.into(),
            )?,
            Operation::Probe => drop(self.readable(self.cell(left), inst.extra.into())?),
            Operation::Begin(local) => self.begin(image, local, to)?,
            Operation::End(local) => self.end(local),
            Operation::Alloca => self.alloca(&inst)?,
            Operation::StackSave => self.set_cell(to, Word::number(self.registers.sp.into())),
            Operation::StackRestore => self.restore_stack(self.cell(left).bits),

            Operation::Call(function) => next = self.call(image, function, &inst, None)?,
            Operation::CallIndirect => next = self.call_indirect(image, &inst)?,
            Operation::System(SystemCall::Read) if self.must_wait(image, &inst, host) => {
                // The step has been counted, but is not taken.
                self.registers.steps -= 1;
                return Ok(Some(Pause::Waiting));
            }
            Operation::System(call) => {
                next = self.system_call(call, &image.sites[inst.extra as usize], to, host)?
            }
            Operation::Return => next = self.leave(image, left, inst.constant as u16)?,
            Operation::ReturnNothing => next = self.leave_with_nothing(image)?,
            Operation::VaStart => self.va_start(self.cell(left))?,
            Operation::VaArg => self.va_arg(&inst, ty)?,
            Operation::Trampoline => self.make_trampoline(&inst)?,
            Operation::SaveContext => self.save_context(self.cell(left), to)?,
            Operation::RestoreContext => {
                next = self.restore_context(self.cell(left), Word::number(1))?
            }
            Operation::Require => {
                if !self.datum(left, 0, ty).is_defined() {
                    let callee = &image.functions.as_slice()[inst.extra as usize].name;
                    self.undefined(
                        &format!("argument {} of '{callee}'", inst.constant),
                        &[left],
                    )?;
                }
            }
            Operation::Violation(check) => {
                let number = self.datum(inst.right, inst.constant, Type::I64);
                if self.cell(left).is_defined() && number.is_defined() {
                    self.fault(check, || {
                        crate::report::violation(check, number.bits as i64)
                    })?;
                }
            }

            Operation::Branch {
                op,
                is_negated,
                is_choice,
            } => {
                let (_, truth) = self.calculate(Operation::Compare(op), ty, &inst)?;
                if !truth.is_defined() && !is_choice {
                    self.undefined("this condition", &[left, inst.right])?;
                }
                if (truth.bits != 0) != is_negated {
                    next = inst.extra;
                }
            }
            Operation::Switch => {
                self.undefined("this 'switch'", &[left])?;
                next = image.switches[inst.extra as usize].target(self.cell(left).bits as i64);
            }
            Operation::IndirectJump => next = self.indirect_jump(image, left)?,
            Operation::Unreachable => {
                return Err(self.fatal(
                    Check::Unreachable,
                    crate::report::violation(Check::Unreachable, 0),
                ));
            }
            Operation::Trap => return Err(self.signalled(4)),
            Operation::Refuse(what) => {
                let what = match what {
                    Unsupported::Asm => "assembly",
                    Unsupported::OuterFrame => {
                        "code that asks for a return address or a caller's frame"
                    }
                };
                return Err(Box::new(Ending::Refused(
                    self.located(Report::unsupported(Place::NONE, what)),
                )));
            }
            Operation::Constant
            | Operation::Address { .. }
            | Operation::Move
            | Operation::Bound
            | Operation::Unbound
            | Operation::Jump => {
                unreachable!("the shortcut of {operation:?} never fails")
            }
        }
        self.registers.pc = next;
        Ok(None)
    }

    fn must_wait(&self, image: &Image, read: &Inst, host: &dyn Host) -> bool {
        let file = image.sites[read.extra as usize].arguments.first();
        file.is_some_and(|&file| {
            host.must_wait(self.registers.requests, self.operand(file).bits as i32)
        })
    }

    fn taint(&mut self, cell: Cell, ty: Type, condition: Word) {
        if !condition.is_defined() {
            self.set_datum(
                cell,
                ty,
                Datum {
                    undefined: !0,
                    ..self.datum(cell, 0, ty)
                },
            );
        }
    }

    /// The fault of depending on an undefined value, which is in one of `cells`.
    #[cold]
    pub(crate) fn undefined(&self, subject: &str, cells: &[Cell]) -> Flow {
        self.fault(Check::Uninitialized, || {
            let source = self.narrator().source_of_undefined(cells);
            self.narrator().undefined(subject, source)
        })
    }
}
