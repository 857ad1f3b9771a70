//! Addresses, and the accesses through them.

use super::Member;
use super::assembler::{Alu, Cc, Mem, RAX, RCX, RDX, Reg, Shift, Src, Sse};
use super::compiler::Compiler;
use super::registers::{Held, Shade, fits_register, frame, shadow};
use super::runtime::{IS_CONST, OBJECTS};
use crate::bytecode::{
    Address, Alignment, Base, Cell, Extent, Inst, LocalId, Operand, Pc, Step, width,
};
use crate::image::Symbol;
use crate::memory::Intent;
use crate::memory::objects::{ENTRY_SHIFT, KEY, Origin, PLAINLY_WRITABLE, SIZE};
use crate::report::Kind;

/// The machine copies or fills anything larger.
pub const LARGEST_INLINE: u32 = 256;
const VECTOR: Reg = RAX;

/// The pieces in which to move `size` bytes. Small structs go by words, which the processor can forward from stores.
fn pieces(size: u32) -> impl Iterator<Item = (i32, u32)> {
    let (largest, mut offset) = (if size > 32 { 16 } else { 8 }, 0);
    std::iter::from_fn(move || {
        let piece = (1 << (size - offset).checked_ilog2()?).min(largest);
        offset += piece;
        Some(((offset - piece) as i32, piece))
    })
}

/// Whether its constants, and any place in a frame, add up to something that fits in an instruction.
fn is_modest(address: &Address) -> bool {
    let sizes = address.steps.iter().map(|step| {
        if let Step::Add(bytes) = step {
            bytes.unsigned_abs()
        } else {
            0
        }
    });
    sizes.fold(0, u64::saturating_add) < 1 << 29
}

