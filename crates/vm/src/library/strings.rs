//! The functions of `<string.h>` that write, or that must stop reading at just the right byte.

use super::call::{Answer, LibraryCall, Text, int};
use crate::machine::{Pace, Site};
use crate::memory::{Datum, Intent, Pointer};

/// Which end of what it has written a function returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returns {
    Start,
    End,
}

impl Returns {
    fn of(self, start: Pointer, length: u64) -> Answer {
        Ok(if self == Returns::End {
            start.plus(length)
        } else {
            start
        }
        .into())
    }
}

fn check_apart(call: &mut LibraryCall, to: (Pointer, u64), from: (Pointer, u64)) {
    call.cpu.check_apart(Some(call.name), to, from);
}

pub fn copy(call: &mut LibraryCall, unit: u64, returns: Returns) -> Answer {
    let (to, from, size) = (
        call.pointer(0),
        call.pointer(1),
        call.size(2).saturating_mul(unit),
    );
    if size > 0 {
        let (source, destination) = (
            call.reach(from, size, Intent::Read),
            call.reach(to, size, Intent::Write),
        );
        check_apart(call, (to, size), (from, size));
        call.cpu.transfer(destination, source, size);
    }
    returns.of(to, size)
}

pub fn shift(call: &mut LibraryCall, to: usize, from: usize) -> Answer {
    let (to, from, size) = (call.pointer(to), call.pointer(from), call.size(2));
    if size > 0 {
        let (source, destination) = (
            call.reach(from, size, Intent::Read),
            call.reach(to, size, Intent::Write),
        );
        call.cpu.transfer(destination, source, size);
    }
    Ok(to.into())
}

fn fill(call: &mut LibraryCall, to: Pointer, byte: u8, size: u64) -> Answer {
    let site = call.reach(to, size, Intent::Write);
    call.cpu.set_bytes(site, byte, size);
    Ok(to.into())
}

pub fn memset(call: &mut LibraryCall) -> Answer {
    let (to, byte, size) = (call.pointer(0), call.int(1), call.size(2));
    fill(call, to, byte as u8, size)
}

pub fn bzero(call: &mut LibraryCall) -> Answer {
    let (to, size) = (call.pointer(0), call.size(1));
    fill(call, to, 0, size)
}

/// The first place within `size` bytes at which two ranges differ, or both end a string, with the two bytes there.
fn first_difference(
    call: &mut LibraryCall,
    sites: [Site; 2],
    size: u64,
    is_text: bool,
) -> Option<(u64, [u8; 2])> {
    let search = |left: &[u8], right: &[u8]| {
        let position = left
            .iter()
            .zip(right)
            .position(|(left, right)| left != right || (is_text && *left == 0))?;
        Some((position as u64, [left[position], right[position]]))
    };
    if sites.iter().any(|site| site.is_foreign()) {
        const PIECE: u64 = 1024;
        return (0..size).step_by(PIECE as usize).find_map(|offset| {
            let [left, right] =
                sites.map(|site| call.bytes(site.plus(offset), PIECE.min(size - offset)));
            search(&left, &right).map(|(position, bytes)| (offset + position, bytes))
        });
    }
    let [left, right] = sites.map(|site| call.cpu.memory.bytes(site.pointer.address, size));
    if !is_text && left == right {
        None
    } else {
        search(left, right)
    }
}

/// Checks the bytes that decided a comparison, and gives its result.
fn ordering(
    call: &mut LibraryCall,
    pointers: [Pointer; 2],
    size: u64,
    difference: Option<(u64, [u8; 2])>,
) -> Answer {
    let (seen, [left, right]) =
        difference.map_or((size, [0, 0]), |(position, bytes)| (position + 1, bytes));
    for pointer in pointers {
        call.inspect(pointer, seen);
    }
    int(i32::from(left) - i32::from(right))
}

pub fn memcmp(call: &mut LibraryCall) -> Answer {
    let (pointers, size) = ([call.pointer(0), call.pointer(1)], call.size(2));
    let sites = pointers.map(|pointer| call.reach(pointer, size, Intent::Read));
    let difference = first_difference(call, sites, size, false);
    ordering(call, pointers, size, difference)
}

