//! Puts off the signals that would end the process, while it has something to clean up.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Once};

use signal_hook::consts::signal::*;

/// Those that end a process from outside, or at a limit. `SIGPIPE` is not one: Rust ignores it, and the write fails.
#[cfg(unix)]
const FATAL_SIGNALS: &[c_int] = &[
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGVTALRM,
    SIGPROF,
];
#[cfg(not(unix))]
const FATAL_SIGNALS: &[c_int] = &[SIGINT, SIGTERM];

/// A process needs only one.
pub struct Interrupts {
    /// The handlers wait until they are needed, so that a program which `quad run` starts does not find them.
    handlers: Once,
    are_immediate: Arc<AtomicBool>,
    /// The signal that has been put off, or zero.
    postponed: Arc<AtomicUsize>,
}

impl Default for Interrupts {
    fn default() -> Self {
        Self {
            handlers: Once::new(),
            are_immediate: Arc::new(true.into()),
            postponed: Arc::default(),
        }
    }
}

impl Interrupts {
    /// Runs `work`, and removes `folder` before obeying a signal that comes meanwhile.
    pub fn removing_if_interrupted<T>(
        &self,
        folder: &std::path::Path,
        work: impl FnOnce() -> T,
    ) -> T {
        self.postponed_during(|| {
            let result = work();
            if self.postponed.load(SeqCst) != 0 {
                let _ = std::fs::remove_dir_all(folder);
            }
            result
        })
    }

    /// Runs `work`, which cleans up after itself, and only then obeys a signal that came meanwhile.
    pub fn postponed_during<T>(&self, work: impl FnOnce() -> T) -> T {
        self.handlers.call_once(|| self.install_handlers());
        let were_immediate = self.are_immediate.swap(false, SeqCst);
        let result = work();
        self.are_immediate.store(were_immediate, SeqCst);
        let signal = self.postponed.load(SeqCst);
        if signal != 0 && were_immediate {
            let _ = signal_hook::low_level::emulate_default_handler(signal as c_int);
        }
        result
    }

    fn install_handlers(&self) {
        for &signal in FATAL_SIGNALS {
            // `nohup` and background jobs ignore some, for this process and for those that it starts.
            if !has_default_action(signal) {
                continue;
            }
            // These fail only for a signal that cannot be caught.
            let _ =
                signal_hook::flag::register_conditional_default(signal, self.are_immediate.clone());
            let _ =
                signal_hook::flag::register_usize(signal, self.postponed.clone(), signal as usize);
        }
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn has_default_action(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid record, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_DFL
    }
}

#[cfg(not(unix))]
fn has_default_action(_: c_int) -> bool {
    true
}
