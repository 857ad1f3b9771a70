//! The `printf` and `scanf` families: each value must suit its conversion.

use core::fmt::{Arguments as Message, Display};

use quad_fault::Check;
use quad_fault::format::{Amount, Conversion, Conversions, Family, Length};
use quad_fault::words::{Class, Intent, counted, printable};

use super::call::Call;
use super::{rules, strings};
use crate::process::calls::{self, Arguments};
use crate::process::machine::VaList;
use crate::process::objects::{self, Pointer};
use crate::process::report::{self, describe::Thing};
use crate::process::system::libc;
use crate::process::{access, definedness, shadow, threads};

/// The values that a format asks for.
struct Values<'a> {
    call: &'a Call,
    arguments: Arguments,
    first: usize,
}

impl Values<'_> {
    /// Gives the format too. There is nothing if it is wrong, or if the values are in a list that unchecked code has made.
    unsafe fn of(call: &Call, index: usize, is_list: bool) -> Option<(&'static [u8], Values<'_>)> {
        let length = strings::measure(call, call.pointer(index), 1, u64::MAX)?;
        let format = core::slice::from_raw_parts(call.value(index) as *const u8, length as usize);
        let mut rest = (call.arguments, index + 1);
        if is_list {
            rest = calls::rest_of_list(call.value(index + 1))?;
        }
        Some((
            format,
            Values {
                call,
                arguments: rest.0,
                first: rest.1,
            },
        ))
    }

    unsafe fn complain(&self, conversion: &Conversion, problem: Message) {
        self.complain_with_help(conversion, problem, None);
    }

    unsafe fn complain_with_help(
        &self,
        conversion: &Conversion,
        problem: Message,
        help: Option<&str>,
    ) {
        let message = format_args!(
            "'{}' in the format of '{}' {problem}",
            printable(conversion.text),
            self.call.name()
        );
        report::fault(Check::BadFormat, Some(self.call.site), message, |notes| {
            if self.arguments.words != self.call.arguments.words {
                notes.add(
                    self.arguments.site,
                    format_args!("the values come from this call"),
                );
            }
            if let Some(help) = help {
                notes.help(format_args!("{help}"));
            }
        });
    }

    /// The value with this index, if it is of the class that the conversion wants.
    unsafe fn take(&self, conversion: &Conversion, index: usize, wanted: Class) -> Option<Pointer> {
        let index = self.first.saturating_add(index);
        let Some(&given) = self.arguments.classes.get(index) else {
            if self.arguments.classes.len() < crate::interface::MOST_COMPANIONS {
                self.complain(
                    conversion,
                    format_args!("needs {wanted}, but there are no more arguments"),
                );
            }
            return None;
        };
        if !given.agrees_with(wanted) {
            let is_size = conversion.text.ends_with(b"zu");
            let help = match (wanted, given) {
                (Class::Pointer, _) if self.call.name().contains("scanf") => {
                    Some("write '&' before the variable to give its address")
                }
                (Class::Int, Class::Long) => {
                    Some("a 'size_t' is printed with '%zu', and a 'long' with '%ld'")
                }
                _ => None,
            };
            let wanted: &dyn Display = if is_size { &"a 'size_t'" } else { &wanted };
            self.complain_with_help(
                conversion,
                format_args!("needs {wanted}, but is given {given}"),
                help,
            );
            return None;
        }
        let subject = core::fmt::from_fn(|out| {
            write!(
                out,
                "the value for '{}' in '{}'",
                printable(conversion.text),
                self.call.name()
            )
        });
        if given == Class::Pointer {
            let is_undefined = definedness::complain_of_pointer(
                self.call.site,
                self.arguments.value(index),
                &subject,
            );
            return (!is_undefined).then(|| self.arguments.pointer(index));
        }
        let is_tracked = self
            .arguments
            .site
            .context()
            .checks()
            .has(Check::Uninitialized);
        let used_bits = match (conversion.letter, conversion.length) {
            (b'c', Length::Usual) | (_, Length::Char) => 0xff,
            _ => u64::MAX,
        };
        if is_tracked && self.arguments.companion(index) & used_bits != 0 {
            definedness::complain(self.call.site, &subject as &dyn Display);
        }
        Some(self.arguments.pointer(index))
    }

    /// A negative one counts as none.
    unsafe fn amount(&self, conversion: &Conversion, amount: Amount) -> Option<u64> {
        match amount {
            Amount::Missing => None,
            Amount::Given(amount) => Some(amount),
            Amount::Argument(index) => {
                u64::try_from(self.take(conversion, index, Class::Int)?.address as i64).ok()
            }
        }
    }
}

