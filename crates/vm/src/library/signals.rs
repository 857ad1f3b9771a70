//! Signal handlers, and the long jumps that leave them.

use std::mem::offset_of;

use quad_host::process::set_errno;
use quad_host::signal::{self, CRASHES, Disposition};
use quad_ir::{Signature, Type};

use super::call::{Answer, LibraryCall, int};
use crate::machine::{Cpu, Unwind};
use crate::memory::{Datum, Intent};

const DEFAULT: u64 = libc::SIG_DFL as u64;
const IGNORED: u64 = libc::SIG_IGN as u64;

// Where glibc's `jmp_buf` says whether it has a mask, and keeps it.
const HAS_MASK: u64 = 64;
const MASK: u64 = 72;

/// What the program has asked for a signal.
#[derive(Debug, Clone, Copy, Default)]
pub struct Action {
    handler: u64,
    mask: u64,
    flags: i32,
}

/// The VM says where the program was before one of these ends it.
fn is_reported(signal: i32) -> bool {
    CRASHES.contains(&signal) || signal == libc::SIGINT || signal == libc::SIGABRT
}

fn apply(
    signal: i32,
    Action {
        handler,
        mask,
        flags,
    }: Action,
) -> bool {
    let disposition = match handler {
        DEFAULT if !is_reported(signal) => Disposition::Default,
        IGNORED if !CRASHES.contains(&signal) => Disposition::Ignored,
        // A crash leaves its handler by a jump, and so must not be blocked there.
        DEFAULT | IGNORED => Disposition::Forwarded {
            flags: libc::SA_NODEFER,
            mask: 0,
        },
        _ => Disposition::Forwarded { flags, mask },
    };
    signal::dispose(signal, disposition)
}

/// Undoes what Quad and Rust's runtime have done to the signals.
pub fn reset() {
    for signal in
        CRASHES
            .into_iter()
            .chain([libc::SIGINT, libc::SIGTERM, libc::SIGABRT, libc::SIGPIPE])
    {
        apply(signal, Action::default());
    }
}

/// Gives the old action, unless the new one is refused.
fn exchange(cpu: &mut Cpu, signal: i32, new: Option<Action>) -> Option<Action> {
    let inherited = || Action {
        handler: if signal::is_ignored(signal) {
            IGNORED
        } else {
            DEFAULT
        },
        ..Action::default()
    };
    let old = cpu
        .library
        .signal_actions
        .get(&signal)
        .copied()
        .unwrap_or_else(inherited);
    if !(1..=libc::SIGRTMAX()).contains(&signal) || new.is_some_and(|new| !apply(signal, new)) {
        set_errno(libc::EINVAL);
        return None;
    }
    cpu.library
        .signal_actions
        .insert(signal, new.unwrap_or(old));
    Some(old)
}

pub fn signal(call: &mut LibraryCall, flags: i32) -> Answer {
    let (signal, handler) = (call.int(0), call.pointer(1).address);
    Ok(exchange(
        call.cpu,
        signal,
        Some(Action {
            handler,
            mask: 0,
            flags,
        }),
    )
    .map_or(libc::SIG_ERR as u64, |old| old.handler)
    .into())
}

pub fn sigaction(call: &mut LibraryCall) -> Answer {
    let (mask, flags) = (
        offset_of!(libc::sigaction, sa_mask) as u64,
        offset_of!(libc::sigaction, sa_flags) as u64,
    );
    let (signal, new, old, size) = (
        call.int(0),
        call.pointer(1),
        call.pointer(2),
        size_of::<libc::sigaction>() as u64,
    );
    let action = (new.address != 0).then(|| {
        let site = call.reach(new, size, Intent::Read);
        let mut read = |offset, size| call.cpu.read(site.plus(offset), size).bits;
        Action {
            handler: read(0, 8) as u64,
            mask: read(mask, 8) as u64,
            flags: read(flags, 4) as i32,
        }
    });
    let Some(previous) = exchange(call.cpu, signal, action) else {
        return int(-1);
    };
    if old.address != 0 {
        let site = call.reach(old, size, Intent::Write);
        call.cpu.set_bytes(site, 0, size);
        for (offset, size, value) in [
            (0, 8, previous.handler),
            (mask, 8, previous.mask),
            (flags, 4, previous.flags as u64),
        ] {
            call.cpu.write(site.plus(offset), size, value.into());
        }
    }
    int(0)
}

pub fn handle_signal(cpu: &mut Cpu, signal: i32, arguments: [u64; 3]) -> Result<(), Unwind> {
    let action = cpu
        .library
        .signal_actions
        .get(&signal)
        .copied()
        .unwrap_or_default();
    match (action.handler, signal) {
        (IGNORED, _) => return Ok(()),
        (DEFAULT, libc::SIGINT) => cpu.die(signal, "the program was interrupted"),
        (DEFAULT, libc::SIGABRT) => cpu.die(signal, "the program aborted"),
        (DEFAULT, _) => cpu.die(signal, &format!("the program was ended by signal {signal}")),
        _ if action.flags & libc::SA_RESETHAND != 0 => {
            _ = exchange(cpu, signal, Some(Action::default()))
        }
        _ => {}
    }
    let signature = Signature::scalar(&[Type::I32, Type::Ptr, Type::Ptr], Type::Void);
    cpu.call_pointer(
        action.handler.into(),
        &signature,
        &arguments.map(Datum::from),
    )
    .map(drop)
}

pub fn set_jump(call: &mut LibraryCall, saves_mask: bool) -> Answer {
    let buffer = call.pointer(0);
    call.cpu.save_context(buffer);
    call.store(buffer.plus(HAS_MASK), 4, u64::from(saves_mask).into());
    if saves_mask {
        call.store(buffer.plus(MASK), 8, signal::blocked().into());
    }
    int(0)
}

pub fn sigsetjmp(call: &mut LibraryCall) -> Answer {
    let saves_mask = call.int(1) != 0;
    set_jump(call, saves_mask)
}

pub fn long_jump(call: &mut LibraryCall) -> Answer {
    let (buffer, value) = (call.pointer(0), call.int(1));
    if call.load(buffer.plus(HAS_MASK), 4).bits != 0 {
        signal::block_only(call.load(buffer.plus(MASK), 8).bits as u64);
    }
    Err(call
        .cpu
        .restore_context(buffer, if value == 0 { 1 } else { value as u32 }))
}
