//! The values of integer constants, character constants and string literals.

use quad_base::{Diagnostic, Session, Warning};

use crate::Token;

/// What an integer constant's suffix asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Length {
    #[default]
    Int,
    Long,
    LongLong,
    BitInt,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct IntegerLiteral {
    /// Fits in 64 bits unless the length is `BitInt`.
    pub value: u128,
    pub is_decimal: bool,
    pub is_unsigned: bool,
    pub length: Length,
    pub is_imaginary: bool,
}

/// Whether a number is meant as a floating constant.
#[inline]
pub fn is_floating(spelling: &[u8]) -> bool {
    match spelling {
        [b'0', b'x' | b'X', rest @ ..] => {
            rest.iter().any(|byte| matches!(byte, b'.' | b'p' | b'P'))
        }
        _ => matches!(
            spelling
                .iter()
                .find(|byte| !matches!(byte, b'0'..=b'9' | b'\'')),
            Some(b'.' | b'e' | b'E')
        ),
    }
}

/// The value of an integer constant (C17 6.4.4.1). A malformed one is reported, and counts as zero.
#[inline]
pub fn integer(token: Token, session: &mut Session) -> IntegerLiteral {
    match small_decimal(session.names.bytes(token.symbol)) {
        Some(value) => IntegerLiteral {
            value: value.into(),
            // Zero counts as octal.
            is_decimal: value != 0,
            ..IntegerLiteral::default()
        },
        None => any_integer(token, session),
    }
}

/// The commonest constants are a few decimal digits and no more.
#[inline]
fn small_decimal(spelling: &[u8]) -> Option<u32> {
    if spelling.len() > 9 || matches!(spelling, [b'0', _, ..]) {
        return None;
    }
    spelling.iter().try_fold(0, |value, &byte| {
        Some(value * 10 + char::from(byte).to_digit(10)?)
    })
}

fn any_integer(token: Token, session: &mut Session) -> IntegerLiteral {
    let mut literal = parse_integer(session.names.bytes(token.symbol)).unwrap_or_else(|message| {
        session.error(token.span(&session.names), message);
        IntegerLiteral::default()
    });
    if literal.value > u64::MAX.into() && literal.length != Length::BitInt {
        violation(token, "integer constant is too large for its type", session);
        literal.value &= u128::from(u64::MAX);
    }
    literal
}

fn parse_integer(spelling: &[u8]) -> Result<IntegerLiteral, String> {
    let (radix, mut rest) = match spelling {
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => (16, &spelling[2..]),
        [b'0', b'b' | b'B', b'0' | b'1', ..] => (2, &spelling[2..]),
        [b'0', ..] => (8, spelling),
        _ => (10, spelling),
    };
    let digit_value = |byte: u8| char::from(byte).to_digit(radix.max(10));
    let mut literal = IntegerLiteral {
        is_decimal: radix == 10,
        ..IntegerLiteral::default()
    };
    while let [b'\'', byte, tail @ ..] | [byte, tail @ ..] = rest
        && let Some(digit) = digit_value(*byte)
    {
        if digit >= radix {
            let base = if radix == 8 { "octal" } else { "binary" };
            return Err(format!("invalid digit '{digit}' in {base} constant"));
        }
        let value = literal
            .value
            .checked_mul(radix.into())
            .and_then(|value| value.checked_add(digit.into()));
        literal.value = value.ok_or("integer constant is too large for any type")?;
        rest = tail;
    }

    let suffix = rest;
    while !rest.is_empty() {
        let has_length = literal.length != Length::Int;
        rest = match rest {
            [b'u' | b'U', tail @ ..] if !literal.is_unsigned => {
                literal.is_unsigned = true;
                tail
            }
            [b'i' | b'I' | b'j' | b'J', tail @ ..] if !literal.is_imaginary => {
                literal.is_imaginary = true;
                tail
            }
            [b'l', b'l', tail @ ..] | [b'L', b'L', tail @ ..] if !has_length => {
                literal.length = Length::LongLong;
                tail
            }
            [b'l' | b'L', tail @ ..] if !has_length => {
                literal.length = Length::Long;
                tail
            }
            [b'w', b'b', tail @ ..] | [b'W', b'B', tail @ ..] if !has_length => {
                literal.length = Length::BitInt;
                tail
            }
            _ => {
                return Err(format!(
                    "invalid suffix '{}' on integer constant",
                    String::from_utf8_lossy(suffix)
                ));
            }
        };
    }
    Ok(literal)
}

