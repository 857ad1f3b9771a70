//! Enforces the rule for one argument, before the call and after it.

use quad_fault::words::Intent;

use super::call::Call;
use super::{formats, streams, strings};
use crate::contracts::{Filled, Rule};
use crate::interface::{ORIGIN_MASK, pattern};
use crate::process::objects::{self, Object, Pointer};
use crate::process::report::describe::Thing;
use crate::process::{annotations, definedness, shadow};

pub unsafe fn before(call: &Call, index: usize, rule: Rule) {
    let pointer = call.pointer(index);
    match rule {
        Rule::Value | Rule::Borrows => {}
        Rule::Maybe(_) if pointer.address == 0 => {}
        Rule::Maybe(&rule) => before(call, index, rule),
        Rule::And(&first, &second) => {
            before(call, index, first);
            before(call, index, second);
        }
        Rule::Keeps => annotations::__lsan_ignore_object(pointer.address),
        Rule::Text => _ = strings::measure(call, pointer, 1, u64::MAX),
        Rule::TextStart => _ = strings::measure_start(call, pointer),
        Rule::TextUntil(wanted) => {
            strings::measure_until(call, pointer, |byte| byte == call.value(wanted) as u8)
        }
        Rule::Number => {
            let mut has_digits = false;
            strings::measure_until(call, pointer, |byte| {
                has_digits |= byte.is_ascii_digit();
                !byte.is_ascii_digit()
                    && (has_digits || !matches!(byte, b' ' | b'\t' | b'+' | b'-'))
            });
        }
        Rule::TextUpTo(limit) => _ = strings::measure(call, pointer, 1, call.value(limit)),
        Rule::WideText => _ = strings::measure(call, pointer, 4, u64::MAX),
        Rule::EditsText => {
            if let Some(length) = strings::measure(call, pointer, 1, u64::MAX) {
                call.may_access(pointer, length, Intent::Write);
            }
        }
        Rule::Texts => {
            let mut home = pointer;
            while call.read(home, 8) && stored_pointer(home.address).address != 0 {
                strings::measure(call, stored_pointer(home.address), 1, u64::MAX);
                home = home.plus(8);
            }
        }
        Rule::Reads(size) => _ = call.read(pointer, call.size(size)),
        Rule::Consults(size) => _ = call.may_access(pointer, call.size(size), Intent::Read),
        Rule::Members(size, stride, members) => {
            let size = call.size(size);
            if call.may_access(pointer, size, Intent::Read) {
                for start in (pointer.address..pointer.address + size).step_by(stride as usize) {
                    require_members(call, start, members);
                }
            }
        }
        Rule::Emits(size) => emit(call, pointer, call.size(size)),
        Rule::Writes(size, _) | Rule::Updates(size) => {
            _ = call.may_access(pointer, call.size(size), Intent::Write)
        }
        Rule::End(_) => _ = call.may_access(pointer, 8, Intent::Write),
        Rule::Gathers(count) => {
            for_each_piece(call, pointer, count, |piece, size| emit(call, piece, size))
        }
        Rule::Scatters(count) => {
            for_each_piece(call, pointer, count, |piece, size| {
                _ = call.may_access(piece, size, Intent::Write)
            });
        }
        Rule::SizedBy(length) => {
            if call.read(call.pointer(length), 4) {
                let size = u64::from(*(call.value(length) as *const u32));
                // The kernel writes less if the address is shorter, but only the call knows how much room there was.
                if call.may_access(pointer, size, Intent::Write) {
                    shadow::define(pointer.address, size);
                }
            }
        }
        Rule::Stream | Rule::Closes => streams::require_open(call, pointer),
        Rule::Format | Rule::FormatList => {
            formats::check_print(call, index, matches!(rule, Rule::FormatList))
        }
        Rule::ScanFormat | Rule::ScanFormatList => {
            formats::check_scan(call, index, matches!(rule, Rule::ScanFormatList))
        }
    }
}

