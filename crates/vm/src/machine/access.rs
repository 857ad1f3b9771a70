//! Loads, stores and copies, each checked against the object that its pointer came from.

use quad_fault::Check;
use quad_fault::words::{Action, Intent, counted};
use quad_ir::Type;

use super::{Flow, Machine};
use crate::Report;
use crate::bytecode::{Inst, Operation, ZERO};
use crate::memory::word::SEALED;
use crate::memory::{DATA, Datum, STACK_BOTTOM, TEXT, Word};

/// A step is charged for this many bytes that are copied, set or compared.
pub const BYTES_A_STEP: u64 = 16;

impl Machine {
    pub(crate) fn address(&self, inst: &Inst) -> Flow<Word> {
        let index = self.cell(inst.right);
        if !index.is_defined() {
            self.undefined("this index", &[inst.right])?;
        }
        Ok(self
            .cell(inst.left)
            .plus(index.bits.wrapping_mul(inst.extra as i32 as u64))
            .plus(inst.constant as u64))
    }

    /// A pointer that came from an integer gets the identity of what it points into.
    pub(crate) fn identified(&self, pointer: Word) -> Word {
        if pointer.shadow != 0 {
            return pointer;
        }
        self.memory
            .object_at(pointer.bits)
            .map_or(pointer, |object| Word {
                bits: pointer.bits,
                ..object.pointer()
            })
    }

    #[inline]
    pub(crate) fn readable(&self, pointer: Word, size: u64) -> Flow<u32> {
        if self.memory.objects.permits(pointer, size, SEALED) {
            return Ok(pointer.bits as u32);
        }
        self.reach(pointer, size, Intent::Read)
    }

    #[inline]
    pub(crate) fn writable(&self, pointer: Word, size: u64) -> Flow<u32> {
        if self.memory.objects.permits(pointer, size, 0) {
            return Ok(pointer.bits as u32);
        }
        self.reach(pointer, size, Intent::Write)
    }

    fn reach(&self, mut pointer: Word, size: u64, intent: Intent) -> Flow<u32> {
        let action = || Action {
            intent,
            size,
            agent: self.agent(),
        };
        if size == 0 {
            return Ok(DATA);
        }
        if !pointer.is_defined() {
            let inst = self.image.code[self.registers.pc as usize];
            let subject = match self.agent() {
                Some(agent) => format!("a pointer that is given to '{agent}'"),
                None => format!("the address of this {}", action()),
            };
            self.undefined(&subject, &[inst.left, inst.to])?;
            pointer.shadow = 0;
        }
        let pointer = self.identified(pointer);
        let objects = &self.memory.objects;
        if objects.permits(
            pointer,
            size,
            if intent == Intent::Read { SEALED } else { 0 },
        ) {
            return Ok(pointer.bits as u32);
        }
        let check = match objects.live(pointer) {
            Some(_) if objects.permits(pointer, size, SEALED) => Check::WriteToConst,
            Some(object) if object.holds(pointer.bits, size) => Check::MemberBounds,
            Some(_) => Check::ObjectBounds,
            None if pointer.has_identity() && pointer.bits >= STACK_BOTTOM.into() => {
                Check::UseAfterScope
            }
            None if pointer.has_identity() => Check::UseAfterFree,
            None if pointer.bits < TEXT.into() => Check::NullDeref,
            None => Check::ObjectBounds,
        };
        // With its check off, an access goes ahead if the machine has memory there.
        if !self.is_checking(check) {
            if !self.memory.is_mapped(pointer.bits, size) {
                return Err(self.signalled(11));
            }
            return Ok(pointer.bits as u32);
        }
        let inst = self.image.code[self.registers.pc as usize];
        self.culprit.set(match check {
            Check::UseAfterFree | Check::UseAfterScope => Some((pointer, 0)),
            Check::ObjectBounds | Check::MemberBounds if self.stride().is_some() => {
                self.narrator().source_of(inst.right)
            }
            _ => self.narrator().source_of(inst.left),
        });
        Err(self.fatal(
            check,
            self.narrator()
                .bad_access(check, pointer, action(), self.stride()),
        ))
    }

    /// The size of the elements that the current instruction indexes, if it does.
    fn stride(&self) -> Option<u64> {
        let pc = self.registers.pc as usize;
        let is_access = matches!(
            self.image.meanings[pc].operation,
            Operation::Load { .. } | Operation::Store { .. }
        );
        let inst = self.image.code[pc];
        (is_access && inst.right != ZERO).then_some((inst.extra as i32).unsigned_abs().into())
    }

    fn check_alignment(&self, address: u32, ty: Type, intent: Intent) -> Flow {
        let align = ty.size();
        let past = address % align;
        if past == 0 {
            return Ok(());
        }
        self.fault(Check::Misaligned, || {
            let action = Action {
                intent,
                size: align.into(),
                agent: self.agent(),
            };
            let past = counted(past.into(), "byte");
            Report::new(format!(
                "{action} at an address that is {past} past a multiple of {align}"
            ))
            .with_help("'memcpy' works at any address")
        })
    }

    pub(super) fn load(
        &mut self,
        inst: &Inst,
        ty: Type,
        is_unsigned: bool,
        is_unaligned: bool,
    ) -> Flow {
        let pointer = self.address(inst)?;
        let size = ty.bits() / 8;
        let address = self.readable(pointer, size.into())?;
        if !is_unaligned {
            self.check_alignment(address, ty, Intent::Read)?;
        }
        let datum = self.memory.read(address, size);
        if !datum.is_defined() {
            self.registers.last_undefined = pointer;
        }
        match ty {
            Type::Ptr => self.set_cell(inst.to, self.memory.read_pointer(address)),
            _ => self.set_datum(inst.to, if is_unsigned { Type::I64 } else { ty }, datum),
        }
        Ok(())
    }

    pub(super) fn store(&mut self, inst: &Inst, ty: Type, is_unaligned: bool) -> Flow {
        let size = ty.bits() / 8;
        let address = self.writable(self.address(inst)?, size.into())?;
        if !is_unaligned {
            self.check_alignment(address, ty, Intent::Write)?;
        }
        match ty {
            Type::Ptr => self.memory.write_pointer(address, self.cell(inst.to)),
            _ => self.memory.write(address, size, self.datum(inst.to, 0, ty)),
        }
        Ok(())
    }

    pub(crate) fn copy(&mut self, to: Word, from: Word, size: u64) -> Flow {
        let from = self.readable(from, size)?;
        let to = self.writable(to, size)?;
        self.memory.copy(to, from, size as u32);
        self.charge(size / BYTES_A_STEP)
    }

    pub(crate) fn fill(&mut self, to: Word, byte: Word, size: u64) -> Flow {
        let to = self.writable(to, size)?;
        let spread = |byte: u64| (byte & 0xff) * 0x0101_0101_0101_0101;
        self.memory.fill(
            to,
            size as u32,
            Word {
                bits: spread(byte.bits),
                shadow: spread(byte.shadow),
            },
        );
        self.charge(size / BYTES_A_STEP)
    }

    pub(crate) fn write_number(&mut self, to: Word, size: u32, bits: u128) -> Flow {
        let address = self.writable(to, size.into())?;
        self.memory.write(address, size, Datum::defined(bits));
        Ok(())
    }
}
