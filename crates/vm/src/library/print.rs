//! The `printf` family: each conversion is checked against its value.

use quad_host::process::functions::{asprintf, vasprintf};
use quad_ir::{Passing, Signature, Type};

use super::call::{Answer, LibraryCall, int};
use super::format::{Format, Values};
use super::heap;
use crate::machine::{Arguments, Pace, Unwind};
use crate::memory::{Datum, Intent, Pointer};
use crate::report::Kind;

pub fn check(call: &mut LibraryCall, index: usize, values: Values) {
    check_reading(call, index, values, &mut |_, _| {});
}

/// Tells `reads` of each string that will be printed, and its length.
fn check_reading(
    call: &mut LibraryCall,
    index: usize,
    values: Values,
    reads: &mut dyn FnMut(Pointer, u64),
) {
    let Some(mut format) = Format::new(call, index, values) else {
        return;
    };
    while format.find_conversion() {
        let position = format.position();
        while format.take(b"-+ #0'I").is_some() {}
        // A star takes its number from an argument.
        let mut amount = |format: &mut Format| match format.take(b"*") {
            Some(_) => {
                let position = format.position();
                format
                    .value(call, position, Type::I32)
                    .and_then(|value| u64::try_from(value.bits as i32).ok())
            }
            None => format.number().or(Some(0)),
        };
        amount(&mut format);
        let precision = format.take(b".").and_then(|_| amount(&mut format));
        let (size, conversion) = (format.modifier(), format.text.get(format.at).copied());
        format.at = (format.at + 1).min(format.text.len());
        let wanted = match conversion {
            Some(b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b' | b'B') if size >= Some(8) => {
                Type::I64
            }
            Some(b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b' | b'B' | b'c' | b'C') => Type::I32,
            Some(b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G') if size == Some(16) => {
                Type::F80
            }
            Some(b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G') => Type::F64,
            Some(b's' | b'S' | b'p' | b'n') => Type::Ptr,
            Some(b'm' | b'%') => continue,
            _ => {
                format.complain(call, "is no conversion; write '%%' for a percent sign");
                continue;
            }
        };
        let Some(pointer) = format.value(call, position, wanted).map(Datum::pointer) else {
            continue;
        };
        match conversion {
            Some(b's' | b'S')
                if pointer.address == 0 && call.cpu.process.allows(Kind::NullDeref) => {}
            Some(b's' | b'S') => {
                let unit = if size.is_some() || conversion == Some(b'S') {
                    4
                } else {
                    1
                };
                let limit = precision.map_or(u64::MAX, |precision| precision.saturating_mul(unit));
                reads(
                    pointer,
                    (call.text_at(pointer, limit, unit as usize).length + unit).min(limit),
                );
            }
            Some(b'n') => {
                let size = size.unwrap_or(4).min(8).into();
                let site = call.reach(pointer, size, Intent::Write);
                call.written(site, size);
            }
            _ => {}
        }
    }
}

/// Has the C library format into a block of its own. Gives that and the text's length, unless it fails.
fn render(
    call: &mut LibraryCall,
    index: usize,
    values: Values,
) -> Result<Option<(u64, u64)>, Unwind> {
    let function = if values == Values::List {
        vasprintf as *const ()
    } else {
        asprintf as *const ()
    };
    let mut block = 0_u64;
    let arguments: Arguments = [(&raw mut block as u64).into()]
        .into_iter()
        .chain(call.arguments.iter().skip(index).copied())
        .collect();
    let params = [Passing::Scalar(Type::Ptr)]
        .into_iter()
        .chain(call.signature.params.iter().skip(index).cloned())
        .collect();
    let signature = Signature {
        params,
        ..Signature::scalar(&[], Type::I32)
    };
    let length = call
        .cpu
        .call_foreign(
            (call.name, function as u64),
            &signature,
            &arguments,
            None,
            Pace::Quick,
        )?
        .bits as i32;
    Ok(u64::try_from(length).ok().map(|length| (block, length)))
}

/// `sprintf` and its kin. If the format is the third argument, the second is a limit.
pub fn to_buffer(call: &mut LibraryCall, index: usize, values: Values) -> Answer {
    let (buffer, limit) = (
        call.pointer(0),
        if index == 2 { call.size(1) } else { u64::MAX },
    );
    let mut sources = Vec::new();
    check_reading(call, index, values, &mut |pointer, length| {
        sources.push((pointer, length))
    });
    let Some((block, length)) = render(call, index, values)? else {
        return int(-1);
    };
    let mut text = heap::take(call, block, length.min(limit.saturating_sub(1)))?;
    text.extend((limit > 0).then_some(0));
    let site = call.reach(buffer, text.len() as u64, Intent::Write);
    sources.into_iter().for_each(|source| {
        call.cpu
            .check_apart(Some(call.name), (buffer, text.len() as u64), source)
    });
    call.cpu.write_bytes(site, &text);
    Ok(length.into())
}

pub fn to_heap(call: &mut LibraryCall, values: Values) -> Answer {
    let result = call.pointer(0);
    check(call, 1, values);
    let Some((block, length)) = render(call, 1, values)? else {
        return int(-1);
    };
    let text = heap::adopt(call, block, length)?;
    call.store(result, 8, text.into());
    Ok(length.into())
}
