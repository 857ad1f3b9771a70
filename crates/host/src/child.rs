//! Gives work a process of its own, as a program expects to have, without `exec`.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;

use crate::Module;

unsafe extern "C" {
    fn __cxa_atexit(
        handler: extern "C" fn(*mut c_void),
        argument: *mut c_void,
        handle: *mut c_void,
    ) -> c_int;
    static mut program_invocation_name: *const c_char;
    static mut program_invocation_short_name: *const c_char;
}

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

/// Runs `module` as a program, in a process of its own. The first of `arguments` is its name.
///
/// # Safety
/// The module's code runs, and `main` must be the address of its function of that name.
pub unsafe fn run_program(
    mut module: Module,
    main: u64,
    arguments: &[OsString],
) -> io::Result<ExitStatus> {
    type Main = unsafe extern "C" fn(c_int, *const *const c_char, u64) -> c_int;
    extern "C" fn stop(module: *mut c_void) {
        // SAFETY: it is the module below, whose frame lasts until the process ends.
        unsafe { &mut *module.cast::<Module>() }.stop();
    }
    let strings = arguments
        .iter()
        .map(|argument| CString::new(argument.as_bytes()))
        .collect::<Result<Vec<_>, _>>()?;
    let pointers: Vec<*const c_char> = strings
        .iter()
        .map(|string| string.as_ptr())
        .chain([std::ptr::null()])
        .collect();
    // SAFETY: the caller vouches for `main`. The strings and the module outlive the process.
    in_child([None; 3], || unsafe {
        program_invocation_name = pointers[0];
        program_invocation_short_name = pointers[0];
        __cxa_atexit(stop, (&raw mut module).cast(), std::ptr::null_mut());
        crate::process::set_errno(0);
        module.start(&pointers);
        let main = std::mem::transmute::<u64, Main>(main);
        let environment = crate::process::environment();
        libc::exit(main(strings.len() as c_int, pointers.as_ptr(), environment))
    })
}
