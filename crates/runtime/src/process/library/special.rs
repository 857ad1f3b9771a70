//! The parts of contracts that rules cannot say.

use quad_fault::Check;
use quad_fault::words::Intent::{Read, Write};

use super::call::Call;
use super::rules::{self, stored_pointer};
use super::{formats, streams, strings};
use crate::contracts::Special;
use crate::interface::{Frame, READ_ONLY, Site, UNKNOWN};
use crate::process::objects::{self, Pointer};
use crate::process::system::libc;
use crate::process::{
    access, annotations, definedness, heap, machine, options, report, shadow, state, threads, units,
};

#[inline]
pub unsafe fn before(call: &Call, special: Special, stack_pointer: u64) {
    let first = call.pointer(0);
    let second = call.pointer(1);
    let limit = |is_limited: bool| if is_limited { call.value(2) } else { u64::MAX };
    match special {
        // Compilers copy a struct onto itself with `memcpy`, so every library allows that.
        Special::Copy(width) => copy_bytes(call, width, first.address == second.address),
        Special::Move(width) => copy_bytes(call, width, true),
        Special::Fill(width) => {
            let size = call.value(2).saturating_mul(width.into());
            if call.may_access(first, size, Write) {
                shadow::define(first.address, size);
            }
        }
        Special::CompareBytes => strings::compare_bytes(call, [first, second], call.value(2)),
        Special::FindByte => {
            let size = call.value(2);
            let found = strings::find_byte(
                first.address,
                size.min(strings::room(first)),
                second.address as u8,
            );
            call.read(first, size.min(found + 1));
        }
        Special::CopyText(width, is_limited) => {
            _ = copy_text(call, first, width.into(), limit(is_limited), is_limited)
        }
        Special::AppendText(width, is_limited) => {
            if let Some(length) = strings::measure(call, first, width.into(), u64::MAX) {
                copy_text(
                    call,
                    first.plus(length * u64::from(width)),
                    width.into(),
                    limit(is_limited),
                    false,
                );
            }
        }
        Special::CompareText(minds_case, is_limited) => {
            strings::compare(call, [first, second], minds_case, limit(is_limited))
        }
        Special::Prints => streams::require_open(call, Pointer::new(libc::stdout, UNKNOWN)),
        Special::PrintsInto(format) => require_room_to_print(call, format),
        Special::GetLine => {
            let buffer = stored_pointer(first.address);
            if call.read(first, 8) && buffer.address != 0 && call.read(second, 8) {
                call.may_access(buffer, *(second.address as *const u64), Write);
            }
        }
        Special::Tokenize => {
            let token = &mut state::get().library.token;
            if first.address != 0 {
                *token = first;
            }
            require_editable(call, *token);
        }
        Special::TokenizeAt if first.address == 0 => {
            require_editable(call, stored_pointer(call.value(2)))
        }
        Special::TokenizeAt => require_editable(call, first),
        Special::Separate => require_editable(call, stored_pointer(first.address)),
        Special::SetBuffer => set_buffer(call),
        Special::Reopen => streams::reopen(call.value(2)),
        Special::PutEnvironment => put_environment(first),
        Special::GetEnvironment => {
            for &text in &state::get().library.environment {
                if is_in_environment(text.address) {
                    call.may_access(text, 1, Read);
                }
            }
        }
        Special::Sort => {
            let size = second.address.saturating_mul(call.value(2));
            if call.may_access(first, size, Write) {
                require_elements(call, first.address, second.address, call.value(2));
                shadow::define(first.address, size);
            }
        }
        Special::SetJump => mark_jump(call, first, stack_pointer),
        Special::LongJump => jump(call, first),
        Special::Exit if call.tracks_definedness() && call.arguments.companion(0) & 0xff != 0 => {
            definedness::complain(call.site, &"the exit status");
        }
        Special::KeepsInside(index, offset) if call.value(index.into()) != 0 => {
            annotations::__lsan_ignore_object(
                stored_pointer(call.value(index.into()) + u64::from(offset)).address,
            );
        }
        Special::CreateThread => threads::current().thread_argument = call.pointer(3),
        Special::ExtendsFormats => state::get().library.has_own_conversions = true,
        Special::FormatTime => require_members_of_time(call),
        Special::Unmap => units::end_mappings(first.address, second.address),
        _ => {}
    }
}