impl Compiler<'_> {
    /// Whether machine code can check an access through `address`.
    fn can_reach(&self, address: &Address, intent: Intent) -> bool {
        is_modest(address)
            && match address.base {
                Base::Symbol(Symbol::Variable(variable)) => {
                    let variable = &self.process.image.variables[variable];
                    !(variable.is_thread_local
                        || (variable.is_read_only && intent == Intent::Write))
                }
                Base::Symbol(_) => false,
                _ => true,
            }
    }

    /// Adds an index, times its scale, to `at`. The sum goes in `sum`. It uses `rdx`.
    fn add_index(&mut self, at: Mem, index: Cell, scale: i32, sum: Reg) -> Mem {
        let index = self.bits_in_register(Operand::Cell(index), RDX);
        let (index, shift) = match scale {
            1 | 2 | 4 | 8 => (index, scale.ilog2() as u8),
            _ => {
                self.asm.scale(8, RDX, index, scale);
                (RDX, 0)
            }
        };
        self.asm.lea(sum, Mem::at(at.base, 0).indexed(index, shift));
        Mem::at(sum, at.offset)
    }

    fn follow(&mut self, at: Mem, steps: &[Step], sum: Reg) -> Mem {
        steps.iter().fold(at, |at, step| match *step {
            Step::Add(bytes) => at.plus(bytes as i32),
            Step::Index(index, scale) => self.add_index(at, index, scale, sum),
            Step::Member(..) => at,
        })
    }

    fn require_clean_indices(&mut self, address: &Address) {
        for step in &address.steps {
            if let Step::Index(index, _) = *step {
                self.require_clean(Operand::Cell(index));
            }
        }
    }

    /// Declines unless `steps` add up to somewhere between zero and `limit`.
    fn check_offset(&mut self, steps: &[Step], limit: i64) {
        let constant: i64 = steps
            .iter()
            .map(|step| {
                if let Step::Add(bytes) = step {
                    *bytes
                } else {
                    0
                }
            })
            .sum();
        let mut indices = steps.iter().filter_map(|step| {
            if let Step::Index(index, scale) = *step {
                Some((index, scale))
            } else {
                None
            }
        });
        let (source, limit) = match (indices.next(), indices.next()) {
            (None, _) if (0..=limit).contains(&constant) => return,
            (Some((index, scale @ 1..)), None) if (0..=limit).contains(&constant) => (
                self.bits(Operand::Cell(index), RCX),
                (limit - constant) / i64::from(scale),
            ),
            (Some(_), _) if limit >= 0 => {
                self.asm.constant(RCX, constant as u64);
                self.follow(Mem::at(RCX, 0), steps, RCX);
                (RCX.into(), limit)
            }
            _ => {
                let exit = self.exit();
                return self.asm.jump(exit);
            }
        };
        self.asm
            .alu(Alu::Cmp, 8, source, limit.min(i32::MAX.into()) as i32);
        self.decline_if(Cc::ABOVE);
    }

    /// Checks an access, and gives its place, which is relative to `rax` or to a register that will keep its value.
    fn reach(&mut self, address: &Address, size: u32, alignment: Alignment, intent: Intent) -> Mem {
        self.require_clean_indices(address);
        // What is known of the object: how big it is, and its address modulo sixteen.
        let (mut room, start) = match address.base {
            Base::Frame(offset) => return frame(offset),
            Base::Local(local) => (
                Some(self.body.locals[local].size.into()),
                Some(self.body.locals[local].offset as u64),
            ),
            Base::Symbol(Symbol::Variable(variable)) => (
                Some(self.process.image.variables[variable].size),
                Some(self.machine.variables[variable].address),
            ),
            _ => (None, None),
        };
        for steps in address
            .steps
            .split_inclusive(|step| matches!(step, Step::Member(..)))
        {
            let inner = if let Some(&Step::Member(size, _)) = steps.last() {
                size
            } else {
                size
            };
            room.into_iter()
                .for_each(|room: u64| self.check_offset(steps, room as i64 - i64::from(inner)));
            room = Some(inner.into());
        }
        room.into_iter()
            .for_each(|room| self.check_offset(&[], room as i64 - i64::from(size)));
        let at = self.base(address.base, RAX);
        let at = self.follow(at, &address.steps, RAX);

        let is_aligned = |bytes: u64| bytes.is_multiple_of(size.next_power_of_two().into());
        let is_surely_aligned = start.is_some_and(is_aligned)
            && address.steps.iter().all(|step| match *step {
                Step::Add(bytes) => is_aligned(bytes as u64),
                Step::Index(_, scale) => is_aligned(scale as u64),
                Step::Member(..) => true,
            });
        let checks_alignment =
            alignment == Alignment::Natural && !self.process.allows(Kind::Misaligned);
        if checks_alignment && size > 1 && !is_surely_aligned {
            let tested = if is_aligned(at.offset as u64) {
                at.base
            } else {
                RDX
            };
            if tested == RDX {
                self.asm.lea(RDX, at);
            }
            self.asm
                .test_low_bits(tested, size.next_power_of_two() as u8 - 1);
            self.decline_if(Cc::NOT_EQUAL);
        }
        if let Base::Pointer(pointer) = address.base {
            self.check_object(pointer, at, size, checks_alignment, intent);
        }
        at
    }

    fn base(&mut self, base: Base, scratch: Reg) -> Mem {
        match base {
            Base::Frame(offset) => frame(offset),
            Base::Local(local) => frame(self.body.locals[local].offset),
            Base::Pointer(pointer) => Mem::at(self.bits_in_register(pointer, scratch), 0),
            Base::Symbol(symbol) => {
                self.asm.constant(
                    scratch,
                    self.machine.address_of(symbol, self.process).address,
                );
                Mem::at(scratch, 0)
            }
        }
    }

    /// A tag's entry in the table of objects. It uses `rcx`.
    fn entry(&mut self, tag: Reg) -> Mem {
        self.asm.zero_extend(4, RCX, tag);
        self.asm.shift(Shift::Shl, 8, RCX, Some(ENTRY_SHIFT));
        Mem::at(OBJECTS, 0).indexed(RCX, 0)
    }

    /// Objects start at aligned addresses, so an aligned access is inside if its last byte is.
    fn check_object(
        &mut self,
        pointer: Operand,
        at: Mem,
        size: u32,
        is_aligned: bool,
        intent: Intent,
    ) {
        let last = size as i32 - 1;
        let tag = match self.shadow_of(pointer) {
            Src::Reg(tag) => tag,
            tag => {
                self.asm.load(8, RDX, tag);
                RDX
            }
        };
        let entry = self.entry(tag);
        let limit = entry.plus(if intent == Intent::Read {
            SIZE
        } else {
            PLAINLY_WRITABLE
        });
        self.asm.lea(
            RDX,
            at.indexed(tag, 0).plus(if is_aligned { last } else { 0 }),
        );
        self.asm.alu(Alu::Sub, 8, RDX, entry.plus(KEY));
        self.asm.alu(Alu::Cmp, 8, RDX, limit);
        self.decline_if(Cc::ABOVE_EQUAL);
        if !is_aligned && last > 0 {
            self.asm.alu(Alu::Add, 8, RDX, last);
            self.asm.alu(Alu::Cmp, 8, RDX, limit);
            self.decline_if(Cc::ABOVE_EQUAL);
        }
    }

    pub fn locate(&mut self, to: Cell, address: &Address) -> Option<()> {
        let is_same_for_all_threads = match address.base {
            Base::Symbol(Symbol::Variable(variable)) => {
                !self.process.image.variables[variable].is_thread_local
            }
            Base::Symbol(Symbol::Import(import)) => {
                !self.process.image.imports[import].is_thread_local
            }
            _ => true,
        };
        (is_same_for_all_threads && is_modest(address)).then_some(())?;
        self.require_clean_indices(address);
        let member = address
            .steps
            .iter()
            .enumerate()
            .rfind(|(_, step)| matches!(step, Step::Member(..)));
        if member.is_some() || matches!(address.base, Base::Local(_)) {
            self.leave_vector_registers();
        }
        let shade = match address.base {
            Base::Pointer(pointer) => self.take_shade(pointer, to),
            Base::Local(local) => Shade::Any(self.tag_of_local(local)),
            Base::Symbol(symbol @ Symbol::Variable(_)) => {
                let reg = self.fresh();
                self.asm
                    .constant(reg, self.machine.address_of(symbol, self.process).shadow);
                Shade::Any(reg)
            }
            _ => Shade::Clean,
        };
        let at = self.base(address.base, RAX);
        let mut at = self.follow(
            at,
            &address.steps[..member.map_or(address.steps.len(), |(position, _)| position)],
            RAX,
        );
        let bits = match address.base {
            Base::Pointer(pointer) if member.is_none() => self.result_register(pointer, to),
            _ => self.fresh(),
        };
        if let Some((position, &Step::Member(size, _))) = member {
            self.asm.lea(bits, at);
            if let Src::Reg(tag) = shade.source() {
                self.asm.load(8, RAX, bits);
                self.asm.load(8, RDX, tag);
                self.asm
                    .constant(RCX, self.machine.native.members.len() as u64);
                let pc = Pc {
                    function: self.function,
                    index: self.index,
                };
                self.machine.native.members.push(Member {
                    size,
                    pc,
                    latest: None,
                });
                self.asm.call_to(self.runtime.narrow);
                self.asm.load(8, tag, RAX);
            }
            at = self.follow(Mem::at(bits, 0), &address.steps[position..], RAX);
        }
        self.asm.lea(bits, at);
        self.define(to, Held::new(bits, shade));
        Some(())
    }

    /// The frame holds the local's tag, or else rubbish, whose entry then has another key.
    fn tag_of_local(&mut self, id: LocalId) -> Reg {
        let (local, tag, create) = (
            self.body.locals[id],
            self.fresh(),
            self.runtime.create_local,
        );
        let (start, cell) = (
            frame(local.offset),
            frame(local.tag_offset.expect("it escapes")),
        );
        let origin = self
            .machine
            .memory
            .objects
            .intern(Origin::Local(self.function, id))
            .index() as u64;
        let details =
            u64::from(local.size) << 32 | origin | if local.is_const { IS_CONST } else { 0 };
        self.asm.load(8, tag, cell);
        let entry = self.entry(tag);
        self.asm.lea(RDX, start.indexed(tag, 0));
        self.asm.alu(Alu::Cmp, 8, RDX, entry.plus(KEY));
        self.detour(Cc::NOT_EQUAL, move |asm| {
            asm.lea(RAX, start);
            asm.lea(RDX, cell);
            asm.constant(RCX, details);
            asm.call_to(create);
            asm.load(8, tag, RAX);
        });
        tag
    }

    pub fn end(&mut self, id: LocalId) -> Option<()> {
        let is_in_frame = |address: &Address| matches!(address.base, Base::Frame(_));
        let next = self.body.insts[self.index as usize..]
            .iter()
            .find(|inst| match inst {
                Inst::End(_) | Inst::Move { .. } => false,
                Inst::Copy { to, from, .. } => !is_in_frame(to) || !is_in_frame(from),
                _ => true,
            });
        // Leaving ends them all.
        if !matches!(next, Some(Inst::Leave { .. })) {
            let local = self.body.locals[id];
            self.leave_vector_registers();
            self.asm.lea(RAX, frame(local.offset));
            self.asm
                .lea(RDX, frame(local.tag_offset.expect("it escapes")));
            self.asm.call_to(self.runtime.end_local);
            self.commit();
        }
        Some(())
    }

    pub fn load(&mut self, to: Cell, address: &Address, alignment: Alignment) -> Option<()> {
        // A library's variable, such as `stdout`.
        if let (Base::Symbol(Symbol::Import(import)), [], Some(size)) =
            (address.base, &address.steps[..], fits_register(to.ty))
            && self.process.imports[import].address != 0
            && !self.process.image.imports[import].is_thread_local
        {
            let (at, reg) = (self.base(address.base, RAX), self.fresh());
            self.asm.load(size, reg, at);
            self.define(to, Held::clean(reg));
            return Some(());
        }
        self.can_reach(address, Intent::Read).then_some(())?;
        let at = self.reach(address, width(to.ty), alignment, Intent::Read);
        let Some(size) = fits_register(to.ty) else {
            self.copy_bytes(frame(to.offset), at, width(to.ty));
            self.registers.overwritten(to.into());
            self.commit();
            return Some(());
        };
        let (bits, is_vector) = (self.fresh(), to.ty.is_float() && size >= 4);
        if is_vector {
            self.asm.sse(Sse::Load, size, bits, at)
        } else {
            self.asm.load(size, bits, at)
        }
        let is_constant = matches!(address.base, Base::Symbol(Symbol::Variable(it)) if self.process.image.is_plain_constant(it));
        let shade = if is_constant {
            Shade::Clean
        } else {
            Shade::Any(self.fresh())
        };
        if let Shade::Any(reg) = shade {
            self.asm.load(size, reg, shadow(at));
        }
        self.define(
            to,
            Held {
                bits,
                is_vector,
                shade,
            },
        );
        Some(())
    }

    pub fn store(&mut self, address: &Address, from: Operand, alignment: Alignment) -> Option<()> {
        self.can_reach(address, Intent::Write).then_some(())?;
        let size = width(from.ty());
        let at = self.reach(address, size, alignment, Intent::Write);
        let source = match (fits_register(from.ty()), from) {
            (None, Operand::Cell(cell)) => {
                self.copy_bytes(at, frame(cell.offset), size);
                None
            }
            _ => Some(self.write_bits(at, from)),
        };
        source
            .into_iter()
            .for_each(|source| self.asm.store(size, shadow(at), source));
        if source != Some(Src::Imm(0)) {
            self.forget_target(address, size);
        }
        self.commit();
        Some(())
    }

    /// Forgets what was known of the cells that a write through `address` may have changed.
    fn forget_target(&mut self, address: &Address, size: u32) {
        match address.base {
            Base::Frame(offset) => self.registers.overwritten(Extent { offset, size }),
            Base::Local(local) => self.registers.overwritten(self.body.locals[local].extent()),
            Base::Pointer(_) => self.forget_escaped(),
            Base::Symbol(_) => {}
        }
    }

    /// Copies bytes and their shadow. It uses `rcx` and one vector register.
    pub fn copy_bytes(&mut self, to: Mem, from: Mem, size: u32) {
        for (to, from) in [(to, from), (shadow(to), shadow(from))] {
            for (offset, piece) in pieces(size) {
                if piece == 16 {
                    self.asm.sse(Sse::Load, piece, VECTOR, from.plus(offset));
                    self.asm.sse(Sse::Store, piece, VECTOR, to.plus(offset));
                } else {
                    self.asm.load(piece, RCX, from.plus(offset));
                    self.asm.store(piece, to.plus(offset), RCX);
                }
            }
        }
    }

    pub fn copy(&mut self, to: &Address, from: &Address, size: u32) -> Option<()> {
        ((1..=LARGEST_INLINE).contains(&size)
            && self.can_reach(to, Intent::Write)
            && self.can_reach(from, Intent::Read))
        .then_some(())?;
        let may_overlap = match (to.base, from.base) {
            (Base::Frame(to), Base::Frame(from)) => to.abs_diff(from) < size,
            (Base::Frame(offset), Base::Pointer(_)) | (Base::Pointer(_), Base::Frame(offset)) => {
                self.body.is_escaped(Extent { offset, size })
            }
            (Base::Symbol(_), Base::Frame(_) | Base::Local(_))
            | (Base::Frame(_) | Base::Local(_), Base::Symbol(_)) => false,
            _ => true,
        };
        let mut source = self.reach(from, size, Alignment::Any, Intent::Read);
        if source.base == RAX && !matches!(to.base, Base::Frame(_)) {
            source.base = self.fresh();
            self.asm.load(8, source.base, RAX);
        }
        let destination = self.reach(to, size, Alignment::Any, Intent::Write);
        if may_overlap {
            self.asm.lea(RDX, destination.plus(size as i32 - 1));
            self.asm.lea(RCX, source);
            self.asm.alu(Alu::Sub, 8, RDX, RCX);
            self.asm.alu(Alu::Cmp, 8, RDX, 2 * size as i32 - 1);
            self.decline_if(Cc::BELOW);
        }
        self.copy_bytes(destination, source, size);
        self.forget_target(to, size);
        self.commit();
        Some(())
    }

    fn fill_bytes(&mut self, to: Mem, byte: u8, size: u32) {
        const PUNPCKLQDQ: u8 = 0x6c;
        self.asm.constant(RCX, u64::from_le_bytes([byte; 8]));
        if pieces(size).any(|(_, piece)| piece == 16) {
            self.asm.move_to_vector(VECTOR, RCX);
            self.asm.prefixed(Some(0x66), 4, PUNPCKLQDQ, VECTOR, VECTOR);
        }
        for (offset, piece) in pieces(size) {
            if piece == 16 {
                self.asm.sse(Sse::Store, piece, VECTOR, to.plus(offset))
            } else {
                self.asm.store(piece, to.plus(offset), RCX)
            }
        }
    }

    pub fn fill(&mut self, address: &Address, byte: u8, size: u32) -> Option<()> {
        ((1..=LARGEST_INLINE).contains(&size) && self.can_reach(address, Intent::Write))
            .then_some(())?;
        let at = self.reach(address, size, Alignment::Any, Intent::Write);
        self.fill_bytes(at, byte, size);
        self.fill_bytes(shadow(at), 0, size);
        if let Base::Frame(offset) = address.base {
            self.registers.overwritten(Extent { offset, size });
            self.registers.note_clean(Extent { offset, size });
        }
        self.commit();
        Some(())
    }

    pub fn undefine(&mut self, extent: Extent) -> Option<()> {
        (extent.size <= LARGEST_INLINE).then_some(())?;
        self.fill_bytes(
            shadow(frame(extent.offset)),
            self.machine.memory.fresh,
            extent.size,
        );
        self.registers.overwritten(extent);
        self.commit();
        Some(())
    }
}
