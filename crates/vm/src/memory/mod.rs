//! The program's data, stacks and heap, with the shadow of every byte and the object that it belongs to.
//!
//! All three are regions of one reservation, whose shadow lies a fixed distance above. Any other address is *foreign*:
//! it belongs to a library, has no shadow, and is trusted.

mod foreign;
mod heap;
pub mod objects;
mod reach;
pub mod shadow;
mod stack;

use std::io;

use quad_base::IdVec;
use quad_host::Reservation;

pub use self::foreign::{read_foreign, write_foreign};
pub use self::heap::Contents;
use self::heap::Heap;
use self::objects::{Flag, Object, ObjectId, Objects};
pub use self::shadow::{Datum, Pointer};
use self::stack::Stack;
pub use self::stack::{SLACK, StackId};

/// The first region holds the data segment.
pub const REGION: u64 = 1 << 35;
const FIRST_STACK_REGION: u64 = 1;
const FIRST_HEAP_REGION: u64 = 8;
const SIZE: u64 = (FIRST_HEAP_REGION + heap::CLASSES as u64) * REGION;
const BASE_ALIGN: u64 = 1 << 30;
/// From a byte to its shadow. The odd part keeps the two from competing for one set of the processor's cache.
pub const SHADOW: u64 = SIZE + 0x840;

/// The system maps nothing below this, so a pointer into it is a null pointer with something added.
const NULL_AREA: u64 = 1 << 16;
/// Addresses this near each other share a place among the recent guesses.
const GUESSED_AREA: u64 = 1024;

pub struct Memory {
    space: Reservation,
    base: u64,
    pub objects: Objects,
    heap: Heap,
    stacks: IdVec<StackId, Stack>,
    /// The objects of the data segment, in order.
    pub variables: Vec<ObjectId>,
    /// By address. Each may have gone stale.
    recent_guesses: Box<[u64; 1024]>,
    /// The shadow of a new byte.
    pub fresh: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    Write,
}

/// Whose memory a pointer points into.
#[derive(Debug, Clone, Copy)]
pub enum Owner {
    Object(Object),
    /// A part of a stack that is no object, such as a frame's header.
    Frame,
    Foreign,
}

/// What is wrong with an access.
#[derive(Debug, Clone, Copy)]
pub enum Violation {
    UndefinedPointer,
    Null,
    Dangling,
    OutOfBounds(Object),
    ReadOnly(Object),
    /// The address is in no object.
    Wild,
}

impl Memory {
    pub fn new(fresh: u8) -> io::Result<Memory> {
        let space = Reservation::new(2 * BASE_ALIGN + 2 * SIZE)?;
        let base = space.start().next_multiple_of(BASE_ALIGN);
        Ok(Memory {
            space,
            base,
            objects: Objects::new()?,
            heap: Heap::new(),
            stacks: IdVec::new(),
            variables: Vec::new(),
            recent_guesses: Box::new([0; _]),
            fresh,
        })
    }

    pub fn data_segment(&self) -> u64 {
        self.base
    }

    #[inline]
    pub fn is_ours(&self, address: u64) -> bool {
        address.wrapping_sub(self.base) < SIZE
    }

    #[inline]
    pub fn word(&self, address: u64) -> u64 {
        u64::from_le_bytes(self.space.read(address))
    }

    /// Writes one of the VM's own words, whose shadow nobody reads.
    #[inline]
    pub fn set_word(&mut self, address: u64, word: u64) {
        self.space
            .bytes_mut(address, 8)
            .copy_from_slice(&word.to_le_bytes());
    }

    #[inline]
    pub fn bytes(&self, address: u64, size: u64) -> &[u8] {
        self.space.bytes(address, size)
    }

    #[inline]
    pub fn read(&self, address: u64, size: u32) -> Datum {
        let read = |address| match size {
            8 => self.word(address).into(),
            4 => u32::from_le_bytes(self.space.read(address)).into(),
            _ => u128::from_le_bytes(self.space.read(address)) & (u128::MAX >> (128 - 8 * size)),
        };
        Datum {
            bits: read(address),
            shadow: read(address + SHADOW),
        }
    }

    #[inline]
    pub fn write(&mut self, address: u64, size: u32, datum: Datum) {
        for (address, value) in [(address, datum.bits), (address + SHADOW, datum.shadow)] {
            let bytes = value.to_le_bytes();
            match size {
                8 => self
                    .space
                    .bytes_mut(address, 8)
                    .copy_from_slice(&bytes[..8]),
                4 => self
                    .space
                    .bytes_mut(address, 4)
                    .copy_from_slice(&bytes[..4]),
                _ => self
                    .space
                    .bytes_mut(address, size.into())
                    .copy_from_slice(&bytes[..size as usize]),
            }
        }
    }

    /// Writes bytes that are defined.
    pub fn write_bytes(&mut self, address: u64, bytes: &[u8]) {
        self.space
            .bytes_mut(address, bytes.len() as u64)
            .copy_from_slice(bytes);
        self.define(address, bytes.len() as u64);
    }