/// What a literal's prefix asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Utf8,
    Utf16,
    Utf32,
    Wide,
}

impl Encoding {
    pub fn of(spelling: &[u8]) -> Encoding {
        match spelling {
            [b'u', b'8', ..] => Encoding::Utf8,
            [b'u', ..] => Encoding::Utf16,
            [b'U', ..] => Encoding::Utf32,
            [b'L', ..] => Encoding::Wide,
            _ => Encoding::Plain,
        }
    }

    /// Under `-fshort-wchar`, a wide literal is in UTF-16.
    pub fn resolved(self, has_short_wchar: bool) -> Encoding {
        match self {
            Encoding::Wide if has_short_wchar => Encoding::Utf16,
            _ => self,
        }
    }

    /// The bytes in one code unit.
    pub fn unit_size(self) -> usize {
        match self {
            Encoding::Plain | Encoding::Utf8 => 1,
            Encoding::Utf16 => 2,
            Encoding::Utf32 | Encoding::Wide => 4,
        }
    }
}

/// Appends the code units of a literal in `encoding`, little-endian, with no terminator.
pub fn decode(token: Token, encoding: Encoding, session: &mut Session, units: &mut Vec<u8>) {
    let mut decoder = Decoder {
        unit_size: encoding.unit_size(),
        units,
        problem: None,
    };
    decoder.literal(session.names.bytes(token.symbol));
    match decoder.problem {
        None => {}
        Some(Problem::Error(message)) => session.error(token.span(&session.names), message),
        Some(Problem::Violation(message)) => violation(token, &message, session),
        Some(Problem::Extension(message)) => {
            session.extension(token.span(&session.names), &message)
        }
    }
}

/// The value of a character constant (C17 6.4.4.4), where `char` is signed.
pub fn character(token: Token, has_short_wchar: bool, session: &mut Session) -> (Encoding, i64) {
    let spelling = session.names.bytes(token.symbol);
    if let [b'\'', byte @ 0..0x80, b'\''] = *spelling {
        return (Encoding::Plain, byte.into());
    }
    let encoding = Encoding::of(spelling).resolved(has_short_wchar);
    let span = token.span(&session.names);
    let mut bytes = Vec::new();
    decode(token, encoding, session, &mut bytes);

    let count = bytes.len() / encoding.unit_size();
    let too_long = "character constant is too long for its type";
    match (encoding, count) {
        (_, 0) => session.error(span, "empty character constant"),
        (_, 1) => {}
        (Encoding::Plain, 2..=4) => session.warn(
            Warning::Multichar,
            span,
            "multi-character character constant",
        ),
        (Encoding::Utf8, _) => session.error(span, too_long),
        _ => session.report(Diagnostic::warning(span, too_long)),
    }
    let last_unit = bytes
        .iter()
        .rev()
        .take(encoding.unit_size())
        .fold(0, |unit, &byte| unit << 8 | u32::from(byte));
    let value = match encoding {
        Encoding::Plain if count == 1 => i64::from(last_unit as i8),
        Encoding::Plain => bytes
            .iter()
            .fold(0, |value, &byte| value << 8 | i32::from(byte))
            .into(),
        Encoding::Wide => i64::from(last_unit as i32),
        _ => last_unit.into(),
    };
    (encoding, value)
}

fn violation(token: Token, message: &str, session: &mut Session) {
    session.violation(
        None,
        Diagnostic::warning(token.span(&session.names), message),
    );
}

/// Ordered by gravity, since a literal reports only its worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Problem {
    Extension(String),
    Violation(String),
    Error(String),
}

struct Decoder<'a> {
    unit_size: usize,
    units: &'a mut Vec<u8>,
    problem: Option<Problem>,
}

