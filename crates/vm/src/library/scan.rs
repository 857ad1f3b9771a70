//! The `scanf` family. Strings are read into the C library's own memory, and measured before they are stored.

use quad_ir::{Encoding, SourceType, Type};

use super::call::{Answer, LibraryCall, int};
use super::format::{Format, Values};
use super::heap;
use crate::machine::{Pace, Site};
use crate::memory::{Intent, Memory, Owner, Pointer};
use crate::report::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Input,
    Stream,
    Text,
}

/// Where one conversion puts its result.
enum Target {
    Fixed(Site, u64),
    /// `%n`, which the function's result does not count.
    Count(Site, u64),
    /// A string with characters of this size.
    Text(Pointer, usize),
    /// `%ms`
    NewText(Pointer),
}

pub fn scan(call: &mut LibraryCall, source: Source, values: Values) -> Answer {
    let (function, input): (*const (), _) = match source {
        Source::Input => (libc::fscanf as _, quad_host::process::standard_input()),
        Source::Text => (libc::sscanf as _, call.text(0).site.pointer.address),
        Source::Stream => {
            let stream = call.pointer(0);
            call.check_stream(stream, Kind::UseAfterFree);
            (libc::fscanf as _, stream.address)
        }
    };
    let index = usize::from(source != Source::Input);
    let Some((format, targets)) =
        Format::new(call, index, values).and_then(|format| plan(call, format))
    else {
        (index..call.arguments.len()).for_each(|index| call.hand_over(index, Memory::lend));
        return call.forward(Pace::MayBlock);
    };
    let mut blocks = vec![0_u64; targets.len()];
    let addresses = targets
        .iter()
        .zip(&mut blocks)
        .map(|(target, block)| match target {
            Target::Fixed(site, _) | Target::Count(site, _) => site.pointer.address,
            _ => &raw mut *block as u64,
        });
    let words: Vec<_> = [input, format.as_ptr() as u64]
        .into_iter()
        .chain(addresses)
        .collect();
    let assigned = call.call_host(function, &words, Pace::MayBlock)? as i32;

    let mut left = assigned.max(0);
    for (target, block) in targets.into_iter().zip(blocks) {
        match target {
            Target::Count(site, size) => {
                call.written(site, size);
                continue;
            }
            _ if left == 0 => break,
            Target::Fixed(site, size) => call.written(site, size),
            Target::Text(pointer, unit) => {
                let size = call.text_at(Pointer::plain(block), u64::MAX, unit).length + unit as u64;
                let (bytes, site) = (
                    heap::take(call, block, size)?,
                    call.reach(pointer, size, Intent::Write),
                );
                call.cpu.write_bytes(site, &bytes);
            }
            Target::NewText(pointer) => {
                let text = heap::adopt_text(call, block)?;
                call.store(pointer, 8, text.into());
            }
        }
        left -= 1;
    }
    int(assigned)
}

/// Checks the targets, and gives them with the format to use instead. An unusual format is left to the library.
fn plan(call: &mut LibraryCall, mut format: Format) -> Option<(Vec<u8>, Vec<Target>)> {
    let (mut targets, mut allocating) = (Vec::new(), Vec::new());
    while format.find_conversion() {
        if format.position().is_some() {
            return None;
        }
        let mut is_skipped = false;
        while let Some(flag) = format.take(b"*'I") {
            is_skipped |= flag == b'*';
        }
        let (width, after_width, allocates) =
            (format.number(), format.at, format.take(b"m").is_some());
        let size = format.modifier();
        let Some(conversion) = format.take(b"diuoxXbnpaAeEfFgGcs[CS") else {
            format.at += 1;
            format.complain(call, "is no conversion");
            return None;
        };
        if conversion == b'[' {
            _ = (format.take(b"^"), format.take(b"]"));
            format.at += memchr::memchr(b']', &format.text[format.at..])? + 1;
        }
        if is_skipped {
            continue;
        }
        let pointer = format.value(call, None, Type::Ptr)?.pointer();
        let unit = if size.is_some() || b"CS".contains(&conversion) {
            4
        } else {
            1
        };
        let mut fixed = |size: u64| (call.reach(pointer, size, Intent::Write), size);
        let (site, size) = match conversion {
            b's' | b'[' if allocates && unit == 1 => {
                targets.push(Target::NewText(pointer));
                continue;
            }
            _ if allocates => return None,
            b's' | b'S' | b'[' => {
                fixed(1);
                allocating.push(after_width);
                targets.push(Target::Text(pointer, unit));
                continue;
            }
            b'c' | b'C' => fixed(width.unwrap_or(1).saturating_mul(unit as u64)),
            b'p' => fixed(8),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                fixed(size.unwrap_or(4).into())
            }
            _ => fixed(size.unwrap_or(4).min(8).into()),
        };
        if size > 1 && !b"cCp".contains(&conversion) {
            check_declared_type(call, &format, site, size, b"aAeEfFgG".contains(&conversion));
        }
        targets.push(if conversion == b'n' {
            Target::Count(site, size)
        } else {
            Target::Fixed(site, size)
        });
    }
    allocating
        .into_iter()
        .rev()
        .for_each(|at| format.text.insert(at, b'm'));
    format.text.push(0);
    Some((format.text, targets))
}

/// A number must be stored in a variable of its own kind and size. Characters may be raw storage for anything,
/// and anything may be filled a byte at a time.
fn check_declared_type(
    call: &mut LibraryCall,
    format: &Format,
    site: Site,
    size: u64,
    is_float: bool,
) {
    let Owner::Object(object) = site.owner else {
        return;
    };
    let offset = site.pointer.address - call.cpu.memory.objects.whole(object).start;
    let Some(declared) = call.cpu.narrator().declared(object) else {
        return;
    };
    if let Some((ty, _)) = declared.ty.map(|ty| ty.part_at(offset))
        && let SourceType::Base {
            size: has @ 2..,
            encoding,
            name,
        } = ty.kind()
        && *encoding != Encoding::Complex
        && (u64::from(*has), *encoding == Encoding::Float) != (size, is_float)
    {
        let kind = if is_float {
            "floating-point number"
        } else {
            "whole number"
        };
        let problem = format!(
            "stores a {kind} of {size} bytes, but '{}' has the type '{name}'",
            declared.part_name(offset)
        );
        format.complain(call, &problem);
    }
}
