//! Streams. An open one is a block of the heap, so a closed one is a freed block.

use quad_fault::Check;
use quad_fault::words::Intent;

use super::call::Call;
use crate::process::objects::{self, NULL_EXTENT, Owner, Pointer};
use crate::process::system::libc;
use crate::process::{access, heap, report, state};

pub struct Streams {
    /// The standard streams are not in the heap. These have been closed.
    closed: [u64; 3],
    has_buffers: bool,
    /// The buffers that the program has lent, each with its stream and its size.
    buffers: [(u64, Pointer, u64); 16],
}

#[inline]
pub unsafe fn require_open(call: &Call, stream: Pointer) {
    let streams = &state::get().library.streams;
    if !access::is_plainly_right(stream, 1, Intent::Read)
        || streams.closed.contains(&stream.address)
    {
        check_in_doubt(call, stream);
    }
    if streams.has_buffers
        && let Some(&(_, buffer, size)) =
            streams.buffers.iter().find(|lent| lent.0 == stream.address)
    {
        call.may_access(buffer, size, Intent::Write);
    }
}

unsafe fn check_in_doubt(call: &Call, stream: Pointer) {
    let name = call.name();
    if stream.address < NULL_EXTENT {
        let message = format_args!("'{name}' is given a null pointer as its stream");
        return report::fault(Check::NullDeref, Some(call.site), message, |notes| {
            notes.help(format_args!(
                "a function that opens something returns NULL when it fails"
            ));
        });
    }
    let owner = objects::owner(stream);
    let is_closed = match owner {
        Owner::Dead(_) | Owner::Forgotten(_) => heap::contains(stream.address),
        _ => state::get()
            .library
            .streams
            .closed
            .contains(&stream.address),
    };
    if !is_closed {
        call.may_access(stream, 1, Intent::Read);
        return;
    }
    let check = if name.contains("close") {
        Check::DoubleFree
    } else {
        Check::UseAfterFree
    };
    let message = format_args!("'{name}' is given a stream that is already closed");
    report::fault(check, Some(call.site), message, |notes| {
        if let Owner::Dead(block) = owner
            && let Some(site) = heap::trails::sites(heap::freed_by(block.start)).next()
        {
            notes.add(site, format_args!("it was closed here"));
        }
    });
}

pub unsafe fn close(stream: u64) {
    let streams = &mut state::get().library.streams;
    for (closed, standard) in
        streams
            .closed
            .iter_mut()
            .zip([libc::stdin, libc::stdout, libc::stderr])
    {
        if standard == stream && !heap::contains(stream) {
            *closed = stream;
        }
    }
    lend_buffer(stream, Pointer::new(0, 0), 0);
}

pub unsafe fn reopen(stream: u64) {
    for closed in &mut state::get().library.streams.closed {
        if *closed == stream {
            *closed = 0;
        }
    }
    lend_buffer(stream, Pointer::new(0, 0), 0);
}

/// A null buffer takes back the one that the stream has.
pub unsafe fn lend_buffer(stream: u64, buffer: Pointer, size: u64) {
    let streams = &mut state::get().library.streams;
    if let Some(lent) = streams.buffers.iter_mut().find(|lent| lent.0 == stream) {
        lent.0 = 0;
    }
    if buffer.address != 0
        && let Some(free) = streams.buffers.iter_mut().find(|lent| lent.0 == 0)
    {
        *free = (stream, buffer, size);
        streams.has_buffers = true;
    }
}
