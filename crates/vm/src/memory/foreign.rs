//! Memory that the VM does not own. The program may have made the address up, so a crash is an answer.

#![allow(unsafe_code, reason = "a C program may touch any address")]

use quad_host::{Signals, excursion};

/// The address cannot be read or written.
#[derive(Debug)]
pub struct Unmapped;

pub fn read_foreign(address: u64, bytes: &mut [u8]) -> Result<(), Unmapped> {
    copy(bytes.as_mut_ptr() as u64, address, bytes.len())
}

pub fn write_foreign(address: u64, bytes: &[u8]) -> Result<(), Unmapped> {
    copy(address, bytes.as_ptr() as u64, bytes.len())
}

fn copy(to: u64, from: u64, size: usize) -> Result<(), Unmapped> {
    // SAFETY: the closure owns nothing. Running the program means trusting it with foreign memory, as the manual says.
    unsafe {
        excursion(Signals::Deferred, || {
            _ = libc::memmove(to as *mut _, from as *const _, size)
        })
    }
    .map_err(|_| Unmapped)
}
