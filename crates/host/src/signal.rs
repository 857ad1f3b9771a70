//! Takes signals to the guest, at moments when it can bear them.
//!
//! One that comes at a bad moment is blocked and queued again, so the kernel keeps it, with all its details, until the
//! thread's next excursion.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{mem, ptr};

use crate::callback::GUEST;
use crate::excursion::{self, Abandoned, Signals};
use crate::process::keeping_errno;

/// The signals that the processor raises for a bad instruction or address.
pub const CRASHES: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL];

/// A set of signals, with bit 0 for signal 1.
pub type Mask = u64;

thread_local! {
    static DEFERRED: AtomicU64 = const { AtomicU64::new(0) };
}

/// What the kernel does with a signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Default,
    Ignored,
    /// It goes to the guest, with these `SA_` flags, and these signals blocked meanwhile.
    Forwarded {
        flags: c_int,
        mask: Mask,
    },
}

/// Says whether the kernel agreed.
pub fn dispose(signal: c_int, disposition: Disposition) -> bool {
    let (handler, flags, mask) = match disposition {
        Disposition::Default => (libc::SIG_DFL, 0, 0),
        Disposition::Ignored => (libc::SIG_IGN, 0, 0),
        // The guest needs more stack than a program sets aside, and a deferred signal comes twice.
        Disposition::Forwarded { flags, mask } => (
            handle as *const () as usize,
            flags & !(libc::SA_ONSTACK | libc::SA_RESETHAND) | libc::SA_SIGINFO,
            mask,
        ),
    };
    let action = libc::sigaction {
        sa_sigaction: handler,
        sa_mask: set_of(mask),
        sa_flags: flags,
        sa_restorer: None,
    };
    // SAFETY: the action is whole, and `handle` has the type that `SA_SIGINFO` asks for.
    unsafe { libc::sigaction(signal, &action, ptr::null_mut()) == 0 }
}

pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid action, which the call only writes.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

fn set_of(mask: Mask) -> libc::sigset_t {
    let mut words = [0_u64; 16];
    words[0] = mask;
    // SAFETY: a set is an array of words.
    unsafe { mem::transmute(words) }
}

fn change_mask(how: c_int, mask: Mask) -> Mask {
    let mut old = set_of(0);
    // SAFETY: both sets are whole, and a set starts with the word for the first 64 signals.
    unsafe {
        libc::pthread_sigmask(how, &set_of(mask), &mut old);
        (&raw const old).cast::<Mask>().read()
    }
}

/// The signals that the guest has blocked on this thread.
pub fn blocked() -> Mask {
    change_mask(libc::SIG_BLOCK, 0) & !DEFERRED.with(|deferred| deferred.load(Relaxed))
}

pub fn block_only(mask: Mask) {
    change_mask(libc::SIG_SETMASK, mask);
}

#[inline]
pub fn are_any_deferred() -> bool {
    DEFERRED.with(|deferred| deferred.load(Relaxed) != 0)
}

#[inline]
pub(crate) fn deliver_deferred() {
    if are_any_deferred() {
        change_mask(
            libc::SIG_UNBLOCK,
            DEFERRED.with(|deferred| deferred.swap(0, Relaxed)),
        );
    }
}

/// Ends the process as `signal` does when nothing handles it.
pub fn die_by(signal: c_int) -> ! {
    dispose(signal, Disposition::Default);
    change_mask(libc::SIG_UNBLOCK, 1 << (signal - 1));
    // SAFETY: neither call touches memory.
    unsafe {
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}

extern "C" fn handle(signal: c_int, details: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes whole records. This frame owns nothing, and the guest has returned before any jump.
    unsafe {
        let is_from_processor = CRASHES.contains(&signal) && (*details).si_code > 0;
        if is_from_processor {
            excursion::abandon(Abandoned::Crashed {
                signal,
                address: (*details).si_addr() as u64,
            });
            die_by(signal);
        }
        if excursion::signals() == Signals::Deferred {
            DEFERRED.with(|deferred| deferred.fetch_or(1 << (signal - 1), Relaxed));
            libc::sigaddset(
                &raw mut (*context.cast::<libc::ucontext_t>()).uc_sigmask,
                signal,
            );
            change_mask(libc::SIG_BLOCK, 1 << (signal - 1));
            keeping_errno(|| {
                libc::syscall(
                    libc::SYS_rt_tgsigqueueinfo,
                    libc::getpid(),
                    libc::gettid(),
                    signal,
                    details,
                )
            });
        } else if let Some(guest) = GUEST.get()
            && excursion::at_home(|| {
                guest.signalled(signal, [signal as u64, details as u64, context as u64])
            })
            .is_break()
        {
            excursion::abandon(Abandoned::Unwound);
        }
    }
}
