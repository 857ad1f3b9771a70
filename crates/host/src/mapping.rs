//! Address space, for data and for machine code.

use std::ffi::c_int;
use std::{io, ptr};

pub const PAGE: u64 = 4096;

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

    #[inline]
    pub fn read<const N: usize>(&self, address: u64) -> [u8; N] {
        // SAFETY: the range is mapped.
        unsafe { self.pointer(address, N as u64).cast::<[u8; N]>().read() }
    }

    #[inline]
    pub fn bytes(&self, address: u64, size: u64) -> &[u8] {
        // SAFETY: the range is mapped, and writing it needs `&mut self`.
        unsafe { std::slice::from_raw_parts(self.pointer(address, size), size as usize) }
    }

    #[inline]
    pub fn bytes_mut(&mut self, address: u64, size: u64) -> &mut [u8] {
        // SAFETY: the range is mapped, and borrowed with `self`.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(address, size), size as usize) }
    }

    /// The two ranges may overlap.
    #[inline]
    pub fn copy(&mut self, to: u64, from: u64, size: u64) {
        // SAFETY: both ranges are mapped.
        unsafe {
            ptr::copy(
                self.pointer(from, size),
                self.pointer(to, size),
                size as usize,
            )
        }
    }

    /// Zeroes a range, and gives its whole pages back to the system.
    pub fn release(&mut self, address: u64, size: u64) {
        let end = address + size;
        let first = address.next_multiple_of(PAGE).min(end);
        let last = (end - end % PAGE).max(first);
        self.bytes_mut(address, first - address).fill(0);
        self.bytes_mut(last, end - last).fill(0);
        self.advise(first, last - first, libc::MADV_DONTNEED);
    }

    fn advise(&self, address: u64, size: u64, advice: c_int) {
        // SAFETY: the range is ours. Only `release` gives advice that changes its contents.
        crate::process::keeping_errno(|| unsafe {
            libc::madvise(self.pointer(address, size).cast(), size as usize, advice)
        });
    }

    pub(crate) fn protect(&mut self, address: u64, size: u64, protection: c_int) -> io::Result<()> {
        let first = address - address % PAGE;
        let size = address + size - first;
        // SAFETY: the range is ours, and `CodeSpace` makes it writable again before it writes.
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

/// Machine code that grows at its end. It is never writable and executable at once.
pub struct CodeSpace {
    memory: Reservation,
    used: u64,
}

impl CodeSpace {
    pub fn new(capacity: u64) -> io::Result<CodeSpace> {
        Ok(CodeSpace {
            memory: Reservation::new(capacity)?,
            used: 0,
        })
    }

    /// Where the next piece will go.
    pub fn next_address(&self) -> u64 {
        self.memory.start + self.used
    }

    /// Adds a piece, and gives its address. No thread may run the last page meanwhile.
    pub fn append(&mut self, code: &[u8]) -> io::Result<u64> {
        const ALIGN: u64 = 32;
        let address = self.next_address();
        let size = code.len() as u64;
        if self.used + size > self.memory.size {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        if !address.is_multiple_of(PAGE) {
            self.memory
                .protect(address, 1, libc::PROT_READ | libc::PROT_WRITE)?;
        }
        self.memory.bytes_mut(address, size).copy_from_slice(code);
        self.memory
            .protect(address, size, libc::PROT_READ | libc::PROT_EXEC)?;
        self.used = (self.used + size).next_multiple_of(ALIGN);
        Ok(address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Registers, call};

    #[test]
    fn release_zeroes_exactly_its_range() {
        let mut memory = Reservation::new(4 * PAGE).unwrap();
        let start = memory.start();
        memory.bytes_mut(start, 4 * PAGE).fill(7);
        memory.release(start + 10, 3 * PAGE);
        let zeros = memory
            .bytes(start, 4 * PAGE)
            .iter()
            .filter(|&&byte| byte == 0)
            .count();
        assert_eq!(
            (
                zeros as u64,
                memory.read(start + 9),
                memory.read(start + 3 * PAGE + 9)
            ),
            (3 * PAGE, [7, 0], [0, 7])
        );
    }

    #[test]
    fn earlier_code_still_runs_after_more_is_added() {
        let mut space = CodeSpace::new(PAGE).unwrap();
        // mov $N, %eax; ret
        let pieces = [1, 2].map(|answer| space.append(&[0xb8, answer, 0, 0, 0, 0xc3]).unwrap());
        let answers = pieces.map(|address| {
            let mut registers = Registers::default();
            // SAFETY: the code above is a whole function.
            unsafe { call(address, &mut registers, &[]) };
            registers.integers[0]
        });
        assert_eq!(answers, [1, 2]);
        assert!(space.append(&[0; PAGE as usize]).is_err());
    }
}