/// Gives the identity of the result, if it knows better than the contract's row.
#[inline]
pub unsafe fn after(call: &Call, special: Special, result: u64) -> Option<u64> {
    let first = call.pointer(0);
    match special {
        Special::PrintsInto(format) => {
            let size = ((result as i64).max(0) as u64 + 1).min(print_limit(call, format));
            call.may_access(first, size, Write);
            rules::define(first, size);
        }
        Special::Allocates if result as i64 >= 0 => adopt_block(first.address),
        Special::GetLine => {
            adopt_block(first.address);
            rules::define(stored_pointer(first.address), (result as i64 + 1) as u64);
        }
        Special::Gets if result != 0 => {
            let size = strings::find_byte(result, 1 << 40, 0) + 1;
            let buffer = Pointer::new(result, first.identity);
            call.may_access(buffer, size, Write);
            rules::define(buffer, size);
        }
        Special::Tokenize => {
            let token = &mut state::get().library.token;
            // After the last token, the library looks at the string no more than at an empty one.
            token.address = if result == 0 { 0 } else { result };
            return Some(if result == 0 { 0 } else { token.identity });
        }
        Special::TokenizeAt | Special::Separate => {
            let home = if special == Special::Separate {
                first.address
            } else {
                call.value(2)
            };
            let identity = threads::current().edited;
            shadow::store_identity(home, *(home as *const u64), identity);
            return Some(if result == 0 { 0 } else { identity });
        }
        Special::Sort => identify_again(first.address, call.value(1).saturating_mul(call.value(2))),
        Special::Map if result != u64::MAX => {
            return Some(units::add_mapping(
                result,
                call.value(1),
                first.address != 0,
                heap::trails::current(),
            ));
        }
        _ => {}
    }
    None
}

#[inline]
unsafe fn copy_bytes(call: &Call, width: u8, may_overlap: bool) {
    let (destination, source) = (call.pointer(0), call.pointer(1));
    let size = call.value(2).saturating_mul(width.into());
    if !call.may_access(source, size, Read) || !call.may_access(destination, size, Write) {
        return;
    }
    if !may_overlap && destination.address.abs_diff(source.address) < size {
        let ranges = [(destination.address, size), (source.address, size)];
        access::overlap(call.site, call.name(), ranges);
    }
    shadow::copy(destination.address, source.address, size);
}

/// The most bytes that a function like `sprintf` writes. If its format is the third argument, the second is a size.
unsafe fn print_limit(call: &Call, format: u8) -> u64 {
    if format == 2 { call.value(1) } else { u64::MAX }
}

/// A large buffer is seldom too small, so it is checked afterwards, which spares formatting twice.
unsafe fn require_room_to_print(call: &Call, format: u8) {
    let buffer = call.pointer(0);
    let limit = print_limit(call, format);
    if strings::room(buffer) < limit.min(1 << 12) || buffer.identity & READ_ONLY != 0 {
        let size = formats::printed_length(call, format.into()).map_or(1, |length| length + 1);
        call.may_access(buffer, size.min(limit), Write);
    }
}

unsafe fn set_buffer(call: &Call) {
    const USUAL_SIZE: u64 = 8192;
    const UNBUFFERED: u64 = 2;
    let buffer = call.pointer(1);
    let size = match call.arguments.classes.len() {
        2 => USUAL_SIZE,
        4 if call.value(2) == UNBUFFERED => 0,
        count => call.value(count - 1),
    };
    if buffer.address == 0 || call.may_access(buffer, size, Write) {
        streams::lend_buffer(call.value(0), buffer, size);
    }
}

/// `putenv` keeps the string, so each later `getenv` checks that it is still alive.
unsafe fn put_environment(new: Pointer) {
    let strings = &mut state::get().library.environment;
    let is_free =
        |text: &&mut Pointer| text.address == new.address || !is_in_environment(text.address);
    if let Some(free) = strings.iter_mut().find(is_free) {
        *free = new;
    }
}

/// Checks a copy of the string in the second argument. With `is_padded`, zeros fill the rest of the limit.
unsafe fn copy_text(
    call: &Call,
    destination: Pointer,
    width: u64,
    limit: u64,
    is_padded: bool,
) -> Option<()> {
    let source = call.pointer(1);
    let length = strings::measure(call, source, width, limit)?;
    let size = if is_padded {
        limit.saturating_mul(width)
    } else {
        (length + 1) * width
    };
    if call.may_access(destination, size, Write) {
        let read = (length + 1).min(limit) * width;
        access::overlap(
            call.site,
            call.name(),
            [(destination.address, read), (source.address, read)],
        );
        shadow::define(destination.address, size);
    }
    Some(())
}

unsafe fn require_editable(call: &Call, text: Pointer) {
    threads::current().edited = text.identity;
    if text.address != 0 && strings::measure_start(call, text) && *(text.address as *const u8) != 0
    {
        call.may_access(text, 1, Write);
    }
}

