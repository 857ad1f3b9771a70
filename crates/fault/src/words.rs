//! The phrases of reports. Each writes itself when it is displayed, so none needs memory of its own.

use core::fmt::{self, Display, Write};

use crate::Check;

/// Such as "1 byte" or "3 bytes".
pub fn counted(count: u64, noun: &str) -> impl Display {
    fmt::from_fn(move |out| write!(out, "{count} {noun}{}", if count == 1 { "" } else { "s" }))
}

/// Bytes as text on one line, with nothing in them that a terminal would obey.
pub fn printable(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |out| {
        for chunk in bytes.utf8_chunks() {
            for character in chunk.valid().chars() {
                out.write_char(if character.is_control() {
                    '?'
                } else {
                    character
                })?;
            }
            if !chunk.invalid().is_empty() {
                out.write_char(char::REPLACEMENT_CHARACTER)?;
            }
        }
        Ok(())
    })
}

/// A string as C writes it, cut short if it is long.
pub fn quoted(text: &[u8]) -> impl Display {
    const LONGEST: usize = 40;
    fmt::from_fn(move |out| {
        out.write_char('"')?;
        for chunk in text[..text.len().min(LONGEST)].utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '"' | '\\' | '\n' | '\t' | '\r' => {
                        write!(out, "{}", character.escape_default())?
                    }
                    _ if character.is_control() => write!(out, "\\x{:02x}", u32::from(character))?,
                    _ => out.write_char(character)?,
                }
            }
            for byte in chunk.invalid() {
                write!(out, "\\x{byte:02x}")?;
            }
        }
        out.write_str(if text.len() > LONGEST { "\"..." } else { "\"" })
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    Write,
}

/// An access that the program tries to make. It is displayed as "write of 4 bytes" or "'strcpy' writes 13 bytes".
#[derive(Debug, Clone, Copy)]
pub struct Action<'a> {
    pub intent: Intent,
    pub size: u64,
    /// The library function that would make it.
    pub agent: Option<&'a str>,
}

impl Action<'_> {
    pub fn preposition(self) -> &'static str {
        match self.intent {
            Intent::Read => "from",
            Intent::Write => "to",
        }
    }
}

impl Display for Action<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let verb = match self.intent {
            Intent::Read => "read",
            Intent::Write => "write",
        };
        let size = counted(self.size, "byte");
        match self.agent {
            Some(agent) => write!(out, "'{agent}' {verb}s {size}"),
            None => write!(out, "{verb} of {size}"),
        }
    }
}

/// The quoted name of the integer type with this many bits.
pub fn integer_type(width: u32, is_signed: bool) -> impl Display {
    let name = match width {
        ..=8 => "char",
        9..=16 => "short",
        17..=32 => "int",
        33..=64 => "long",
        _ => "__int128",
    };
    fmt::from_fn(move |out| write!(out, "'{}{name}'", if is_signed { "" } else { "unsigned " }))
}

/// An operation on integers whose result C leaves undefined.
#[derive(Debug, Clone, Copy)]
pub struct Arithmetic<'a> {
    /// The check that it fails.
    pub check: Check,
    pub operator: &'a str,
    pub width: u32,
    pub is_signed: bool,
    /// Sign-extended, whatever the type is.
    pub left: i128,
    pub right: i128,
}

impl Display for Arithmetic<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Arithmetic {
            operator,
            width,
            left,
            right,
            ..
        } = *self;
        match self.check {
            Check::DivisionByZero if self.is_signed => {
                write!(out, "{left} {operator} 0 divides by zero")
            }
            Check::DivisionByZero => {
                let left = left as u128 & (u128::MAX >> (128 - width));
                write!(out, "{left} {operator} 0 divides by zero")
            }
            Check::ShiftCount if right < 0 => write!(out, "shift by the negative count {right}"),
            Check::ShiftCount => write!(
                out,
                "shift by {right} of a value that has only {width} bits"
            ),
            _ => write!(
                out,
                "{left} {operator} {right} does not fit in {}",
                integer_type(width, true)
            ),
        }
    }
}

/// For a value that a type or an attribute forbids. What `number` is depends on the check.
pub fn violation(check: Check, number: i64) -> impl Display {
    fmt::from_fn(move |out| match check {
        Check::BoolValue => write!(out, "a 'bool' holds {number}, which is neither 0 nor 1"),
        Check::BuiltinArgument => write!(out, "the leading or trailing zeros of 0 are counted"),
        Check::ArrayLength => write!(
            out,
            "an array has the length {number}, which is not positive"
        ),
        Check::NullArgument => write!(
            out,
            "argument {number} is null, but the function is declared 'nonnull'"
        ),
        Check::NullResult => write!(
            out,
            "the result is null, but the function is declared 'returns_nonnull'"
        ),
        Check::PointerOverflow => write!(
            out,
            "a pointer wraps around when it is moved by {number} bytes"
        ),
        Check::Unreachable => write!(
            out,
            "the program has reached a place that is marked unreachable"
        ),
        _ => write!(out, "a floating-point number is divided by zero"),
    })
}

/// How a value is passed, which is all that a call and its callee must agree on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Class {
    Nothing,
    Int,
    Long,
    Int128,
    Pointer,
    Half,
    Float,
    Double,
    LongDouble,
    Float128,
    Vector,
    Struct,
}

impl Class {
    /// Whether a value of one may stand for the other. Programs pass `0L` for a null pointer, and print pointers as
    /// numbers.
    pub fn agrees_with(self, other: Class) -> bool {
        self.merged() == other.merged()
    }

    pub const fn merged(self) -> Class {
        match self {
            Class::Pointer => Class::Long,
            _ => self,
        }
    }
}

impl Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Class::Nothing => "nothing",
            Class::Int => "an 'int'",
            Class::Long => "a 'long'",
            Class::Int128 => "an '__int128'",
            Class::Pointer => "a pointer",
            Class::Half => "a '_Float16'",
            Class::Float => "a 'float'",
            Class::Double => "a 'double'",
            Class::LongDouble => "a 'long double'",
            Class::Float128 => "a '_Float128'",
            Class::Vector => "a vector",
            Class::Struct => "a struct",
        })
    }
}
