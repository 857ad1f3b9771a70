//! Reads the words of one line of IR text.

use quad_base::{Diagnostic, Loc};

use super::form::is_name_byte;
use crate::Type;

pub type Parsed<T> = Result<T, Box<Diagnostic>>;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// What is left of the line. It never starts with a blank or a comment.
    rest: &'a [u8],
    pub loc: Loc,
}

impl<'a> Cursor<'a> {
    /// The lines of `text` that have anything on them. `#` starts a comment.
    pub fn lines(text: &'a [u8], mut loc: Loc) -> impl Iterator<Item = Cursor<'a>> {
        text.split(|&byte| byte == b'\n').filter_map(move |rest| {
            let mut cursor = Cursor { rest, loc };
            loc = loc.plus(rest.len() as u32 + 1);
            cursor.advance(if rest.starts_with("\u{feff}".as_bytes()) {
                3
            } else {
                0
            });
            (!cursor.is_at_end()).then_some(cursor)
        })
    }

    fn advance(&mut self, len: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(len);
        let rest = rest.trim_ascii_start();
        self.loc = self.loc.plus((self.rest.len() - rest.len()) as u32);
        self.rest = if rest.starts_with(b"#") { &[] } else { rest };
        taken
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    fn word_len(&self, from: usize) -> usize {
        from + self.rest[from..]
            .iter()
            .take_while(|&&byte| is_name_byte(byte))
            .count()
    }

    pub fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        let len = if self.is_at_end() {
            1
        } else {
            self.word_len(1)
        };
        Err(Box::new(Diagnostic::error(self.loc.span(len), message)))
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        self.fail(format!("expected {what}"))
    }

    /// Takes a word or a mark if it is next.
    pub fn accept(&mut self, text: &str) -> bool {
        let is_whole = !is_name_byte(text.as_bytes()[0]) || self.word_len(0) == text.len();
        let is_next = is_whole && self.rest.starts_with(text.as_bytes());
        if is_next {
            self.advance(text.len());
        }
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text) {
            Ok(())
        } else {
            self.expected(&format!("'{text}'"))
        }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.is_at_end() {
            Ok(())
        } else {
            self.expected("the end of the line")
        }
    }

    /// Takes the next word if `meaning` knows it.
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = str::from_utf8(&self.rest[..self.word_len(0)])
            .ok()
            .filter(|word| !word.is_empty())?;
        let value = meaning(word)?;
        self.advance(word.len());
        Some(value)
    }

    /// Takes the next word, which `meaning` must know. `what` says what was expected.
    pub fn required<T>(
        &mut self,
        what: &str,
        meaning: impl FnOnce(&'a str) -> Option<T>,
    ) -> Parsed<T> {
        match self.keyword(meaning) {
            Some(value) => Ok(value),
            None => self.expected(what),
        }
    }

    pub fn word(&mut self, what: &str) -> Parsed<&'a str> {
        self.required(what, Some)
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        self.required("a type", Type::named)
    }

    /// Takes the text of a number, with its sign and any exponent's.
    pub fn numeral(&mut self) -> Option<&'a str> {
        let start = usize::from(self.peek()? == b'-');
        if !self.rest.get(start)?.is_ascii_digit() {
            return None;
        }
        let mut len = self.word_len(start);
        if self.rest[len - 1] == b'e' && matches!(self.rest.get(len), Some(b'-' | b'+')) {
            len = self.word_len(len + 1);
        }
        str::from_utf8(self.advance(len)).ok()
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        let start = *self;
        match self.numeral().map(str::parse) {
            Some(Ok(number)) => Ok(number),
            _ => start.expected("a number that fits here"),
        }
    }

    /// `keyword` number
    pub fn labelled<T: std::str::FromStr>(&mut self, keyword: &str) -> Parsed<T> {
        self.expect(keyword)?;
        self.number()
    }

    /// displacement: ((`+` | `-`) number)?
    pub fn displacement<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let sign = if self.accept("+") {
            1
        } else if self.accept("-") {
            -1
        } else {
            0
        };
        let start = *self;
        let size = if sign == 0 { 0 } else { self.number::<u64>()? };
        T::try_from(sign * i128::from(size)).or_else(|_| start.fail("this offset is too large"))
    }

    pub fn bytes(&mut self) -> Parsed<Vec<u8>> {
        let Some(mut rest) = self.rest.strip_prefix(b"\"") else {
            return self.expected("a string");
        };
        let hexadecimal = |byte: &u8| char::from(*byte).to_digit(16);
        let mut bytes = Vec::new();
        loop {
            let (byte, len) = match rest {
                [b'"', after @ ..] => {
                    self.advance(self.rest.len() - after.len());
                    return Ok(bytes);
                }
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', byte @ (b'"' | b'\\'), ..] => (*byte, 2),
                [b'\\', high, low, ..]
                    if let Some((high, low)) = hexadecimal(high).zip(hexadecimal(low)) =>
                {
                    ((high * 16 + low) as u8, 3)
                }
                [b'\\', ..] | [] => {
                    return self.fail("this string is not closed, or has an unknown escape");
                }
                [byte, ..] => (*byte, 1),
            };
            bytes.push(byte);
            rest = &rest[len..];
        }
    }

    pub fn string(&mut self) -> Parsed<String> {
        let start = *self;
        String::from_utf8(self.bytes()?).or_else(|_| start.fail("this string is not UTF-8"))
    }

    /// `@` (word | string)
    pub fn global_name(&mut self) -> Parsed<String> {
        self.expect("@")?;
        if self.peek() == Some(b'"') {
            self.string()
        } else {
            self.word("a name").map(str::to_owned)
        }
    }

    /// `(` (item (`,` item)*)? `)`
    pub fn list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect("(")?;
        if self.accept(")") {
            return Ok(());
        }
        item(self)?;
        while self.accept(",") {
            item(self)?;
        }
        self.expect(")")
    }
}
