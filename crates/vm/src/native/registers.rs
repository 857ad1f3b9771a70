//! Which temporaries are in registers, and which cells are known to be defined.

use quad_ir::Type;
use smallvec::SmallVec;

use super::assembler::{Alu, Cc, Mem, RAX, RCX, Reg, Src, Sse};
use super::compiler::Compiler;
use super::runtime::{BP, POOL, TO_SHADOW};
use crate::bytecode::{Cell, Extent, Operand, width};
use crate::memory::shadow::UNDEFINED;

/// No instruction takes more new registers than this.
const MOST_NEEDED: usize = 2;
/// Remembering more cells is not worth searching them.
const MOST_CLEAN: usize = 24;

/// Where a value's shadow is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shade {
    /// It is zero.
    Clean,
    Any(Reg),
    /// It has no pieces of tags.
    Mask(Reg),
}

impl Shade {
    pub fn source(self) -> Src {
        match self {
            Shade::Clean => Src::Imm(0),
            Shade::Any(reg) | Shade::Mask(reg) => Src::Reg(reg),
        }
    }
}

/// A value in registers. Their bytes above its size may hold anything.
#[derive(Debug, Clone, Copy)]
pub struct Held {
    pub bits: Reg,
    /// The bits are in the vector register of that number.
    pub is_vector: bool,
    pub shade: Shade,
}

impl Held {
    pub fn new(bits: Reg, shade: Shade) -> Held {
        Held {
            bits,
            is_vector: false,
            shade,
        }
    }

    pub fn clean(bits: Reg) -> Held {
        Held::new(bits, Shade::Clean)
    }

    pub fn float(bits: Reg) -> Held {
        Held {
            is_vector: true,
            ..Held::clean(bits)
        }
    }
}

#[derive(Clone, Copy)]
struct Temporary {
    cell: Cell,
    /// Its bit in the body's masks of live temporaries.
    bit: u64,
    value: Held,
    /// The frame has it too.
    is_saved: bool,
}

#[derive(Default)]
pub struct Registers {
    temporaries: SmallVec<[Temporary; 8]>,
    /// A bit for each register that the current instruction has taken.
    taken: u16,
    /// Parts of the frame whose shadow is zero.
    clean: SmallVec<[Extent; MOST_CLEAN]>,
}

impl Registers {
    fn free(&self) -> impl Iterator<Item = Reg> + use<> {
        let used = self
            .temporaries
            .iter()
            .fold(self.taken, |used, Temporary { value, .. }| {
                used | 1 << value.bits.0
                    | if let Src::Reg(reg) = value.shade.source() {
                        1 << reg.0
                    } else {
                        0
                    }
            });
        POOL.into_iter().filter(move |reg| used & 1 << reg.0 == 0)
    }

    fn find(&mut self, operand: Operand) -> Option<&mut Temporary> {
        let Operand::Cell(cell) = operand else {
            return None;
        };
        self.temporaries
            .iter_mut()
            .find(|temporary| temporary.cell.offset == cell.offset)
    }

    fn is_clean(&self, extent: Extent) -> bool {
        self.clean
            .iter()
            .any(|known| known.offset <= extent.offset && extent.end() <= known.end())
    }

    pub fn note_clean(&mut self, extent: Extent) {
        if self.clean.len() == MOST_CLEAN {
            self.clean.remove(0);
        }
        self.clean.push(extent);
    }

    /// Forgets all about bytes of the frame that have been written directly.
    pub fn overwritten(&mut self, extent: Extent) {
        self.clean.retain(|known| !known.overlaps(extent));
        self.temporaries
            .retain(|temporary| !extent.overlaps(temporary.cell.into()));
    }
}

pub fn frame(offset: i32) -> Mem {
    Mem::at(BP, offset)
}

pub fn shadow(data: Mem) -> Mem {
    data.indexed(TO_SHADOW, 0)
}

pub fn fits_register(ty: Type) -> Option<u32> {
    Some(ty.size()).filter(|&size| size <= 8)
}