pub fn strncmp(call: &mut LibraryCall) -> Answer {
    let (pointers, limit) = ([call.pointer(0), call.pointer(1)], call.size(2));
    if limit == 0 {
        return int(0);
    }
    let rooms = pointers.map(|pointer| {
        call.room(pointer)
            .unwrap_or_else(|| call.text_at(pointer, limit, 1).length + 1)
    });
    let size = limit.min(rooms[0]).min(rooms[1]);
    let sites = pointers.map(|pointer| call.reach(pointer, size, Intent::Read));
    match first_difference(call, sites, size, true) {
        None if size < limit => {
            ordering(call, pointers, size + 1, None)?;
            call.forward(Pace::Quick)
        }
        difference => ordering(call, pointers, size, difference),
    }
}

pub fn memchr(call: &mut LibraryCall) -> Answer {
    let (start, byte, size) = (call.pointer(0), call.int(1) as u8, call.size(2));
    let Some(room) = (size > 0).then(|| call.room(start)).flatten() else {
        return call.forward(Pace::Quick);
    };
    let found = memchr::memchr(byte, call.cpu.memory.bytes(start.address, size.min(room)));
    call.inspect(start, found.map_or(size, |position| position as u64 + 1));
    Ok(found.map_or(Datum::default(), |position| {
        start.plus(position as u64).into()
    }))
}

pub fn strnlen(call: &mut LibraryCall) -> Answer {
    let (start, limit) = (call.pointer(0), call.size(1));
    Ok(call.text_at(start, limit, 1).length.into())
}

/// Writes `text`, and then zeros up to `size` bytes.
fn write_text(call: &mut LibraryCall, to: Pointer, text: Text, size: u64) {
    let site = call.reach(to, size, Intent::Write);
    if to.address != text.site.pointer.address {
        check_apart(
            call,
            (to, size),
            (text.site.pointer, (text.length + 1).min(size)),
        );
    }
    call.cpu.transfer(site, text.site, text.length);
    call.cpu
        .set_bytes(site.plus(text.length), 0, size - text.length);
}

pub fn copy_text(call: &mut LibraryCall, unit: usize, returns: Returns) -> Answer {
    let (to, from) = (call.pointer(0), call.pointer(1));
    let text = call.text_at(from, u64::MAX, unit);
    write_text(call, to, text, text.length + unit as u64);
    returns.of(to, text.length)
}

pub fn copy_padded(call: &mut LibraryCall, returns: Returns) -> Answer {
    let (to, from, size) = (call.pointer(0), call.pointer(1), call.size(2));
    let text = call.text_at(from, size, 1);
    write_text(call, to, text, size);
    returns.of(to, text.length)
}

pub fn append(call: &mut LibraryCall, limit: u64, unit: usize) -> Answer {
    let (to, from) = (call.pointer(0), call.pointer(1));
    let (old, text) = (
        call.text_at(to, u64::MAX, unit),
        call.text_at(from, limit, unit),
    );
    let (end, size) = (to.plus(old.length), text.length + unit as u64);
    let site = call.reach(end, size, Intent::Write);
    check_apart(call, (end, size), (from, size.min(limit)));
    call.cpu.transfer(site, text.site, text.length);
    call.cpu.set_bytes(site.plus(text.length), 0, unit as u64);
    Ok(to.into())
}

pub fn strncat(call: &mut LibraryCall) -> Answer {
    let limit = call.size(2);
    append(call, limit, 1)
}

pub fn strsep(call: &mut LibraryCall) -> Answer {
    let (cursor, delimiters) = (call.pointer(0), call.text(1).site.pointer);
    let start = call.load(cursor, 8).pointer();
    if start.address != 0 {
        call.reach(start, 1, Intent::Read);
        let length = call.call_host(
            libc::strcspn as _,
            &[start.address, delimiters.address],
            Pace::Quick,
        )?;
        let site = call.inspect(start, length + 1);
        let is_last = call.cpu.read(site.plus(length), 1).bits == 0;
        if !is_last {
            call.store(start.plus(length), 1, Datum::default());
        }
        call.store(
            cursor,
            8,
            if is_last {
                Datum::default()
            } else {
                start.plus(length + 1).into()
            },
        );
    }
    Ok(start.into())
}
