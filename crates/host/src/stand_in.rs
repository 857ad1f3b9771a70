//! Runs a program so that this process seems to be it, and yet can clean up afterwards.

use std::io;
use std::mem::zeroed;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::ptr::null_mut;

/// Starts the program and waits for it. Meanwhile it gets the signals that other processes send to this one, and it is
/// the only one to have standard input and output open. Afterwards those signals stay blocked.
pub fn stand_in_for(mut command: Command) -> io::Result<ExitStatus> {
    // SAFETY: zeroes are valid for these records, and what runs between `fork` and `exec` is only system calls.
    unsafe {
        let mut awaited = zeroed();
        let mut original = zeroed();
        libc::sigfillset(&mut awaited);
        // A shell must see this process stop when its job does.
        for signal in [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU] {
            libc::sigdelset(&mut awaited, signal);
        }
        libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut original);
        let on_child = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        command.pre_exec(move || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::signal(libc::SIGCHLD, on_child);
            libc::sigprocmask(libc::SIG_SETMASK, &original, null_mut());
            Ok(())
        });
        let mut child = command.spawn()?;
        let id = child.id() as libc::pid_t;
        libc::close(0);
        libc::close(1);
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            let mut information: libc::siginfo_t = zeroed();
            let signal = libc::sigwaitinfo(&awaited, &mut information);
            // What a terminal sends, or the program itself to its group, has reached the program already.
            if signal > 0 && information.si_code <= 0 && information.si_pid() != id {
                libc::kill(id, signal);
            }
        }
    }
}
