//! Text to tokens. The course's compiler has quirks here that real programs depend on; they get warnings, not errors.

use quad_base::{Diagnostic, FileId, Loc, Session, Span, stray_character};
use quad_hack::input::{BYTE_ORDER_MARK, ESCAPE, letter_length};
use quad_hack::memory::MAX_CONSTANT;
use quad_hack::quoted;

use crate::Dialect;
use crate::token::{Keyword, Punct, Token, TokenKind};

/// The most bytes in one class: more than it takes to write as many calls as the emulator can hold.
const CLASS_SIZE: usize = 4 << 20;

/// Operators from other languages, and what Jack has instead.
const FOREIGN_OPERATORS: &[(&str, &str)] = &[
    ("==", "compare with '='"),
    ("&&", "write '&', which evaluates both sides"),
    ("||", "write '|', which evaluates both sides"),
    ("++", "write 'let x = x + 1;'"),
    ("+=", "write 'let x = x + y;'"),
    ("-=", "write 'let x = x - y;'"),
    ("!", "negate with '~'"),
    ("%", "the remainder of x / y is 'x - ((x / y) * y)'"),
];

/// The last token is [`TokenKind::End`].
pub fn lex(session: &mut Session, file: FileId, dialect: Dialect) -> Vec<Token> {
    let file = session.sources.file(file);
    let text = file.text.clone();
    let start = file.start;
    if text.len() > CLASS_SIZE {
        let message = format!("'{}' is larger than {} MB", file.name, CLASS_SIZE >> 20);
        session.error(Span::default(), message);
        return [TokenKind::Invalid, TokenKind::End]
            .map(|kind| Token {
                kind,
                span: start.span(0),
            })
            .into();
    }
    let mut lexer = Lexer {
        session,
        dialect,
        text: &text,
        start,
        at: 0,
        token_start: 0,
    };
    let mut tokens = Vec::new();
    loop {
        lexer.skip_blanks();
        lexer.token_start = lexer.at;
        let kind = lexer.token();
        tokens.push(Token {
            kind,
            span: lexer.span(),
        });
        if kind == TokenKind::End {
            return tokens;
        }
    }
}

/// Reports the use of `what` unless extensions are on.
pub fn require_extensions(session: &mut Session, dialect: Dialect, span: Span, what: &str) {
    if !dialect.extensions {
        session.error(
            span,
            format!("{what} is not standard Jack; --extensions allows it"),
        );
    }
}