pub unsafe fn after(call: &Call, index: usize, rule: Rule, result: u64) {
    let pointer = call.pointer(index);
    match rule {
        Rule::ScanFormat | Rule::ScanFormatList => formats::finish_scan(call, result as i32),
        _ if pointer.address == 0 => {}
        Rule::Borrows => _ = super::believe(pointer.identity),
        Rule::Maybe(&rule) => after(call, index, rule, result),
        Rule::And(&first, &second) => {
            after(call, index, first, result);
            after(call, index, second, result);
        }
        Rule::Writes(size, filled) => {
            let size = call.size(size);
            define(
                pointer,
                size.min(filled_size(call, pointer, filled, size, result)),
            );
        }
        Rule::Updates(size) => define(pointer, call.size(size)),
        Rule::End(text) => {
            define(pointer, 8);
            shadow::store_identity(
                pointer.address,
                *(pointer.address as *const u64),
                call.pointer(text).identity,
            );
        }
        Rule::Scatters(count) => {
            let mut left = (result as i64).max(0) as u64;
            for_each_piece(call, pointer, count, |piece, size| {
                define(piece, size.min(left));
                left = left.saturating_sub(size);
            });
        }
        Rule::Closes => streams::close(pointer.address),
        _ => {}
    }
}

/// Marks what a call has written. The program may be going on after a report that there was no room.
#[inline]
pub unsafe fn define(pointer: Pointer, size: u64) {
    if shadow::tracks_definedness() && size > 0 {
        shadow::define(pointer.address, size.min(strings::room(pointer)));
    }
}

pub unsafe fn stored_pointer(home: u64) -> Pointer {
    Pointer::new(
        (home as *const u64).read_unaligned(),
        shadow::load_identity(home),
    )
}

unsafe fn require_members(call: &Call, start: u64, members: &[(u64, u64)]) {
    // `poll` passes over an entry whose descriptor is negative.
    if members == [(0, 6)] && *(start as *const i32) < 0 {
        return call.require_defined(start, 4);
    }
    for &(offset, size) in members {
        call.require_defined(start + offset, size);
    }
}

unsafe fn filled_size(call: &Call, buffer: Pointer, filled: Filled, size: u64, result: u64) -> u64 {
    let count = (result as i64).max(0) as u64;
    let length = || strings::find_byte(buffer.address, size, 0);
    match filled {
        Filled::All => size,
        Filled::IfSuccessful if result as i64 >= 0 => size,
        Filled::IfPositive if count > 0 => size,
        Filled::Count => count,
        Filled::CountAndZero => count + 1,
        Filled::Things(each) => count.saturating_mul(each),
        Filled::Items(each) => count
            .saturating_add(1)
            .saturating_mul(call.value(each))
            .saturating_sub(1),
        Filled::String if result != 0 => length() + 1,
        Filled::Line if result != 0 => {
            let length = length();
            let is_whole = length > 0 && *((buffer.address + length - 1) as *const u8) == b'\n';
            if is_whole {
                length + 1
            } else {
                strings::find_byte(buffer.address, size, b'\n') + 2
            }
        }
        _ => 0,
    }
}

/// Bytes that are written out may hold structs with padding, and strings that do not fill their arrays. So they are wrong
/// only if they were declared as text, or none of them is set.
unsafe fn emit(call: &Call, pointer: Pointer, size: u64) {
    if !call.may_access(pointer, size, Intent::Read) {
        return;
    }
    let Some(first) = definedness::first_undefined(pointer.address, size) else {
        return;
    };
    // Another pattern than the array's own has come with the padding of a struct that was copied there.
    let is_fresh_text = |object: Object| {
        let own = pattern(object.history & ORIGIN_MASK).to_le_bytes()[first as usize % 8];
        *(first as *const u8) == own && Thing::of_object(object).element_size() == Some(1)
    };
    let is_text = || objects::live(pointer.identity).is_some_and(is_fresh_text);
    let is_all_unset = first == pointer.address
        && (0..size).all(|offset| *shadow::definedness(first + offset) != 0);
    if is_all_unset || call.tracks_definedness() && is_text() {
        call.complain_of_byte(first, &format_args!("what '{}' writes out", call.name()));
    }
}

/// Visits the buffers of an array of `struct iovec`, as far as that can be read.
unsafe fn for_each_piece(
    call: &Call,
    pieces: Pointer,
    count: usize,
    mut visit: impl FnMut(Pointer, u64),
) {
    let size = call.size(crate::contracts::Size::Times(count, 16));
    if size > 0 && call.may_access(pieces, size, Intent::Read) {
        for home in (pieces.address..pieces.address + size).step_by(16) {
            visit(stored_pointer(home), *((home + 8) as *const u64));
        }
    }
}
