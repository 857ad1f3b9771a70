//! Address space, for data and for machine code.

use std::ffi::c_int;
use std::{io, ptr};

/// The size of the kernel's pages.
pub fn page() -> u64 {
    // SAFETY: it only reads a constant of the process.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

/// A range of zeroed memory, whose pages cost nothing until they are touched.
pub struct Reservation {
    start: u64,
    size: u64,
}

impl Reservation {
    pub fn new(size: u64) -> io::Result<Reservation> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the kernel chooses an address that nothing else uses.
        let start = unsafe {
            libc::mmap(
                ptr::null_mut(),
                size as usize,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            )
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // A core dump would otherwise walk through all of it.
        let reservation = Reservation {
            start: start as u64,
            size,
        };
        reservation.advise(reservation.start, size, libc::MADV_DONTDUMP);
        Ok(reservation)
    }

    #[inline]
    pub fn start(&self) -> u64 {
        self.start
    }

    #[inline]
    fn pointer(&self, address: u64, size: u64) -> *mut u8 {
        assert!(
            size <= self.size && address.wrapping_sub(self.start) <= self.size - size,
            "outside the reservation"
        );
        address as *mut u8
    }

    pub fn read<const N: usize>(&self, address: u64) -> [u8; N] {
        // SAFETY: the range is mapped.
        unsafe { self.pointer(address, N as u64).cast::<[u8; N]>().read() }
    }

    #[inline]
    pub fn bytes_mut(&mut self, address: u64, size: u64) -> &mut [u8] {
        // SAFETY: the range is mapped, and borrowed with `self`.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(address, size), size as usize) }
    }

    fn advise(&self, address: u64, size: u64, advice: c_int) {
        // SAFETY: the range is ours, and no advice that is given changes its contents.
        unsafe { libc::madvise(self.pointer(address, size).cast(), size as usize, advice) };
    }

    pub(crate) fn protect(&mut self, address: u64, size: u64, protection: c_int) -> io::Result<()> {
        let first = address - address % page();
        let size = address + size - first;
        // SAFETY: the range is ours, and nothing writes to it once it is protected.
        match unsafe { libc::mprotect(self.pointer(first, size).cast(), size as usize, protection) }
        {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the range any more.
        unsafe { libc::munmap(self.start as *mut _, self.size as usize) };
    }
}