struct Lexer<'a> {
    session: &'a mut Session,
    dialect: Dialect,
    text: &'a [u8],
    start: Loc,
    at: usize,
    token_start: usize,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn loc(&self, at: usize) -> Loc {
        self.start.plus(at as u32)
    }

    /// The token so far.
    fn span(&self) -> Span {
        self.loc(self.token_start).span(self.at - self.token_start)
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| is_wanted(byte)).count();
        self.at += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [byte @ ..=b' ', ..] if *byte != ESCAPE => self.at += 1,
                [b'/', b'/', ..] => drop(self.take_while(|byte| !is_line_end(byte))),
                [b'/', b'*', body @ ..] => match body.windows(2).position(|pair| pair == b"*/") {
                    Some(length) => self.at += length + 4,
                    None => {
                        self.session.report(Diagnostic::warning(
                            self.loc(self.at).span(2),
                            "this comment is never closed",
                        ));
                        self.at = self.text.len();
                    }
                },
                rest if rest.starts_with(BYTE_ORDER_MARK) => self.at += BYTE_ORDER_MARK.len(),
                _ => return,
            }
        }
    }

    fn token(&mut self) -> TokenKind {
        match self.rest() {
            _ if self.session.has_too_many_errors() => TokenKind::End,
            [] => TokenKind::End,
            [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => self.hexadecimal(),
            [b'0'..=b'9', ..] => self.decimal(),
            [b'"', ..] => self.string(),
            [b'\'', ..] => self.character(),
            rest if name_character_length(rest).is_some() => self.word(),
            _ => self.punct(),
        }
    }

    fn word(&mut self) -> TokenKind {
        while let Some(length) = name_character_length(self.rest()) {
            self.at += length;
        }
        let word = &self.text[self.token_start..self.at];
        let keyword = str::from_utf8(word).ok().and_then(Keyword::named);
        match keyword {
            Some(keyword) => TokenKind::Keyword(keyword),
            None => TokenKind::Identifier(self.session.names.intern(word)),
        }
    }

    fn punct(&mut self) -> TokenKind {
        let rest = self.rest();
        let spelled = |length| Punct::named(str::from_utf8(rest.get(..length)?).ok()?);
        let foreign = FOREIGN_OPERATORS
            .iter()
            .find(|row| rest.starts_with(row.0.as_bytes()));
        let punct = match foreign {
            Some(_) => spelled(2),
            None => spelled(2).or(spelled(1)),
        };
        if let Some(punct) = punct {
            self.at += punct.name().len();
            return punct.into();
        }
        let error = match foreign {
            Some((operator, help)) => {
                let span = self.loc(self.at).span(operator.len());
                Diagnostic::error(span, format!("Jack has no operator '{operator}'"))
                    .with_help(*help)
            }
            None => stray_character(self.loc(self.at), rest),
        };
        self.at += error.span.len as usize;
        self.session.report(error);
        TokenKind::Invalid
    }

    fn decimal(&mut self) -> TokenKind {
        let digits = String::from_utf8_lossy(self.take_while(|byte| byte.is_ascii_digit()));
        let Ok(value @ ..=MAX_CONSTANT) = digits.parse() else {
            let message = format!(
                "{} is too large: an integer constant is at most {MAX_CONSTANT}",
                quoted(&digits)
            );
            let error = Diagnostic::error(self.span(), message);
            self.session.report(if digits == "32768" {
                error.with_help("write -32768 as '~32767'")
            } else {
                error
            });
            return TokenKind::Integer(0);
        };
        if self.rest().starts_with(b".") {
            self.at += 1;
            self.take_while(|byte| byte.is_ascii_digit());
            self.session.report(Diagnostic::warning(
                self.span(),
                format!("Jack has no fractions, so this is {value}"),
            ));
        }
        TokenKind::Integer(value)
    }

    fn hexadecimal(&mut self) -> TokenKind {
        self.at += "0x".len();
        let digits = String::from_utf8_lossy(self.take_while(|byte| byte.is_ascii_hexdigit()));
        let span = self.span();
        require_extensions(self.session, self.dialect, span, "a hexadecimal literal");
        let Ok(value) = u16::from_str_radix(&digits, 16) else {
            self.session
                .error(span, "a hexadecimal literal is at most 0xFFFF");
            return TokenKind::Integer(0);
        };
        TokenKind::Integer(value)
    }

    fn string(&mut self) -> TokenKind {
        let (value, is_closed) = self.quoted_text(b'"');
        if value.encode_utf16().count() > MAX_CONSTANT.into() {
            self.session.error(
                self.span(),
                format!("a string holds at most {MAX_CONSTANT} characters"),
            );
        } else if !is_closed {
            self.session.report(Diagnostic::warning(
                self.span(),
                "this string is not closed, so it ends with the line",
            ));
        }
        TokenKind::String(self.session.names.intern(value))
    }

    fn character(&mut self) -> TokenKind {
        let (value, is_closed) = self.quoted_text(b'\'');
        let span = self.span();
        if let ([code], true) = (&value.encode_utf16().collect::<Vec<_>>()[..], is_closed) {
            require_extensions(self.session, self.dialect, span, "a character literal");
            return TokenKind::Integer(*code);
        }
        let error = Diagnostic::error(span, "single quotes hold exactly one character");
        self.session
            .report(error.with_help("a string is written in double quotes"));
        TokenKind::Invalid
    }

    /// The characters up to the closing `quote` or the end of the line, and whether the quote was there.
    fn quoted_text(&mut self, quote: u8) -> (String, bool) {
        self.at += 1;
        let mut value = String::new();
        loop {
            match *self.rest() {
                [] | [b'\r' | b'\n', ..] => return (value, false),
                [byte, ..] if byte == quote => {
                    self.at += 1;
                    return (value, true);
                }
                [b'\\', next, ..] if !is_line_end(next) => {
                    self.at += 1;
                    value.push(self.escape(next));
                }
                _ => value.push(self.any_character()),
            }
        }
    }

    /// As in C, except that a backslash before any other character is dropped.
    fn escape(&mut self, first: u8) -> char {
        if let b'0'..=b'7' = first {
            let most = if first <= b'3' { 3 } else { 2 };
            let digits = self
                .rest()
                .iter()
                .take(most)
                .take_while(|digit| (b'0'..=b'7').contains(digit));
            self.at += digits.clone().count();
            return digits
                .fold(0, |code, digit| code * 8 + (digit - b'0'))
                .into();
        }
        match self.any_character() {
            'a' => '\x07',
            'b' => '\x08',
            't' => '\t',
            'n' => '\n',
            'v' => '\x0b',
            'f' => '\x0c',
            'r' => '\r',
            other => other,
        }
    }

    /// A byte that is not UTF-8 stands for itself.
    fn any_character(&mut self) -> char {
        let rest = self.rest();
        let decoded = rest[..rest.len().min(4)]
            .utf8_chunks()
            .next()
            .and_then(|chunk| chunk.valid().chars().next());
        self.at += decoded.map_or(1, char::len_utf8);
        decoded.unwrap_or(rest[0].into())
    }
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn name_character_length(text: &[u8]) -> Option<usize> {
    match text.first()? {
        byte if byte.is_ascii_alphanumeric() || *byte == b'_' => Some(1),
        byte if byte.is_ascii() => None,
        _ => letter_length(text),
    }
}
