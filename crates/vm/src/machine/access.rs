//! Loads, stores and copies, each checked against the object that its pointer belongs to.

use quad_base::counted;
use quad_ir::Type;
use smallvec::SmallVec;

use super::fault::Suspect;
use super::{Cpu, Site};
use crate::bytecode::{Address, Alignment, Base, Cell, LocalId, Operand, Step, width};
use crate::memory::objects::Origin;
use crate::memory::{Datum, Intent, Owner, Pointer, Violation, read_foreign};
use crate::report::{Attempt, Kind, Report};

/// An address, worked out.
struct Walk {
    pointer: Pointer,
    /// The start and size of each array member on the way.
    members: SmallVec<[(u64, u32); 2]>,
    stride: Option<u64>,
    is_from_null: bool,
}

impl Cpu {
    #[inline]
    fn walk(&mut self, address: &Address) -> Walk {
        let mut pointer = match address.base {
            Base::Pointer(pointer) => self.get(pointer).pointer(),
            Base::Symbol(symbol) => self.address_of(symbol, self.process),
            Base::Frame(offset) => Pointer::plain(self.frame_address(offset)),
            Base::Local(id) => Pointer::plain(
                self.frame_address(self.image.body(self.thread.pc.function).locals[id].offset),
            ),
        };
        let (mut members, mut stride, is_from_null) =
            (SmallVec::new(), None, pointer == Pointer::plain(0));
        for step in &address.steps {
            match *step {
                Step::Add(bytes) => pointer = pointer.plus(bytes as u64),
                Step::Member(size, _) => members.push((pointer.address, size)),
                Step::Index(index, scale) => {
                    let index = self.get(Operand::Cell(index));
                    pointer = pointer.plus((index.bits as u64).wrapping_mul(scale as u64));
                    pointer.shadow = if index.is_defined() {
                        pointer.shadow
                    } else {
                        u64::MAX
                    };
                    stride = Some(scale.unsigned_abs().into());
                }
            }
        }
        Walk {
            pointer,
            members,
            stride,
            is_from_null,
        }
    }

    /// The tag of a local of the current frame, which becomes an object if it is none yet.
    fn tag_of_local(&mut self, id: LocalId) -> u64 {
        let (function, bp, stack) = (self.thread.pc.function, self.thread.bp, self.thread.stack);
        let local = &self.image.body(function).locals[id];
        let (start, cell) = (
            self.frame_address(local.offset),
            local.tag_offset.map(|offset| self.frame_address(offset)),
        );
        if let Some(object) =
            cell.and_then(|cell| self.memory.local_object(self.memory.word(cell), start))
        {
            return object.tag();
        }
        let (origin, is_const) = (
            self.memory.objects.intern(Origin::Local(function, id)),
            local.is_const,
        );
        let tag = self
            .memory
            .push_object(stack, bp, start, local.size.into(), origin, is_const)
            .tag();
        cell.into_iter()
            .for_each(|cell| self.memory.set_word(cell, tag));
        tag
    }

    fn identify(&mut self, pointer: &mut Pointer, base: Base, member: Option<(u64, u32)>) {
        if let (Base::Local(id), 0) = (base, pointer.shadow) {
            pointer.shadow = self.tag_of_local(id);
        }
        if let Some((start, size)) = member {
            let pc = self.thread.pc;
            pointer.shadow = self.memory.objects.narrow(
                Pointer {
                    address: start,
                    ..*pointer
                },
                size.into(),
                pc,
            );
        }
    }

    pub(super) fn locate(&mut self, address: &Address) -> Pointer {
        let Walk {
            mut pointer,
            members,
            ..
        } = self.walk(address);
        self.identify(&mut pointer, address.base, members.last().copied());
        pointer
    }

    #[inline]
    fn reach(&mut self, address: &Address, size: u32, intent: Intent) -> Site {
        let Walk {
            mut pointer,
            members,
            stride,
            is_from_null,
        } = self.walk(address);
        let is_outside = |&(start, room): &(u64, u32)| {
            size > room || pointer.address.wrapping_sub(start) > u64::from(room - size)
        };
        let overrun = members.into_iter().rfind(is_outside);
        let is_in_frame = match address.base {
            Base::Frame(_) => true,
            Base::Local(id) => {
                let local = &self.image.body(self.thread.pc.function).locals[id];
                let is_inside = !is_outside(&(self.frame_address(local.offset), local.size));
                let is_let_through = self.process.allows(Kind::OutOfBounds)
                    && self.memory.is_in_stack(pointer.address);
                pointer.shadow == 0 && ((is_inside && overrun.is_none()) || is_let_through)
            }
            _ => false,
        };
        if is_in_frame {
            return Site {
                pointer,
                owner: Owner::Frame,
            };
        }
        self.identify(&mut pointer, address.base, overrun);
        let attempt = Attempt {
            stride,
            ..Attempt::new(pointer, size.into(), intent)
        };
        if is_from_null
            && pointer.shadow == 0
            && !self.memory.is_ours(pointer.address)
            && read_foreign(pointer.address, &mut [0]).is_err()
        {
            self.violation(Violation::Null, attempt);
        }
        self.check(attempt)
    }

    #[inline]
    fn check_alignment(&mut self, site: Site, ty: Type, alignment: Alignment, intent: Intent) {
        let excess = site.pointer.address % u64::from(ty.size());
        if excess != 0 && alignment == Alignment::Natural {
            self.fault(Kind::Misaligned, |narrator| {
                let action = Attempt::new(site.pointer, width(ty).into(), intent).action();
                let message = format!(
                    "{action} at an address that is {} past a multiple of {}",
                    counted(excess, "byte"),
                    ty.size()
                );
                let history = narrator
                    .byte(site.pointer)
                    .map(|(_, history)| history)
                    .unwrap_or_default();
                Report::fault(Kind::Misaligned, message)
                    .with_notes(history)
                    .with_help("'memcpy' works at any address")
            });
        }
    }

    #[inline]
    pub(super) fn load(&mut self, address: &Address, ty: Type, alignment: Alignment) -> Datum {
        let site = self.reach(address, width(ty), Intent::Read);
        self.check_alignment(site, ty, alignment, Intent::Read);
        let datum = self.read(site, width(ty));
        if !datum.is_defined() {
            self.thread.suspect = match address.base {
                Base::Local(_) => {
                    let offset = site.pointer.address.wrapping_sub(self.thread.bp) as i32;
                    Some(Suspect::Cell(self.thread.pc.function, Cell { offset, ty }))
                }
                _ => Some(Suspect::Byte(site.pointer)),
            };
        }
        datum
    }

    #[inline]
    pub(super) fn store(&mut self, address: &Address, from: Operand, alignment: Alignment) {
        let (datum, site) = (
            self.get(from),
            self.reach(address, width(from.ty()), Intent::Write),
        );
        self.check_alignment(site, from.ty(), alignment, Intent::Write);
        self.write(site, width(from.ty()), datum);
    }

    pub(super) fn copy(&mut self, to: &Address, from: &Address, size: u32) {
        let (from, to) = (
            self.reach(from, size, Intent::Read),
            self.reach(to, size, Intent::Write),
        );
        self.check_apart(None, (to.pointer, size.into()), (from.pointer, size.into()));
        self.transfer(to, from, size.into());
    }

    pub(super) fn fill(&mut self, address: &Address, byte: u8, size: u32) {
        let site = self.reach(address, size, Intent::Write);
        self.set_bytes(site, byte, size.into());
    }
}
