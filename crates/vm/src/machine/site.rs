//! Reading and writing at a place that has been checked, whether the memory is the VM's or a library's.

use quad_base::counted;

use super::Cpu;
use crate::memory::objects::Flag;
use crate::memory::{
    Datum, Intent, Memory, Owner, Pointer, Violation, read_foreign, shadow, write_foreign,
};
use crate::report::{Attempt, Kind, Report};

/// Foreign memory is copied this much at a time, so that an absurd size ends in a report and not in an allocation.
const CHUNK: u64 = 1 << 16;

/// Where an access that has passed its checks goes.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    pub pointer: Pointer,
    pub owner: Owner,
}

impl Site {
    /// A place in the VM's memory that is known to be good.
    pub fn ours(address: u64) -> Site {
        Site {
            pointer: Pointer::plain(address),
            owner: Owner::Frame,
        }
    }

    pub fn foreign(address: u64) -> Site {
        Site {
            pointer: Pointer::plain(address),
            owner: Owner::Foreign,
        }
    }

    #[inline]
    pub fn is_foreign(self) -> bool {
        matches!(self.owner, Owner::Foreign)
    }

    pub fn plus(self, bytes: u64) -> Site {
        Site {
            pointer: self.pointer.plus(bytes),
            ..self
        }
    }

    /// Whether the VM follows what is written there.
    fn is_watched(self) -> bool {
        match self.owner {
            Owner::Object(object) => !object.is(Flag::Shared),
            Owner::Frame => true,
            Owner::Foreign => false,
        }
    }
}

impl Cpu {
    /// Checks an access. If its fault is allowed, it goes ahead as it would natively.
    #[inline]
    pub fn check(&mut self, attempt: Attempt) -> Site {
        let Attempt {
            pointer,
            size,
            intent,
            ..
        } = attempt;
        let owner = self
            .memory
            .check(pointer, size, intent)
            .unwrap_or_else(|violation| {
                self.violation(violation, attempt);
                let is_ours = self.memory.is_ours(pointer.address)
                    && self.memory.is_ours(pointer.address.saturating_add(size));
                if is_ours {
                    Owner::Frame
                } else {
                    Owner::Foreign
                }
            });
        Site { pointer, owner }
    }

    /// Copying something onto itself exactly is let through, as in an assignment.
    pub fn check_apart(
        &mut self,
        agent: Option<&str>,
        (to, written): (Pointer, u64),
        (from, read): (Pointer, u64),
    ) {
        let overlap = (to
            .address
            .saturating_add(written)
            .min(from.address.saturating_add(read)))
        .saturating_sub(to.address.max(from.address));
        if overlap > 0 && (to.address, written) != (from.address, read) {
            self.fault(Kind::Overlap, |narrator| {
                let agent = agent.map_or("this copy".into(), |agent| format!("'{agent}'"));
                let message = format!(
                    "the source and destination of {agent} overlap by {}",
                    counted(overlap, "byte")
                );
                let history = narrator
                    .byte(to)
                    .map(|(_, history)| history)
                    .unwrap_or_default();
                Report::fault(Kind::Overlap, message)
                    .with_notes(history)
                    .with_help("'memmove' allows them to overlap")
            });
        }
    }

    #[inline]
    pub fn read(&mut self, site: Site, size: u32) -> Datum {
        if !site.is_foreign() {
            return self.memory.read(site.pointer.address, size);
        }
        let mut bytes = [0; 16];
        self.read_bytes(site, &mut bytes[..size as usize]);
        Datum {
            bits: u128::from_le_bytes(bytes),
            shadow: 0,
        }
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
                    self.write_bytes(
                        site.plus(offset),
                        &chunk[..(size - offset).min(CHUNK) as usize],
                    );
                }
            }
            _ => self.memory.fill(site.pointer.address, byte, size),
        }
    }

    /// Copies bytes with all that is known of them. The two ranges may overlap.
    #[inline]
    pub fn transfer(&mut self, to: Site, from: Site, size: u64) {
        let (start, is_from_ours) = (from.pointer.address, !from.is_foreign());
        if to.is_watched() && is_from_ours {
            return self.memory.copy(to.pointer.address, start, size);
        }
        if is_from_ours {
            self.memory
                .for_each_tagged(start..start + size, hand_over(to));
        }
        let (mut chunk, chunks) = (vec![0; size.min(CHUNK) as usize], size.div_ceil(CHUNK));
        for number in 0..chunks {
            let offset = CHUNK
                * if to.pointer.address.wrapping_sub(start) < size {
                    chunks - 1 - number
                } else {
                    number
                };
            let chunk = &mut chunk[..(size - offset).min(CHUNK) as usize];
            self.read_bytes(from.plus(offset), chunk);
            self.write_bytes(to.plus(offset), chunk);
        }
    }

    #[cold]
    fn unmapped(&mut self, pointer: Pointer, size: usize, intent: Intent) -> ! {
        let attempt = Attempt::new(pointer, size as u64, intent);
        if intent == Intent::Write && read_foreign(pointer.address, &mut vec![0; size]).is_ok() {
            let message = format!(
                "{} to read-only memory at {:#x}",
                attempt.action(),
                pointer.address
            );
            self.raise(Report::fault(Kind::WriteToConst, message));
        } else if self.memory.owner(pointer).is_ok() {
            self.violation(Violation::Wild, attempt);
        }
        self.die(
            libc::SIGSEGV,
            "the program touched memory that it does not have",
        )
    }
}

/// What becomes of a pointer that is stored where the VM does not watch.
fn hand_over(site: Site) -> fn(&mut Memory, Pointer) {
    if site.is_foreign() {
        Memory::keep
    } else {
        Memory::share
    }
}
