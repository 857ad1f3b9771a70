//! Where the runtime keeps its data. It is all at fixed addresses, and starts as zeros.

use quad_fault::Checks;

use super::machine::{self, Local};
use super::{heap, library, members, options, report, threads, units};
use crate::interface::{DEFINEDNESS_MASK, ENTRIES};

/// The page that checked code reads.
pub const CONTROL: u64 = DEFINEDNESS_MASK;
/// The frame that a thread has before any checked function runs in it.
pub const OUTERMOST_FRAME: u64 = CONTROL + 0x100;
/// Eight more bytes for each entry, at this address plus the low half of its identity.
pub const EXTRAS: u64 = ENTRIES + (2 << 32) + 0x1_0000;
pub const STATE: u64 = EXTRAS + (1 << 32) + 0x1_0000;

#[repr(C)]
pub struct Control {
    pub definedness_mask: u64,
    pub identity_mask: u64,
    /// For the bytes that the program has said are off limits.
    pub poison_mask: u64,
    /// Tells that a copy of this same runtime has started.
    pub version: u64,
    /// How far the process's [`Local`] is from the thread pointer.
    pub local_offset: u64,
    pub heap_start: u64,
    pub heap_size: u64,
    /// Those that any loaded file has.
    pub checks: Checks,
    pub steps_left: i64,
}

pub struct State {
    /// The logarithm of a region's size, which is a terabyte on x86-64, and how much of one the heap has.
    pub region_bits: u32,
    pub heap_room: u64,
    /// Which regions of the address space have their shadows reserved, and which are those shadows.
    pub shadowed: u128,
    pub shadows: u128,
    pub has_main_returned: bool,
    /// The address of `argv`, which is at the top of the main stack, if the executable is checked.
    pub arguments: u64,
    pub original_stack_limit: u64,
    pub options: options::Options,
    pub threads: threads::Threads,
    pub library: library::Memory,
    pub reports: report::Reports,
    pub units: units::Units,
    pub members: members::Members,
    pub heap: heap::Heap,
}

#[inline]
pub unsafe fn control() -> &'static mut Control {
    &mut *(CONTROL as *mut Control)
}

#[inline]
pub unsafe fn get() -> &'static mut State {
    &mut *(STATE as *mut State)
}

#[inline]
pub unsafe fn local() -> &'static mut Local {
    &mut *(machine::thread_pointer().wrapping_add(control().local_offset) as *mut Local)
}