impl Compiler<'_> {
    fn live(&self) -> u64 {
        self.body.live[self.index as usize]
    }

    fn temporary_bit(&self, cell: Cell) -> Option<u64> {
        self.body
            .temporaries
            .iter()
            .position(|&offset| offset == cell.offset)
            .map(|index| 1 << index)
    }

    pub fn make_room(&mut self) {
        if self.registers.free().count() < MOST_NEEDED {
            self.spill();
        }
    }

    /// Moves every temporary to the frame. The current instruction must not have changed any.
    pub fn spill(&mut self) {
        self.save_temporaries();
        self.registers.temporaries.clear();
        self.set_checkpoint(self.index);
    }

    pub fn end_instruction(&mut self) {
        self.drop_dead();
        self.registers.taken = 0;
    }

    fn drop_dead(&mut self) {
        let live = self.live();
        self.registers
            .temporaries
            .retain(|temporary| temporary.bit & live != 0);
    }

    /// Changes no flags.
    pub fn save_temporaries(&mut self) {
        for index in 0..self.registers.temporaries.len() {
            let Temporary {
                cell,
                value,
                is_saved,
                ..
            } = self.registers.temporaries[index];
            if !is_saved {
                self.write_cell(cell, value);
                self.registers.temporaries[index].is_saved = true;
            }
        }
    }

    /// Ends an instruction that has had an effect, and so must never be done again.
    pub fn commit(&mut self) {
        self.drop_dead();
        self.save_temporaries();
        self.set_checkpoint(self.index + 1);
    }

    /// Gets ready for a call that will use all registers. `result` is about to be overwritten.
    pub fn give_up_registers(&mut self, result: Option<Extent>) {
        result.into_iter().for_each(|result| {
            self.registers
                .temporaries
                .retain(|it| !result.overlaps(it.cell.into()))
        });
        self.commit();
        self.registers.temporaries.clear();
        self.registers.taken = 0;
    }

    /// Gets ready for a service of the runtime, which keeps only the general registers.
    pub fn leave_vector_registers(&mut self) {
        for Temporary { value, .. } in self
            .registers
            .temporaries
            .iter_mut()
            .filter(|it| it.value.is_vector)
        {
            self.asm.move_from_vector(value.bits, value.bits);
            value.is_vector = false;
        }
    }

    /// Forgets what is known of the variables that a pointer could reach.
    pub fn forget_escaped(&mut self) {
        let body = self.body;
        self.registers
            .clean
            .retain(|known| !body.is_escaped(*known));
    }

    pub fn fresh(&mut self) -> Reg {
        let reg = self.registers.free().next().expect("there is room");
        self.registers.taken |= 1 << reg.0;
        reg
    }

    pub fn held(&mut self, operand: Operand) -> Option<Held> {
        self.registers
            .find(operand)
            .map(|temporary| temporary.value)
    }

    /// The operand's registers, if they may be spoilt on the way to `to`.
    pub fn expendable(&mut self, operand: Operand, to: Cell) -> Option<Held> {
        let live = self.live();
        let temporary = *self.registers.find(operand)?;
        (temporary.bit & live == 0 || temporary.cell.offset == to.offset).then_some(temporary.value)
    }

    /// The operand's bits, as an integer. A large constant is put in `scratch`.
    pub fn bits(&mut self, operand: Operand, scratch: Reg) -> Src {
        match (self.registers.find(operand), operand) {
            (Some(Temporary { value, .. }), _) => {
                if std::mem::take(&mut value.is_vector) {
                    self.asm.move_from_vector(value.bits, value.bits);
                }
                value.bits.into()
            }
            (_, Operand::Cell(cell)) => frame(cell.offset).into(),
            (_, Operand::Constant(_, value)) => {
                i32::try_from(value).map(Src::Imm).unwrap_or_else(|_| {
                    self.asm.constant(scratch, value as u64);
                    scratch.into()
                })
            }
        }
    }

    /// The same, in its own register or else in `scratch`.
    pub fn bits_in_register(&mut self, operand: Operand, scratch: Reg) -> Reg {
        match self.bits(operand, scratch) {
            Src::Reg(reg) => reg,
            other => {
                self.asm.load(operand.ty().size(), scratch, other);
                scratch
            }
        }
    }

    /// The operand as a float: a vector register, which may be `scratch`, or memory. It uses `rax`.
    pub fn float(&mut self, operand: Operand, scratch: Reg) -> Src {
        match (self.held(operand), operand) {
            (
                Some(Held {
                    bits,
                    is_vector: true,
                    ..
                }),
                _,
            ) => return bits.into(),
            (None, Operand::Cell(cell)) => return frame(cell.offset).into(),
            _ => {}
        }
        let bits = self.bits_in_register(operand, RAX);
        self.asm.move_to_vector(scratch, bits);
        scratch.into()
    }

    /// A register for the result `to`: that of `operand` if nothing else needs it.
    pub fn result_register(&mut self, operand: Operand, to: Cell) -> Reg {
        self.expendable(operand, to)
            .map_or_else(|| self.fresh(), |held| held.bits)
    }

    /// The same, with the operand's bits in it.
    pub fn take(&mut self, operand: Operand, to: Cell) -> Reg {
        let reg = self.result_register(operand, to);
        let bits = self.bits(operand, reg);
        self.asm.load(operand.ty().size(), reg, bits);
        reg
    }

    pub fn shadow_of(&mut self, operand: Operand) -> Src {
        match (self.held(operand), operand) {
            (Some(held), _) => held.shade.source(),
            (_, Operand::Cell(cell)) if !self.registers.is_clean(cell.into()) => {
                shadow(frame(cell.offset)).into()
            }
            _ => Src::Imm(0),
        }
    }

    /// The operand's shadow, in a register that the result `to` may have.
    pub fn take_shade(&mut self, operand: Operand, to: Cell) -> Shade {
        match (self.expendable(operand, to), self.shadow_of(operand)) {
            (Some(held), _) => held.shade,
            (_, Src::Imm(_)) => Shade::Clean,
            (_, source) => {
                let reg = self.fresh();
                self.asm.load(operand.ty().size(), reg, source);
                Shade::Any(reg)
            }
        }
    }

    /// Declines unless the operand is all defined, and has no tag.
    pub fn require_clean(&mut self, operand: Operand) {
        let (source, Operand::Cell(cell)) = (self.shadow_of(operand), operand) else {
            return;
        };
        if source != Src::Imm(0) {
            self.asm.test(cell.ty.size(), source);
            self.decline_if(Cc::NOT_EQUAL);
            match self.registers.find(operand) {
                Some(temporary) if temporary.cell.ty.size() == cell.ty.size() => {
                    temporary.value.shade = Shade::Clean
                }
                Some(_) => {}
                None => self.registers.note_clean(cell.into()),
            }
        }
    }

    /// Declines if a pointer was never set. Its first byte tells.
    pub fn require_defined_pointer(&mut self, shadow: Src) {
        if shadow != Src::Imm(0) {
            self.asm
                .alu(Alu::Cmp, 1, shadow, i32::from(UNDEFINED as i8));
            self.decline_if(Cc::EQUAL);
        }
    }

    pub fn decline_if_any_temporary_is_undefined(&mut self) {
        for temporary in self
            .registers
            .temporaries
            .clone()
            .into_iter()
            .filter(|temporary| !temporary.is_saved)
        {
            self.require_defined_pointer(temporary.value.shade.source());
        }
    }

    fn write_value(&mut self, to: Mem, size: u32, value: Held) {
        if value.is_vector {
            self.asm.sse(Sse::Store, size, value.bits, to)
        } else {
            self.asm.store(size, to, value.bits)
        }
    }

    fn write_cell(&mut self, cell: Cell, value: Held) {
        self.write_value(frame(cell.offset), cell.ty.size(), value);
        self.write_cell_shadow(cell, value.shade.source());
    }

    /// `source` is a register or zero.
    fn write_cell_shadow(&mut self, cell: Cell, source: Src) {
        let (extent, is_clean) = (cell.into(), source == Src::Imm(0));
        if is_clean && self.registers.is_clean(extent) {
            return;
        }
        self.asm
            .store(cell.ty.size(), shadow(frame(cell.offset)), source);
        if is_clean {
            self.registers.note_clean(extent)
        } else {
            self.registers.clean.retain(|known| !known.overlaps(extent))
        }
    }

    /// Writes the operand's bits, and gives its shadow as a register or zero. It uses `rcx`.
    pub fn write_bits(&mut self, to: Mem, operand: Operand) -> Src {
        let size = operand.ty().size();
        match self
            .held(operand)
            .filter(|held| held.is_vector && size >= 4)
        {
            Some(held) => self.write_value(to, size, held),
            None => {
                let bits = self.bits(operand, RCX);
                let bits = self.out_of_memory(size, bits);
                self.asm.store(size, to, bits);
            }
        }
        let source = self.shadow_of(operand);
        self.out_of_memory(size, source)
    }

    fn out_of_memory(&mut self, size: u32, source: Src) -> Src {
        let Src::Mem(from) = source else {
            return source;
        };
        self.asm.load(size, RCX, from);
        RCX.into()
    }

    /// Ends an instruction by giving it its result.
    pub fn define(&mut self, to: Cell, value: Held) {
        let Some(bit) = self.temporary_bit(to) else {
            self.write_cell(to, value);
            return self.commit();
        };
        self.registers
            .temporaries
            .retain(|temporary| temporary.bit != bit);
        self.registers.temporaries.push(Temporary {
            cell: to,
            bit,
            value,
            is_saved: false,
        });
    }

    /// The instruction `move`.
    pub fn copy_value(&mut self, to: Cell, from: Operand) -> Option<()> {
        if let (None, Operand::Cell(from)) = (fits_register(to.ty), from) {
            self.copy_bytes(frame(to.offset), frame(from.offset), width(to.ty));
            self.registers.overwritten(to.into());
        } else if self.temporary_bit(to).is_none() {
            let source = self.write_bits(frame(to.offset), from);
            self.write_cell_shadow(to, source);
        } else {
            let (bits, shade) = (self.take(from, to), self.take_shade(from, to));
            self.define(to, Held::new(bits, shade));
            return Some(());
        }
        self.commit();
        Some(())
    }
}
