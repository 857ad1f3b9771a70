//! Says where a program was when it crashed or was stopped. A handler of the program's own takes the place of these.

use quad_fault::Check;

use super::machine::{ADDRESS_LIMIT, CONTEXT_INSTRUCTION, CONTEXT_STACK_POINTER};
use super::objects::NULL_EXTENT;
use super::start::region_set;
use super::state::{self, STATE};
use super::system::{self, Mapped, libc};
use super::{overflow, report, shadow};
use crate::interface::ENTRIES;

const INTERRUPT: i32 = 2;
pub const ABORT: i32 = 6;
const SEGMENTATION_FAULT: i32 = 11;

type Handler = unsafe extern "C" fn(i32, &Information, u64);

#[repr(C)]
struct Information {
    signal: i32,
    error: i32,
    /// Positive if the kernel has sent it.
    code: i32,
    address: u64,
}

unsafe fn set_action(signal: i32, handler: u64) {
    const WITH_INFORMATION_ON_SIGNAL_STACK_NOT_BLOCKED: u32 = 0x4800_0004;
    let action = libc::SignalAction {
        handler,
        mask: [0; 16],
        flags: WITH_INFORMATION_ON_SIGNAL_STACK_NOT_BLOCKED,
        restorer: 0,
    };
    libc::__sigaction(signal, &action, core::ptr::null_mut());
}

/// Handles `signal`, unless it is ignored or has a handler already.
unsafe fn handle(signal: i32, handler: Handler) {
    let mut old: libc::SignalAction = core::mem::zeroed();
    libc::__sigaction(signal, core::ptr::null(), &mut old);
    if old.handler == 0 {
        set_action(signal, handler as usize as u64);
    }
}

pub unsafe fn die_of(signal: i32) {
    set_action(signal, 0);
    libc::raise(signal);
}

pub unsafe fn handle_crashes() {
    handle(SEGMENTATION_FAULT, on_crash);
}

pub unsafe fn explain_interruptions() {
    if state::get().options.explains_signals {
        handle(INTERRUPT, on_interruption);
        handle(ABORT, on_interruption);
    }
}

unsafe extern "C" fn on_interruption(signal: i32, _: &Information, _: u64) {
    let event = if signal == ABORT {
        "aborted"
    } else {
        "was interrupted"
    };
    report::signal(format_args!("the program {event}"));
    die_of(signal);
}

unsafe extern "C" fn on_crash(signal: i32, information: &Information, context: u64) {
    const FORBIDDEN: i32 = 2;
    const NO_ADDRESS: i32 = 0x80;
    if information.code <= 0 {
        return die_of(signal);
    }
    let mut address = information.address;
    if map_on_demand(address) {
        return;
    }
    let stack_pointer = *((context + CONTEXT_STACK_POINTER) as *const u64);
    if address.abs_diff(stack_pointer) < 1 << 16 {
        if overflow::grow_stack() {
            return;
        }
        overflow::explain(*((context + CONTEXT_INSTRUCTION) as *const u64));
    } else if information.code == NO_ADDRESS {
        report_access(
            Check::ObjectBounds,
            format_args!("an access at an address that is in no object"),
        );
    } else if address < NULL_EXTENT {
        report_access(
            Check::NullDeref,
            format_args!("an access through a null pointer"),
        );
    } else if address == *((context + CONTEXT_INSTRUCTION) as *const u64) {
        report::crash(
            Check::BadCall,
            None,
            format_args!("a call of address {address:#x}, where there is no function"),
            None,
        );
    } else if information.code == FORBIDDEN {
        report_access(
            Check::WriteToConst,
            format_args!("an access at address {address:#x}, which is protected"),
        );
    } else {
        let state = state::get();
        if state.shadows & region_set(address) != 0 {
            [address, ..] = shadow::origins(address);
        }
        report_access(
            Check::ObjectBounds,
            format_args!("an access at address {address:#x}, which is in no object"),
        );
    }
    // The access is made again, and ends the process as it would without checks.
    set_action(signal, 0);
}

unsafe fn report_access(check: Check, message: core::fmt::Arguments) {
    let help = format_args!(
        "the access was in or after this call, in code that is not checked or in memory that has no owner"
    );
    report::crash(check, None, message, Some(help));
}

/// Maps the part of a table or shadow that `address` is in, if that is what is missing.
unsafe fn map_on_demand(address: u64) -> bool {
    const PIECE: u64 = 64 << 10;
    if address >= ADDRESS_LIMIT {
        return false;
    }
    let is_in_program = state::get().shadowed & region_set(address) != 0;
    let is_shadow = !is_in_program && shadow::origins(address).into_iter().any(system::is_mapped);
    if !is_shadow && !(ENTRIES..STATE).contains(&address) {
        return false;
    }
    match system::reserve(address & !(PIECE - 1), PIECE) {
        Mapped::Newly => true,
        // Another thread may have been first.
        Mapped::Already => !system::read_memory(address, &mut [0]).is_empty(),
        Mapped::Refused => system::give_up(
            "Quad's checks have run out of address space; they need three times what the program uses, so raise 'ulimit -v'",
        ),
    }
}