fn integer_size(length: Length) -> u64 {
    match length {
        Length::Char => 1,
        Length::Short => 2,
        Length::Usual => 4,
        Length::Long | Length::Longest => 8,
    }
}

pub unsafe fn check_print(call: &Call, index: usize, is_list: bool) {
    let Some((format, values)) = Values::of(call, index, is_list) else {
        return;
    };
    for conversion in Conversions::new(format, Family::Print) {
        values.amount(&conversion, conversion.width);
        let precision = values.amount(&conversion, conversion.precision);
        let wanted = match (conversion.letter, conversion.length) {
            (b'm' | b'%', _) => continue,
            (b'c' | b'C', _) => Class::Int,
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'B', length)
                if integer_size(length) == 8 =>
            {
                Class::Long
            }
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'B', _) => Class::Int,
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', Length::Longest) => {
                Class::LongDouble
            }
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', _) => Class::Double,
            (b's' | b'S' | b'p' | b'n', _) => Class::Pointer,
            (0, _) => return values.complain(&conversion, format_args!("is not complete")),
            // A program can register conversions that take any arguments, and gcc's libraries add these for their floats.
            (b'D' | b'H' | b'Q', _) => return,
            _ if crate::process::state::get().library.has_own_conversions => return,
            _ => return values.complain(&conversion, format_args!("is no conversion")),
        };
        let Some(value) = conversion
            .argument
            .and_then(|index| values.take(&conversion, index, wanted))
        else {
            return;
        };
        match (conversion.letter, conversion.length) {
            (b'S', _) | (b's', Length::Long) => check_wide_text(call, value, precision),
            (b's', _) => {
                let length = strings::measure(call, value, 1, precision.unwrap_or(u64::MAX));
                // The first argument of a function that prints into a buffer is that buffer.
                if let Some(length) = length.filter(|_| {
                    index > 0 && call.name().contains('s') && value.address == call.value(0)
                }) {
                    access::overlap(call.site, call.name(), [(value.address, length + 1); 2]);
                }
            }
            (b'n', length) if call.may_access(value, integer_size(length), Intent::Write) => {
                shadow::define(value.address, integer_size(length));
            }
            _ => {}
        }
    }
}

/// A precision counts bytes of output, so how many characters are read depends on the locale. It is at least this many.
unsafe fn check_wide_text(call: &Call, text: Pointer, precision: Option<u64>) {
    const LONGEST_CHARACTER: u64 = 4;
    let Some(bytes) = precision else {
        strings::measure(call, text, 4, u64::MAX);
        return;
    };
    strings::measure(call, text, 4, bytes.div_ceil(LONGEST_CHARACTER));
}

/// How long the output of a call will be, if that can be found out without changing anything.
pub unsafe fn printed_length(call: &Call, index: usize) -> Option<u64> {
    let is_list = call.name().starts_with('v');
    let mut list = if is_list {
        *(call.value(index + 1) as *const VaList)
    } else {
        let classes = &call.arguments.classes[index + 1..];
        let is_word = |class: &Class| {
            matches!(
                class,
                Class::Int | Class::Long | Class::Pointer | Class::Double
            )
        };
        if !classes.iter().all(is_word)
            || call.arguments.classes.len() == crate::interface::MOST_COMPANIONS
        {
            return None;
        }
        let values = call
            .arguments
            .words
            .add(call.arguments.classes.len() + index + 1);
        VaList::of(core::slice::from_raw_parts(values, classes.len()))
    };
    let saved_errno = *libc::__errno_location();
    let length = libc::__vsnprintf_chk(
        core::ptr::null_mut(),
        0,
        0,
        u64::MAX,
        call.value(index),
        &mut list,
    );
    *libc::__errno_location() = saved_errno;
    u64::try_from(length).ok()
}

