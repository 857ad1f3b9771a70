//! Finds how far a function will read a string, without reading past its object.

use quad_fault::Check;
use quad_fault::words::Intent;

use super::call::Call;
use crate::process::objects::{self, Owner, POISONED, Pointer, Region};
use crate::process::report::{self, describe::Thing};
use crate::process::{access, definedness, shadow};

/// A function that usually stops early has only this much of its string checked, so that loops over it stay linear.
pub const START: u64 = 256;

/// How many bytes can be read from `pointer` on.
#[inline]
pub unsafe fn room(pointer: Pointer) -> u64 {
    match access::plain_room(pointer) {
        0 => room_in_doubt(pointer),
        room => room,
    }
}

unsafe fn room_in_doubt(pointer: Pointer) -> u64 {
    const FURTHEST_POISON: u64 = 1 << 16;
    match objects::owner(pointer) {
        Owner::Live(object) if object.holds(pointer.address, 0) => {
            let room = object.end() - pointer.address;
            if object.history & POISONED == 0 {
                return room;
            }
            shadow::first_nonzero(shadow::poison(pointer.address), room.min(FURTHEST_POISON))
                .unwrap_or(room)
        }
        Owner::Unknown => 1 << 46,
        _ => 0,
    }
}

/// The character of `width` bytes at this index.
#[inline]
unsafe fn character(address: u64, index: u64, width: u64) -> u32 {
    match width {
        1 => (*((address + index) as *const u8)).into(),
        _ => ((address + 4 * index) as *const u32).read_unaligned(),
    }
}

/// The index of the first byte that is `wanted`, or else `count`. It reads whole words, but none that cross a page.
#[inline]
pub unsafe fn find_byte(address: u64, count: u64, wanted: u8) -> u64 {
    const ONES: u64 = 0x0101_0101_0101_0101;
    if count == 0 {
        return 0;
    }
    let mut word_at = address & !7;
    let mut before = (1_u64 << (8 * (address & 7))) - 1;
    while word_at < address + count {
        let word = (word_at as *const u64).read_volatile() ^ (ONES * u64::from(wanted)) | before;
        let zeros = word.wrapping_sub(ONES) & !word & ONES << 7;
        if zeros != 0 {
            return (word_at + u64::from(zeros.trailing_zeros() / 8) - address).min(count);
        }
        word_at += 8;
        before = 0;
    }
    count
}

/// Checks a string of which at most `limit` characters are read. Gives its length, or the limit; or nothing if it is wrong.
#[inline]
pub unsafe fn measure(call: &Call, text: Pointer, width: u64, limit: u64) -> Option<u64> {
    if limit == 0 {
        return Some(0);
    }
    let readable = (room(text) / width).min(limit);
    let length = match width {
        1 => find_byte(text.address, readable, 0),
        _ => (0..readable)
            .find(|&index| character(text.address, index, width) == 0)
            .unwrap_or(readable),
    };
    call.require_defined(text.address, (length + 1).min(readable) * width);
    if length == readable && readable < limit {
        complain_of_end(call, text, readable * width, width);
        return None;
    }
    Some(length)
}

/// The function would read on after `readable` bytes.
#[cold]
unsafe fn complain_of_end(call: &Call, text: Pointer, readable: u64, width: u64) {
    let owner = objects::owner(text);
    match owner {
        Owner::Live(object) if readable > 0 && text.address + readable + width > object.end() => {
            let check = if object.region() == Region::Member {
                Check::MemberBounds
            } else {
                Check::ObjectBounds
            };
            let thing = Thing::of_object(object);
            let message = format_args!(
                "'{}' reads past the end of {thing}, which has no '\\0' to end the string",
                call.name()
            );
            report::fault(check, Some(call.site), message, |notes| {
                thing.add_history(notes, "it")
            });
        }
        _ => access::refuse(
            call.attempt(text.plus(readable), width, Intent::Read),
            owner,
        ),
    }
}

/// Checks two strings as far as they agree.
pub unsafe fn compare(call: &Call, texts: [Pointer; 2], minds_case: bool, limit: u64) {
    if limit == 0 {
        return;
    }
    let rooms = texts.map(|text| room(text));
    let readable = limit.min(rooms[0]).min(rooms[1]);
    let [one, other] = texts.map(|text| text.address as *const u8);
    let mut count = 0;
    let mut is_decided = false;
    while count < readable && !is_decided {
        let left = *one.add(count as usize);
        let right = *other.add(count as usize);
        is_decided =
            left == 0 || left != right && (minds_case || !left.eq_ignore_ascii_case(&right));
        count += 1;
    }
    for (text, room) in texts.into_iter().zip(rooms) {
        call.require_defined(text.address, count);
        if !is_decided && count < limit && count == room {
            return complain_of_end(call, text, room, 1);
        }
    }
}

/// Checks two ranges, which must be there whole, and be defined as far as they agree.
pub unsafe fn compare_bytes(call: &Call, ranges: [Pointer; 2], size: u64) {
    /// They are taken in pieces of this many bytes, so that the check ends about when the function will.
    const PIECE: u64 = 256;
    let may_read = |&range: &Pointer| call.may_access(range, size, Intent::Read);
    if !ranges.iter().all(may_read) || !call.tracks_definedness() {
        return;
    }
    let agree = |offset: u64, count: u64| {
        let [one, other] = ranges.map(|range| {
            core::slice::from_raw_parts((range.address + offset) as *const u8, count as usize)
        });
        one == other
    };
    for offset in (0..size).step_by(PIECE as usize) {
        let count = PIECE.min(size - offset);
        for range in ranges {
            let start = range.address + offset;
            if let Some(byte) = definedness::first_undefined(start, count)
                && agree(offset, byte - start)
            {
                return call
                    .complain_of_byte(byte, &format_args!("what '{}' compares", call.name()));
            }
        }
        if offset + count < size && !agree(offset, count) {
            return;
        }
    }
}

/// Checks the start of a string for a function that stops as soon as it has found what it looks for. It may never come to
/// an undefined byte or to the object's end, so only an array with no terminator at all, or an undefined start, is wrong.
pub unsafe fn measure_start(call: &Call, text: Pointer) -> bool {
    let readable = room(text).min(START);
    if readable > 0 && find_byte(text.address, readable, 0) < readable {
        return measure(call, text, 1, START).is_some();
    }
    let has_undefined = definedness::first_undefined(text.address, readable).is_some();
    measure(call, text, 1, if has_undefined { 1 } else { START }).is_some()
}

/// Checks the start of a string for a function that reads no further than the first byte for which `stops` holds.
#[inline]
pub unsafe fn measure_until(call: &Call, text: Pointer, mut stops: impl FnMut(u8) -> bool) {
    let readable = room(text).min(START);
    let is_last = |&index: &u64| {
        let byte = *((text.address + index) as *const u8);
        byte == 0 || stops(byte)
    };
    let limit = (0..readable).find(is_last).map_or(START, |last| last + 1);
    measure(call, text, 1, limit);
}
