//! A module's thread-local variables. The dynamic linker knows nothing of the module, so it has its own `__tls_get_addr`.

use std::collections::HashMap;
use std::ffi::c_void;
use std::io;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::Reservation;

pub struct ThreadStorage {
    /// The addresses of the initial values.
    image: Range<u64>,
    key: libc::pthread_key_t,
    /// Each thread's copy, by its address. A word that points back here follows the variables.
    copies: Mutex<HashMap<u64, Reservation>>,
}

impl ThreadStorage {
    pub fn new(image: Range<u64>) -> io::Result<Box<ThreadStorage>> {
        let mut key = 0;
        // SAFETY: the call writes the key.
        match unsafe { libc::pthread_key_create(&mut key, Some(release)) } {
            0 => Ok(Box::new(ThreadStorage {
                image,
                key,
                copies: Mutex::default(),
            })),
            code => Err(io::Error::from_raw_os_error(code)),
        }
    }

    fn size(&self) -> u64 {
        self.image.end - self.image.start
    }

    /// Makes this thread's copy, and gives the address of the word after it.
    ///
    /// # Safety
    /// The image must still be mapped.
    #[cold]
    unsafe fn add_copy(&self) -> u64 {
        let mut copy = Reservation::new(self.size() + 8).unwrap_or_else(|_| std::process::abort());
        let start = copy.start();
        let end = start + self.size();
        // SAFETY: the caller vouches for the image.
        let image = unsafe {
            std::slice::from_raw_parts(self.image.start as *const u8, self.size() as usize)
        };
        copy.bytes_mut(start, self.size()).copy_from_slice(image);
        copy.bytes_mut(end, 8)
            .copy_from_slice(&(&raw const *self as u64).to_le_bytes());
        self.copies
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(end, copy);
        // SAFETY: the key exists.
        unsafe { libc::pthread_setspecific(self.key, end as *const c_void) };
        end
    }
}

impl Drop for ThreadStorage {
    fn drop(&mut self) {
        // SAFETY: the key exists. Once it is gone, `release` is no longer called for it.
        unsafe { libc::pthread_key_delete(self.key) };
    }
}

/// Frees the copy of a thread that is ending.
unsafe extern "C" fn release(end: *mut c_void) {
    // SAFETY: `add_copy` put the storage's address there, and the storage lives as long as its key.
    let storage = unsafe { &*end.cast::<*const ThreadStorage>().read_unaligned() };
    storage
        .copies
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .remove(&(end as u64));
}

/// `index` holds the storage's address and the variable's offset.
///
/// # Safety
/// The storage must be alive, and so must the image that it was made with.
pub unsafe extern "C" fn address_in_thread(index: &[u64; 2]) -> u64 {
    let [storage, offset] = *index;
    // SAFETY: the caller vouches for the address.
    let storage = unsafe { &*(storage as *const ThreadStorage) };
    // SAFETY: the key exists.
    let mut end = unsafe { libc::pthread_getspecific(storage.key) } as u64;
    if end == 0 {
        // SAFETY: the caller vouches for the image.
        end = keeping_errno(|| unsafe { storage.add_copy() });
    }
    end - storage.size() + offset
}

/// Runs `work` without letting loaded code see what it did to `errno`.
fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    let saved = std::io::Error::last_os_error().raw_os_error().unwrap_or(0);
    let result = work();
    // SAFETY: the address is this thread's own `errno`.
    unsafe { *libc::__errno_location() = saved };
    result
}
