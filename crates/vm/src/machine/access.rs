//! Loads, stores and copies, each checked against the object that its pointer belongs to.

use quad_ir::Type;
use smallvec::SmallVec;

use super::Cpu;
use super::fault::Suspect;
use super::step::width;
use crate::bytecode::{Address, Alignment, Base, LocalId, Operand, Step};
use crate::memory::objects::{Flag, Origin};
use crate::memory::{Datum, Intent, Memory, Owner, Pointer, Violation, read_foreign, shadow, write_foreign};
use crate::report::{Attempt, Kind, Report, count};

/// Where an access that has passed its checks goes.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    pub pointer: Pointer,
    pub owner: Owner,
}

impl Site {
    /// Whether the VM follows what is written there.
    fn is_watched(self) -> bool {
        match self.owner {
            Owner::Object(object) => !object.is(Flag::Shared),
            Owner::Frame => true,
            Owner::Foreign => false,
        }
    }
}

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
            Base::Local(id) => {
                Pointer::plain(self.frame_address(self.image.body(self.thread.pc.function).locals[id].offset))
            }
        };
        let (mut members, mut stride, is_from_null) = (SmallVec::new(), None, pointer == Pointer::plain(0));
        for step in &address.steps {
            match *step {
                Step::Add(bytes) => pointer = pointer.plus(bytes as u64),
                Step::Member(size, _) => members.push((pointer.address, size)),
                Step::Index(index, scale) => {
                    let index = self.get(Operand::Cell(index));
                    pointer = pointer.plus((index.bits as u64).wrapping_mul(scale as u64));
                    pointer.shadow = if index.is_defined() { pointer.shadow } else { u64::MAX };
                    stride = Some(scale.unsigned_abs().into());
                }
            }
        }
        Walk { pointer, members, stride, is_from_null }
    }

    /// The tag of a local of the current frame, which becomes an object if it is none yet.
    fn tag_of_local(&mut self, id: LocalId) -> u64 {
        let (function, bp, stack) = (self.thread.pc.function, self.thread.bp, self.thread.stack);
        let local = &self.image.body(function).locals[id];
        let (start, cell) =
            (self.frame_address(local.offset), local.tag_offset.map(|offset| self.frame_address(offset)));
        if let Some(object) = cell.and_then(|cell| self.memory.local_object(self.memory.word(cell), start)) {
            return object.tag();
        }
        let (origin, is_const) = (self.memory.objects.intern(Origin::Local(function, id)), local.is_const);
        let tag = self.memory.push_object(stack, bp, start, local.size.into(), origin, is_const).tag();
        cell.into_iter().for_each(|cell| self.memory.set_word(cell, tag));
        tag
    }

    fn identify(&mut self, pointer: &mut Pointer, base: Base, member: Option<(u64, u32)>) {
        if let (Base::Local(id), 0) = (base, pointer.shadow) {
            pointer.shadow = self.tag_of_local(id);
        }
        if let Some((start, size)) = member {
            let pc = self.thread.pc;
            pointer.shadow = self.memory.objects.narrow(Pointer { address: start, ..*pointer }, size.into(), pc);
        }
    }

    pub(super) fn locate(&mut self, address: &Address) -> Pointer {
        let Walk { mut pointer, members, .. } = self.walk(address);
        self.identify(&mut pointer, address.base, members.last().copied());
        pointer
    }

    #[inline]
    fn reach(&mut self, address: &Address, size: u32, intent: Intent) -> Site {
        let Walk { mut pointer, members, stride, is_from_null } = self.walk(address);
        let is_outside =
            |&(start, room): &(u64, u32)| size > room || pointer.address.wrapping_sub(start) > u64::from(room - size);
        let overrun = members.into_iter().rfind(is_outside);
        let is_in_frame = match address.base {
            Base::Frame(_) => true,
            Base::Local(id) => {
                let local = &self.image.body(self.thread.pc.function).locals[id];
                let is_inside = !is_outside(&(self.frame_address(local.offset), local.size));
                let is_let_through = self.process.allows(Kind::OutOfBounds) && self.memory.is_in_stack(pointer.address);
                pointer.shadow == 0 && ((is_inside && overrun.is_none()) || is_let_through)
            }
            _ => false,
        };
        if is_in_frame {
            return Site { pointer, owner: Owner::Frame };
        }
        self.identify(&mut pointer, address.base, overrun);
        let attempt = Attempt { stride, ..Attempt::new(pointer, size.into(), intent) };
        if is_from_null
            && pointer.shadow == 0
            && !self.memory.is_ours(pointer.address)
            && read_foreign(pointer.address, &mut [0]).is_err()
        {
            self.violation(Violation::Null, attempt);
        }
        self.check(attempt)
    }

    /// Checks an access. If its fault is allowed, it goes ahead as it would natively.
    #[inline]
    pub fn check(&mut self, attempt: Attempt) -> Site {
        let Attempt { pointer, size, intent, .. } = attempt;
        let owner = self.memory.check(pointer, size, intent).unwrap_or_else(|violation| {
            self.violation(violation, attempt);
            let is_ours =
                self.memory.is_ours(pointer.address) && self.memory.is_ours(pointer.address.saturating_add(size));
            if is_ours { Owner::Frame } else { Owner::Foreign }
        });
        Site { pointer, owner }
    }

    #[inline]
    fn check_alignment(&mut self, site: Site, ty: Type, alignment: Alignment, intent: Intent) {
        let excess = site.pointer.address % u64::from(ty.size());
        if excess != 0 && alignment == Alignment::Natural {
            self.fault(Kind::Misaligned, |narrator| {
                let action = Attempt::new(site.pointer, width(ty).into(), intent).action();
                let message = format!(
                    "{action} at an address that is {} past a multiple of {}",
                    count(excess, "byte"),
                    ty.size()
                );
                let history = narrator.byte(site.pointer).map(|(_, history)| history).unwrap_or_default();
                Report::fault(Kind::Misaligned, message).with_notes(history).with_help("'memcpy' works at any address")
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
                    Some(Suspect::Cell(self.thread.pc.function, crate::bytecode::Cell { offset, ty }))
                }
                _ => Some(Suspect::Byte(site.pointer)),
            };
        }
        datum
    }

    #[inline]
    pub(super) fn store(&mut self, address: &Address, from: Operand, alignment: Alignment) {
        let (datum, site) = (self.get(from), self.reach(address, width(from.ty()), Intent::Write));
        self.check_alignment(site, from.ty(), alignment, Intent::Write);
        self.write(site, width(from.ty()), datum);
    }

    pub(super) fn copy(&mut self, to: &Address, from: &Address, size: u32) {
        let (from, to) = (self.reach(from, size, Intent::Read), self.reach(to, size, Intent::Write));
        self.check_apart(None, (to.pointer, size.into()), (from.pointer, size.into()));
        self.transfer(to, from, size.into());
    }

    pub(super) fn fill(&mut self, address: &Address, byte: u8, size: u32) {
        let site = self.reach(address, size, Intent::Write);
        self.set_bytes(site, byte, size.into());
    }

    /// Copying something onto itself exactly is let through, as in an assignment.
    pub fn check_apart(&mut self, agent: Option<&str>, (to, written): (Pointer, u64), (from, read): (Pointer, u64)) {
        let overlap = (to.address.saturating_add(written).min(from.address.saturating_add(read)))
            .saturating_sub(to.address.max(from.address));
        if overlap > 0 && (to.address, written) != (from.address, read) {
            self.fault(Kind::Overlap, |narrator| {
                let agent = agent.map_or("this copy".into(), |agent| format!("'{agent}'"));
                let message = format!("the source and destination of {agent} overlap by {}", count(overlap, "byte"));
                let history = narrator.byte(to).map(|(_, history)| history).unwrap_or_default();
                Report::fault(Kind::Overlap, message).with_notes(history).with_help("'memmove' allows them to overlap")
            });
        }
    }

    #[inline]
    pub fn read(&mut self, site: Site, size: u32) -> Datum {
        if !matches!(site.owner, Owner::Foreign) {
            return self.memory.read(site.pointer.address, size);
        }
        let mut bytes = [0; 16];
        self.read_bytes(site, &mut bytes[..size as usize]);
        Datum { bits: u128::from_le_bytes(bytes), shadow: 0 }
    }

    #[inline]
    pub fn write(&mut self, site: Site, size: u32, datum: Datum) {
        if site.is_watched() {
            return self.memory.write(site.pointer.address, size, datum);
        }
        if shadow::is_tag(datum.pointer().shadow) {
            hand_over(site)(&mut self.memory, datum.pointer());
        }
        self.write_bytes(site, &datum.bits.to_le_bytes()[..size as usize]);
    }

    pub fn read_bytes(&mut self, site: Site, bytes: &mut [u8]) {
        match site.owner {
            Owner::Foreign if read_foreign(site.pointer.address, bytes).is_err() => {
                self.unmapped(site.pointer, bytes.len(), Intent::Read)
            }
            Owner::Foreign => {}
            _ => bytes.copy_from_slice(self.memory.bytes(site.pointer.address, bytes.len() as u64)),
        }
    }

    pub fn write_bytes(&mut self, site: Site, bytes: &[u8]) {
        match site.owner {
            Owner::Foreign if write_foreign(site.pointer.address, bytes).is_err() => {
                self.unmapped(site.pointer, bytes.len(), Intent::Write)
            }
            Owner::Foreign => {}
            _ => self.memory.write_bytes(site.pointer.address, bytes),
        }
    }

    pub fn set_bytes(&mut self, site: Site, byte: u8, size: u64) {
        match site.owner {
            Owner::Foreign => {
                let chunk = vec![byte; size.min(CHUNK) as usize];
                for offset in (0..size).step_by(CHUNK as usize) {
                    self.write_bytes(site.plus(offset), &chunk[..(size - offset).min(CHUNK) as usize]);
                }
            }
            _ => self.memory.fill(site.pointer.address, byte, size),
        }
    }

    /// Copies bytes with all that is known of them. The two ranges may overlap.
    #[inline]
    pub fn transfer(&mut self, to: Site, from: Site, size: u64) {
        let (start, is_from_ours) = (from.pointer.address, !matches!(from.owner, Owner::Foreign));
        if to.is_watched() && is_from_ours {
            return self.memory.copy(to.pointer.address, start, size);
        }
        if is_from_ours {
            self.memory.for_each_tagged(start..start + size, hand_over(to));
        }
        let (mut chunk, chunks) = (vec![0; size.min(CHUNK) as usize], size.div_ceil(CHUNK));
        for number in 0..chunks {
            let offset =
                CHUNK * if to.pointer.address.wrapping_sub(start) < size { chunks - 1 - number } else { number };
            let chunk = &mut chunk[..(size - offset).min(CHUNK) as usize];
            self.read_bytes(from.plus(offset), chunk);
            self.write_bytes(to.plus(offset), chunk);
        }
    }

    #[cold]
    fn unmapped(&mut self, pointer: Pointer, size: usize, intent: Intent) -> ! {
        let attempt = Attempt::new(pointer, size as u64, intent);
        if intent == Intent::Write && read_foreign(pointer.address, &mut vec![0; size]).is_ok() {
            let message = format!("{} to read-only memory at {:#x}", attempt.action(), pointer.address);
            self.fault(Kind::WriteToConst, |_| Report::fault(Kind::WriteToConst, message));
        } else if self.memory.owner(pointer).is_ok() {
            self.violation(Violation::Wild, attempt);
        }
        self.die(libc::SIGSEGV, "the program touched memory that it does not have")
    }
}

/// Foreign memory is copied this much at a time, so that an absurd size ends in a report and not in an allocation.
const CHUNK: u64 = 1 << 16;

impl Site {
    pub fn plus(self, bytes: u64) -> Site {
        Site { pointer: self.pointer.plus(bytes), ..self }
    }
}

/// What becomes of a pointer that is stored where the VM does not watch.
fn hand_over(site: Site) -> fn(&mut Memory, Pointer) {
    if matches!(site.owner, Owner::Foreign) { Memory::keep } else { Memory::share }
}