unsafe fn is_in_environment(address: u64) -> bool {
    address != 0 && options::environment().any(|text| text as u64 == address)
}

/// The library has stored a pointer to a block at `home`.
unsafe fn adopt_block(home: u64) {
    let address = *(home as *const u64);
    shadow::store_identity(home, address, super::new_block(address));
}

/// Elements that are sorted may have unset parts, but each must have something to compare.
unsafe fn require_elements(call: &Call, start: u64, count: u64, size: u64) {
    if count < 2 || definedness::first_undefined(start, count * size).is_none() {
        return;
    }
    let is_unset = |byte: u64| definedness::first_undefined(byte, 1).is_some();
    let mut elements = (0..count).map(|index| start + index * size);
    if let Some(element) = elements.find(|&element| (element..element + size).all(is_unset)) {
        call.complain_of_byte(element, &format_args!("what '{}' sorts", call.name()));
    }
}

/// The words in this range have been shuffled, and their identities have not.
unsafe fn identify_again(start: u64, size: u64) {
    if size < 8 || shadow::is_zero(shadow::identities(start).cast(), size) {
        return;
    }
    for home in (start.next_multiple_of(8)..start + size - 7).step_by(8) {
        let address = *(home as *const u64);
        shadow::store_identity(home, address, objects::guess(address));
    }
}

/// What the shadow of identities holds for a `jmp_buf`.
#[repr(C)]
struct Landing {
    frame: *const Frame,
    site: *const Site,
    stack_pointer: u64,
    /// Ties the rest to this buffer.
    seal: u64,
}

unsafe fn landing(buffer: u64) -> &'static mut Landing {
    &mut *shadow::identities(buffer).cast()
}

fn seal(buffer: u64, landing: &Landing) -> u64 {
    !(buffer ^ landing.frame as u64 ^ (landing.site as u64) << 8 ^ landing.stack_pointer << 16)
}

unsafe fn mark_jump(call: &Call, buffer: Pointer, stack_pointer: u64) {
    // The buffers of `pthread_cleanup_push` end after the registers.
    const SMALLEST: u64 = 72;
    if call.may_access(buffer, SMALLEST, Write) {
        shadow::define(buffer.address, SMALLEST);
        let landing = landing(buffer.address);
        *landing = Landing {
            frame: call.frame,
            site: call.site,
            stack_pointer,
            seal: 0,
        };
        landing.seal = seal(buffer.address, landing);
    }
}

unsafe fn jump(call: &Call, buffer: Pointer) {
    const FURTHEST: u64 = 1 << 20;
    let landing = landing(buffer.address);
    if landing.seal != seal(buffer.address, landing) {
        // Unchecked code will catch it, and nothing says which frames survive.
        state::local().innermost = state::OUTERMOST_FRAME as *mut Frame;
        return;
    }
    let here = machine::stack_pointer();
    let mut frames =
        report::stack::frames_from(call.frame).take_while(|&frame| frame <= landing.frame);
    let distance = landing.stack_pointer.wrapping_sub(here);
    if distance < FURTHEST && frames.any(|frame| frame == landing.frame) {
        return objects::release_locals(here, landing.stack_pointer);
    }
    // A frame just below this one has returned. One further away may be on a coroutine's stack.
    let is_below = (call.frame as u64).wrapping_sub(landing.frame as u64 + 1) < 1 << 12;
    if is_below && !heap::contains(here) {
        let site = &*landing.site;
        let message = format_args!(
            "'longjmp' into '{}', which has returned",
            report::function_name(site)
        );
        report::fault(Check::UseAfterScope, Some(call.site), message, |notes| {
            notes.add(site, format_args!("'setjmp' was called here"));
        });
    }
}

/// `strftime` depends on the members that its format shows.
unsafe fn require_members_of_time(call: &Call) {
    /// The letters that show each `int` of a `struct tm`, in order.
    const LETTERS: [&[u8]; 8] = [
        b"SrTXc",
        b"MrRTXc",
        b"HIklpPrRTXc",
        b"deDFxc",
        b"bBhmDFxc",
        b"yYCDFxc",
        b"aAuwc",
        b"j",
    ];
    let mut format = options::c_string(call.value(2) as *const u8).iter();
    while format.any(|&byte| byte == b'%') {
        let Some(letter) = format.find(|byte| !b"_-0^#EO123456789".contains(byte)) else {
            return;
        };
        for (index, letters) in LETTERS.iter().enumerate() {
            if letters.contains(letter) {
                call.require_defined(call.value(3) + 4 * index as u64, 4);
            }
        }
    }
}