impl Decoder<'_> {
    fn literal(&mut self, spelling: &[u8]) {
        let quote = spelling
            .iter()
            .position(|byte| matches!(byte, b'"' | b'\''))
            .expect("a literal has quotes");
        let mut rest = &spelling[quote + 1..spelling.len() - 1];
        while let Some(backslash) = quad_base::bytes::find(b'\\', rest) {
            self.text(&rest[..backslash]);
            rest = self.escape(&rest[backslash + 1..]);
        }
        self.text(rest);
    }

    /// Narrow text passes through unchanged, whatever its character set.
    fn text(&mut self, text: &[u8]) {
        if self.unit_size == 1 {
            return self.units.extend_from_slice(text);
        }
        match str::from_utf8(text) {
            Ok(text) => {
                for character in text.chars() {
                    self.character(character);
                }
            }
            Err(_) => self.note(Problem::Error(
                "a wide literal must be written in UTF-8".into(),
            )),
        }
    }

    /// Decodes the escape sequence that follows a backslash, and returns what comes after it.
    fn escape<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        let letter = text[0];
        let value = match letter {
            b'0'..=b'7' => return self.numeric_escape(text, 8, 3),
            b'x' => return self.numeric_escape(&text[1..], 16, usize::MAX),
            b'u' | b'U' => return self.universal_character(text),
            b'\\' | b'\'' | b'"' | b'?' => letter,
            b'a' => 7,
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'v' => 11,
            b'f' => 12,
            b'r' => 13,
            b'e' | b'E' | b'(' | b'[' | b'{' | b'%' => {
                self.note(Problem::Extension(format!(
                    "the escape sequence '\\{}' is not ISO C",
                    char::from(letter)
                )));
                if letter.is_ascii_alphabetic() {
                    27
                } else {
                    letter
                }
            }
            _ => {
                self.note(Problem::Violation(format!(
                    "unknown escape sequence '\\{}'",
                    letter.escape_ascii()
                )));
                return text;
            }
        };
        self.unit(value.into());
        &text[1..]
    }

    fn numeric_escape<'t>(&mut self, text: &'t [u8], radix: u32, most_digits: usize) -> &'t [u8] {
        let mut value = 0u64;
        let mut count = 0;
        let mut fits = true;
        for digit in text
            .iter()
            .take(most_digits)
            .map_while(|&byte| char::from(byte).to_digit(radix))
        {
            value = u64::from(value as u32) * u64::from(radix) + u64::from(digit);
            fits &= value >> (8 * self.unit_size) == 0;
            count += 1;
        }
        if count == 0 {
            self.note(Problem::Error(
                "'\\x' needs a hexadecimal digit after it".into(),
            ));
        } else if !fits {
            self.note(Problem::Violation("escape sequence is out of range".into()));
        }
        self.unit(value as u32);
        &text[count..]
    }

    fn universal_character<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        let Some((code, len)) = universal_character_name(text) else {
            self.note(Problem::Error("incomplete universal character name".into()));
            return text;
        };
        // C17 6.4.3: the basic character set may not be written this way.
        match char::from_u32(code)
            .filter(|&character| character >= '\u{a0}' || "$@`".contains(character))
        {
            Some(character) => self.character(character),
            None => {
                self.note(Problem::Error(format!(
                    "'\\{}' is not a valid universal character",
                    text[..len].escape_ascii()
                )));
                self.unit(0);
            }
        }
        &text[len..]
    }

    fn character(&mut self, character: char) {
        match self.unit_size {
            1 => self
                .units
                .extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            2 => {
                for &unit in character.encode_utf16(&mut [0; 2]).iter() {
                    self.unit(unit.into());
                }
            }
            _ => self.unit(character.into()),
        }
    }

    fn unit(&mut self, value: u32) {
        self.units
            .extend_from_slice(&value.to_le_bytes()[..self.unit_size]);
    }

    fn note(&mut self, problem: Problem) {
        self.problem = self.problem.take().max(Some(problem));
    }
}

/// The code point and length of the `uXXXX` or `UXXXXXXXX` that follows a backslash.
pub(crate) fn universal_character_name(text: &[u8]) -> Option<(u32, usize)> {
    let len = match text.first()? {
        b'u' => 5,
        b'U' => 9,
        _ => return None,
    };
    let code = text.get(1..len)?.iter().try_fold(0, |code, &byte| {
        Some(code << 4 | char::from(byte).to_digit(16)?)
    })?;
    Some((code, len))
}
