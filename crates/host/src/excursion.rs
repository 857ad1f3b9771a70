//! A stay in foreign code, which a crash or a jump out of a callback can cut short.

use std::arch::naked_asm;
use std::cell::Cell;

use crate::signal;

/// Why an excursion did not finish.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Abandoned {
    /// A callback or a signal handler asked for that.
    Unwound,
    Crashed {
        signal: i32,
        address: u64,
    },
}

/// What happens to a signal that arrives during an excursion.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signals {
    /// The guest gets it at once, and first those that were deferred.
    Delivered,
    Deferred,
}

struct State {
    /// The stack pointer to go back to, or zero if this thread is on no excursion.
    anchor: Cell<u64>,
    signals: Cell<Signals>,
    reason: Cell<Abandoned>,
}

thread_local! {
    static STATE: State = const {
        State { anchor: Cell::new(0), signals: Cell::new(Signals::Delivered), reason: Cell::new(Abandoned::Unwound) }
    };
}

/// Runs `work`, and comes back early if it crashes or a callback unwinds.
///
/// # Safety
/// `work` may be left at any instruction, so it must own nothing that needs dropping.
#[inline]
pub unsafe fn excursion<F: FnMut()>(signals: Signals, mut work: F) -> Result<(), Abandoned> {
    extern "C" fn run<F: FnMut()>(work: *mut ()) {
        // SAFETY: this is the pointer to `inner` below.
        unsafe { (*work.cast::<F>())() }
    }
    fn entry_of<F: FnMut()>(_: &F) -> extern "C" fn(*mut ()) {
        run::<F>
    }
    STATE.with(|state| {
        let outer_anchor = state.anchor.get();
        let outer_signals = state.signals.get();
        let mut inner = || {
            set_signals(state, signals);
            if signals == Signals::Delivered {
                signal::deliver_deferred();
            }
            work();
            set_signals(state, outer_signals);
        };
        // SAFETY: `inner` outlives the call.
        let is_finished = unsafe {
            anchored(
                (&raw mut inner).cast(),
                entry_of(&inner),
                state.anchor.as_ptr(),
            )
        };
        state.anchor.set(outer_anchor);
        if is_finished {
            Ok(())
        } else {
            Err(state.reason.get())
        }
    })
}

#[inline]
fn set_signals(state: &State, signals: Signals) {
    // A handler on this thread reads it between any two instructions.
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
    state.signals.set(signals);
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
}

/// Runs the guest's own code, which no signal may enter and no crash may leave.
pub(crate) fn at_home<T>(work: impl FnOnce() -> T) -> T {
    STATE.with(|state| {
        let signals = state.signals.get();
        set_signals(state, Signals::Deferred);
        let anchor = state.anchor.replace(0);
        let result = work();
        state.anchor.set(anchor);
        set_signals(state, signals);
        result
    })
}

pub(crate) fn signals() -> Signals {
    STATE.with(|state| state.signals.get())
}

/// Ends this thread's innermost excursion. Returns only if there is none.
///
/// # Safety
/// No Rust frame between here and there may own anything that needs dropping.
pub(crate) unsafe fn abandon(reason: Abandoned) {
    let anchor = STATE.with(|state| {
        if state.anchor.get() != 0 {
            set_signals(state, Signals::Deferred);
            state.reason.set(reason);
        }
        state.anchor.get()
    });
    if anchor != 0 {
        // SAFETY: `anchored` is still on the stack, with its saved registers at `anchor`.
        unsafe { return_to(anchor) }
    }
}

#[unsafe(naked)]
#[rustfmt::skip]
unsafe extern "C" fn anchored(data: *mut (), work: extern "C" fn(*mut ()), anchor: *mut u64) -> bool {
    naked_asm!(
        "push rbp", "push rbx", "push r12", "push r13", "push r14", "push r15", "push rax",
        "mov [rdx], rsp",
        "call rsi",
        "add rsp, 56", "mov eax, 1", "ret",
    )
}

#[unsafe(naked)]
#[rustfmt::skip]
unsafe extern "C" fn return_to(anchor: u64) -> ! {
    naked_asm!(
        "lea rsp, [rdi + 8]",
        "pop r15", "pop r14", "pop r13", "pop r12", "pop rbx", "pop rbp",
        "xor eax, eax", "ret",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_innermost_excursion_is_abandoned() {
        let (mut inner, mut went_on) = (Ok(()), false);
        // SAFETY: the closures own nothing.
        let outer = unsafe {
            excursion(Signals::Deferred, || {
                inner = excursion(Signals::Deferred, || {
                    abandon(Abandoned::Unwound);
                    went_on = true;
                });
            })
        };
        assert_eq!(
            (outer, inner, went_on),
            (Ok(()), Err(Abandoned::Unwound), false)
        );
    }
}
