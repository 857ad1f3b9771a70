//! Reads the format of a `printf` or `scanf`, and hands out the values that it asks for.

use quad_ir::{Passing, Type};

use super::call::LibraryCall;
use crate::bytecode::frame::Class;
use crate::machine::Arguments;
use crate::memory::Datum;
use crate::report::{Kind, Place, Report, describe};

/// How the values for a format come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Values {
    Arguments,
    List,
}

/// A format, and the values that it may ask for.
pub struct Format<'a> {
    pub text: Vec<u8>,
    /// How far it has been read.
    pub at: usize,
    /// Where the conversion being read starts.
    pub start: usize,
    passings: &'a [Passing],
    values: Arguments,
    next: usize,
    /// The call that supplied the values, if that is another one.
    supplier: Place,
}

impl<'a> Format<'a> {
    /// Gives nothing if the values are in a `va_list` that a library made.
    pub fn new(call: &mut LibraryCall<'a>, index: usize, values: Values) -> Option<Format<'a>> {
        let text = call.text(index);
        let (passings, values, supplier) = match values {
            Values::Arguments => (
                call.signature.params.get(index + 1..)?,
                call.arguments[index + 1..].into(),
                Place::NONE,
            ),
            Values::List => {
                let list = call.pointer(index + 1);
                let rest = call.cpu.remaining_arguments(list)?;
                (
                    rest.passings,
                    rest.values,
                    call.cpu.image.place_of(rest.call),
                )
            }
        };
        Some(Format {
            text: call.bytes(text.site, text.length),
            at: 0,
            start: 0,
            passings,
            values,
            next: 0,
            supplier,
        })
    }

    /// Moves past the next percent sign that starts a conversion.
    pub fn find_conversion(&mut self) -> bool {
        while let Some(distance) = memchr::memchr(b'%', &self.text[self.at..]) {
            (self.start, self.at) = (self.at + distance, self.at + distance + 1);
            if self.take(b"%").is_none() {
                return true;
            }
        }
        false
    }

    pub fn take(&mut self, wanted: &[u8]) -> Option<u8> {
        let byte = *self
            .text
            .get(self.at)
            .filter(|byte| wanted.contains(byte))?;
        self.at += 1;
        Some(byte)
    }

    pub fn number(&mut self) -> Option<u64> {
        let digits =
            std::iter::from_fn(|| self.take(b"0123456789")).map(|digit| u64::from(digit - b'0'));
        digits.reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))
    }

    /// The `3$` that chooses a value.
    pub fn position(&mut self) -> Option<usize> {
        let before = self.at;
        let position = self
            .number()
            .filter(|_| self.take(b"$").is_some())
            .and_then(|number| (number as usize).checked_sub(1));
        self.at = if position.is_some() { self.at } else { before };
        position
    }

    /// The size of integer that a length modifier asks for. `L` counts as 16.
    pub fn modifier(&mut self) -> Option<u32> {
        Some(match self.take(b"hlLqjzZt")? {
            b'h' => 2 - u32::from(self.take(b"h").is_some()),
            b'l' if self.take(b"l").is_some() => 16,
            b'L' | b'q' => 16,
            _ => 8,
        })
    }

    pub fn complain(&self, call: &mut LibraryCall, problem: &str) {
        let conversion =
            String::from_utf8_lossy(&self.text[self.start..self.at.min(self.text.len())]);
        let report = Report::fault(
            Kind::BadFormat,
            format!("'{conversion}' in the format of '{}' {problem}", call.name),
        );
        call.cpu
            .raise(report.with_note(self.supplier, "the values come from this call"));
    }

    /// Takes a value, which must be of type `wanted` and be defined.
    pub fn value(
        &mut self,
        call: &mut LibraryCall,
        position: Option<usize>,
        wanted: Type,
    ) -> Option<Datum> {
        let (index, wanted) = (position.unwrap_or(self.next), Passing::Scalar(wanted));
        self.next = index + 1;
        let problem = match self.passings.get(index) {
            Some(given) if Class::of(given) == Class::of(&wanted) => {
                if !self.values[index].is_defined() {
                    let conversion = String::from_utf8_lossy(&self.text[self.start..self.at]);
                    call.cpu
                        .uninitialized(&format!("the value for '{conversion}' in '{}'", call.name));
                }
                return Some(self.values[index]);
            }
            Some(given) => format!("is given {}", describe(given)),
            None => "there are no more arguments".into(),
        };
        self.complain(call, &format!("needs {}, but {problem}", describe(&wanted)));
        None
    }
}