    /// Writes bytes whose shadow is known to be empty, and so need not be touched.
    pub fn initialize(&mut self, address: u64, bytes: &[u8]) {
        self.space
            .bytes_mut(address, bytes.len() as u64)
            .copy_from_slice(bytes);
    }

    #[inline]
    pub fn copy(&mut self, to: u64, from: u64, size: u64) {
        self.space.copy(to, from, size);
        self.space.copy(to + SHADOW, from + SHADOW, size);
    }

    #[inline]
    pub fn fill(&mut self, address: u64, byte: u8, size: u64) {
        self.space.bytes_mut(address, size).fill(byte);
        self.define(address, size);
    }

    #[inline]
    pub fn define(&mut self, address: u64, size: u64) {
        const WORTH_RELEASING: u64 = 1 << 20;
        match size {
            ..WORTH_RELEASING => self.space.bytes_mut(address + SHADOW, size).fill(0),
            _ => self.space.release(address + SHADOW, size),
        }
    }

    #[inline]
    pub fn undefine(&mut self, address: u64, size: u64) {
        self.space
            .bytes_mut(address + SHADOW, size)
            .fill(self.fresh);
    }

    #[inline]
    fn has_shadow(&self, address: u64, size: u64) -> bool {
        self.space
            .bytes(address + SHADOW, size)
            .iter()
            .fold(0, |any, byte| any | byte)
            != 0
    }

    /// The offset of the first byte that has an undefined bit.
    pub fn first_undefined(&self, address: u64, size: u64) -> Option<u64> {
        let shadow = self
            .has_shadow(address, size)
            .then(|| self.space.bytes(address + SHADOW, size))?;
        shadow
            .iter()
            .position(|&byte| shadow::undefined(byte.into()) != 0)
            .map(|offset| offset as u64)
    }

    /// The object whose block or place `address` is in. One in the heap may be dead, or end before there.
    pub fn object_at(&self, address: u64) -> Option<Object> {
        match address.wrapping_sub(self.base) / REGION {
            ..FIRST_STACK_REGION => {
                let after = self
                    .variables
                    .partition_point(|&id| self.objects.get(id).start <= address);
                Some(self.objects.get(self.variables[after.checked_sub(1)?]))
            }
            FIRST_STACK_REGION..FIRST_HEAP_REGION => self.stack_object_at(address),
            _ => self.heap_object_at(address),
        }
    }

    /// A pointer made from a bare address.
    #[inline]
    pub fn guess(&mut self, address: u64) -> Pointer {
        if !self.is_ours(address) {
            return Pointer::plain(address);
        }
        let slot =
            (address / GUESSED_AREA + address / REGION * 97) as usize % self.recent_guesses.len();
        let recent = Pointer {
            address,
            shadow: self.recent_guesses[slot],
        };
        if recent.shadow == 0 || !self.objects.admits(recent) {
            let object = self
                .object_at(address)
                .filter(|object| !object.is(Flag::Dead));
            self.recent_guesses[slot] = object.map_or(0, |object| self.objects.guess_at(object));
        }
        Pointer {
            address,
            shadow: self.recent_guesses[slot],
        }
    }

    /// What the pointer belongs to, wherever it points by now.
    #[inline]
    pub fn owner(&self, pointer: Pointer) -> Result<Owner, Violation> {
        if let Some(tag) = pointer.tag() {
            match self.objects.live(tag) {
                Some(object) => return Ok(Owner::Object(object)),
                None if self.objects.exists(ObjectId::of(tag)) => return Err(Violation::Dangling),
                None => {}
            }
        }
        self.owner_by_address(pointer)
    }

    fn owner_by_address(&self, Pointer { address, shadow }: Pointer) -> Result<Owner, Violation> {
        if shadow::undefined(shadow) != 0 {
            return Err(Violation::UndefinedPointer);
        }
        if !self.is_ours(address) {
            return if (address as i64).unsigned_abs() < NULL_AREA {
                Err(Violation::Null)
            } else {
                Ok(Owner::Foreign)
            };
        }
        match self.object_at(address) {
            Some(object) if object.is(Flag::Dead) => Err(Violation::Dangling),
            Some(object) => Ok(Owner::Object(object)),
            None if self.is_in_stack(address) => Ok(Owner::Frame),
            None => Err(Violation::Wild),
        }
    }

    /// Whether `size` bytes at `pointer` may be read or written.
    #[inline]
    pub fn check(
        &mut self,
        pointer: Pointer,
        size: u64,
        intent: Intent,
    ) -> Result<Owner, Violation> {
        let owner = self.owner(pointer)?;
        if let Owner::Object(object) = owner {
            if size > object.size || pointer.address.wrapping_sub(object.start) > object.size - size
            {
                return Err(Violation::OutOfBounds(object));
            }
            if intent == Intent::Write && object.is(Flag::ReadOnly) {
                return Err(Violation::ReadOnly(object));
            }
            if pointer.shadow == 0 && !self.is_in_stack(pointer.address) {
                self.objects.remember(object);
            }
        }
        Ok(owner)
    }
}
