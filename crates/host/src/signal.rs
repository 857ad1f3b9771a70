//! Ends this process by a signal.

use std::ffi::c_int;

/// Ends the process as `signal` does when nothing handles it.
pub fn die_by(signal: c_int) -> ! {
    // SAFETY: zeroes are a valid set of signals, and the calls touch no other memory.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}
