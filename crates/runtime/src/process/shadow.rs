//! Ranges of shadow memory. The [interface](crate::interface) says what the shadows hold.

use core::ptr;

use quad_fault::{Check, Checks};

use super::machine::page_size;
use super::state::control;
use super::system::{self, PAGE};
use crate::interface::{DEFINEDNESS_SKEW, IDENTITY_SKEW, MIXER, pattern};

pub const POISON_SKEW: u64 = 0x3_3800;
const _: () = assert!(DEFINEDNESS_SKEW < IDENTITY_SKEW && IDENTITY_SKEW < POISON_SKEW);

/// Zeroing more than this is left to the kernel, which gives the pages back.
const LARGEST_ZEROED: u64 = 1 << 20;

#[inline]
pub unsafe fn definedness(address: u64) -> *mut u8 {
    (address ^ control().definedness_mask).wrapping_add(DEFINEDNESS_SKEW) as *mut u8
}

#[inline]
pub unsafe fn identities(address: u64) -> *mut u64 {
    (address ^ control().identity_mask).wrapping_add(IDENTITY_SKEW) as *mut u64
}

#[inline]
pub unsafe fn poison(address: u64) -> *mut u8 {
    (address ^ control().poison_mask).wrapping_add(POISON_SKEW) as *mut u8
}

/// The addresses whose shadow `address` would be: of definedness, of identities, and of poison.
pub unsafe fn origins(address: u64) -> [u64; 3] {
    let control = control();
    [
        (control.definedness_mask, DEFINEDNESS_SKEW),
        (control.identity_mask, IDENTITY_SKEW),
        (control.poison_mask, POISON_SKEW),
    ]
    .map(|(mask, skew)| address.wrapping_sub(skew) ^ mask)
}

#[inline]
pub unsafe fn tracks_definedness() -> bool {
    control().checks.has(Check::Uninitialized)
}

/// The identity of the pointer that is stored at `home`.
pub unsafe fn load_identity(home: u64) -> u64 {
    let pointer = (home as *const u64).read_unaligned();
    identities(home)
        .read_unaligned()
        .wrapping_add(pointer.wrapping_mul(MIXER))
}

pub unsafe fn store_identity(home: u64, pointer: u64, identity: u64) {
    identities(home).write_unaligned(identity.wrapping_sub(pointer.wrapping_mul(MIXER)));
}

pub unsafe fn zero(start: *mut u8, size: u64) {
    if size <= LARGEST_ZEROED {
        return start.write_bytes(0, size as usize);
    }
    let first = (start as u64).next_multiple_of(page_size());
    let end = start as u64 + size;
    let last = end & !(page_size() - 1);
    start.write_bytes(0, (first - start as u64) as usize);
    system::discard(first, last - first);
    (last as *mut u8).write_bytes(0, (end - last) as usize);
}

#[inline]
pub unsafe fn define(address: u64, size: u64) {
    if tracks_definedness() {
        zero(definedness(address), size);
    }
}

/// Makes whole granules undefined.
#[inline]
pub unsafe fn unset(address: u64, size: u64, origin: u32) {
    let granule = [pattern(origin); 2];
    let data = address as *mut [u64; 2];
    let shadow = definedness(address).cast::<[u64; 2]>();
    for index in 0..size.div_ceil(16) as usize {
        data.add(index).write(granule);
        shadow.add(index).write(granule);
    }
}

/// Makes bytes undefined, and leaves their values.
pub unsafe fn unset_in_place(address: u64, size: u64) {
    if tracks_definedness() {
        for byte in address..address + size {
            *definedness(byte) = *(byte as *const u8) | 0x80;
        }
    }
}

#[inline]
pub unsafe fn copy(destination: u64, source: u64, size: u64) {
    if tracks_definedness() {
        copy_one(definedness(destination), definedness(source), size);
    }
    if size >= 8 && control().checks.has_any(Checks::OF_IDENTITY) {
        copy_one(
            identities(destination).cast(),
            identities(source).cast(),
            size,
        );
    }
}

/// Most shadows of large buffers are zeros, and their pages are better left untouched.
#[inline]
unsafe fn copy_one(destination: *mut u8, source: *const u8, size: u64) {
    if size >= PAGE && is_zero(source, size) && is_zero(destination, size) {
        return;
    }
    ptr::copy(source, destination, size as usize);
}

pub unsafe fn is_zero(start: *const u8, size: u64) -> bool {
    first_nonzero(start, size).is_none()
}

#[inline]
pub unsafe fn first_nonzero(start: *const u8, size: u64) -> Option<u64> {
    let mut offset = 0;
    while offset + 64 <= size {
        let words = start
            .add(offset as usize)
            .cast::<[u64; 8]>()
            .read_unaligned();
        if words.iter().fold(0, |all, word| all | word) != 0 {
            break;
        }
        offset += 64;
    }
    while offset + 8 <= size && start.add(offset as usize).cast::<u64>().read_unaligned() == 0 {
        offset += 8;
    }
    (offset..size).find(|&offset| *start.add(offset as usize) != 0)
}