/// Where a `scanf` will store. It is kept off the stack, which a string that is too long may overwrite.
pub struct Snapshot {
    count: usize,
    targets: [Target; 32],
}

#[derive(Clone, Copy)]
struct Target {
    pointer: Pointer,
    /// For a string, that of a character.
    size: u64,
    is_text: bool,
    /// Whether it counts in the result.
    is_counted: bool,
}

pub unsafe fn check_scan(call: &Call, index: usize, is_list: bool) {
    let snapshot = &mut threads::current().scan;
    snapshot.count = 0;
    let Some((format, values)) = Values::of(call, index, is_list) else {
        return;
    };
    for conversion in Conversions::new(format, Family::Scan) {
        let Some(argument) = conversion.argument else {
            continue;
        };
        let Some(pointer) = values.take(&conversion, argument, Class::Pointer) else {
            return;
        };
        let character =
            if conversion.length == Length::Long || matches!(conversion.letter, b'S' | b'C') {
                4
            } else {
                1
            };
        let (size, noun) = match (conversion.letter, conversion.length) {
            _ if conversion.allocates => (8, ""),
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'n', length) => {
                (integer_size(length), "an integer")
            }
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', length) => match length {
                Length::Long => (8, FLOAT),
                Length::Longest => (16, FLOAT),
                _ => (4, FLOAT),
            },
            (b'p', _) => (8, ""),
            (b'c' | b'C', _) => (
                character * values.amount(&conversion, conversion.width).unwrap_or(1),
                "",
            ),
            (b's' | b'S' | b'[', _) => (character, ""),
            _ => return,
        };
        if !noun.is_empty() {
            check_variable(&values, &conversion, pointer, size, noun);
        }
        let is_text = matches!(conversion.letter, b's' | b'S' | b'[') && !conversion.allocates;
        if !call.may_access(pointer, size, Intent::Write) {
            return;
        }
        match snapshot.targets.get_mut(snapshot.count) {
            Some(target) => {
                *target = Target {
                    pointer,
                    size,
                    is_text,
                    is_counted: conversion.letter != b'n',
                };
                snapshot.count += 1;
            }
            None => _ = super::believe(pointer.identity),
        }
    }
}

const FLOAT: &str = "a floating-point number";

/// If a number is stored in a whole variable, that must be of its kind and size.
unsafe fn check_variable(
    values: &Values,
    conversion: &Conversion,
    pointer: Pointer,
    size: u64,
    noun: &str,
) {
    let Some(object) =
        objects::live(pointer.identity).filter(|object| object.start == pointer.address)
    else {
        return;
    };
    // Any variable may be filled byte by byte.
    if size == 1
        || object.size > 16
        || object.region() != objects::Region::Local && object.size == size
    {
        return;
    }
    let thing = Thing::of_object(object);
    if thing
        .is_float()
        .is_some_and(|is_float| is_float != (noun == FLOAT) || object.size != size)
    {
        values.complain(
            conversion,
            format_args!(
                "stores {noun} of {}, but is given the address of {thing}",
                counted(size, "byte")
            ),
        );
    }
}

pub unsafe fn finish_scan(call: &Call, converted: i32) {
    let snapshot = &threads::current().scan;
    let mut left = converted;
    for target in &snapshot.targets[..snapshot.count] {
        if target.is_counted {
            if left <= 0 {
                return;
            }
            left -= 1;
        }
        let mut size = target.size;
        if target.is_text {
            let is_end = |offset: &u64| {
                shadow::is_zero((target.pointer.address + offset) as *const u8, target.size)
            };
            size += (0..)
                .step_by(target.size as usize)
                .find(is_end)
                .unwrap_or(0);
            call.may_access(target.pointer, size, Intent::Write);
        }
        rules::define(target.pointer, size);
    }
}
