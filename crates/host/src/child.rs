//! Gives work a process of its own, as a program expects to have, without `exec`.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;

/// Runs `work` in a copy of this process, with these files as its standard streams, and waits for that to end.
/// The copy has one thread, so `work` must not need a lock that another thread may hold.
pub fn in_child(
    streams: [Option<BorrowedFd>; 3],
    work: impl FnOnce() -> i32,
) -> io::Result<ExitStatus> {
    // SAFETY: the copy never returns from here, and the calls take only numbers and a place for the status.
    unsafe {
        // What is buffered would otherwise be written twice.
        libc::fflush(std::ptr::null_mut());
        let child = libc::fork();
        if child == 0 {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            for (number, file) in (0..).zip(streams) {
                if let Some(file) = file {
                    libc::dup2(file.as_raw_fd(), number);
                }
            }
            for signal in [
                libc::SIGPIPE,
                libc::SIGSEGV,
                libc::SIGBUS,
                libc::SIGINT,
                libc::SIGTERM,
                libc::SIGHUP,
                libc::SIGXFSZ,
            ] {
                libc::signal(signal, libc::SIG_DFL);
            }
            libc::_exit(catch_unwind(AssertUnwindSafe(work)).unwrap_or(libc::EXIT_FAILURE));
        }
        if child < 0 {
            return Err(io::Error::last_os_error());
        }
        let mut status = 0;
        while libc::waitpid(child, &mut status, 0) < 0 {
            let error = io::Error::last_os_error();
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(ExitStatus::from_raw(status))
    }
}
