//! Reads an `.hdl` file, by recursive descent.
//!
//! ```text
//! chip:        CHIP name { (IN pins ;)? (OUT pins ;)? (PARTS: part* | BUILTIN name ; (CLOCKED names ;)?) }
//! part:        name ( bus = bus (, bus = bus)* ) ;
//! bus:         name ([ number (.. number)? ])?
//! ```
//!
//! An error does not end the reading. A missing `;` or `,` is taken as written. After anything else the parser skips
//! to the next section or part, and notes that something was lost, so that the checker does not complain of the gap.

use quad_base::{Diagnostic, FileId, Session, Span};
use quad_hack::input::Code;
use quad_hack::quoted;

use crate::chip::WIDEST_PIN;
use crate::syntax::{
    BuiltInClause, Bus, Connection, Declaration, Definition, Name, Part, Subscript,
};

const KEYWORDS: [&str; 6] = ["CHIP", "IN", "OUT", "PARTS", "BUILTIN", "CLOCKED"];

type Parsed<T> = Result<T, Diagnostic>;

/// Returns `None` after reporting that the file holds no chip at all.
pub fn parse(session: &mut Session, file: FileId) -> Option<Definition> {
    let code = Code::new(session, file)?;
    let mut parser = Parser {
        session,
        code: &code,
        tokens: tokens(code.text()),
        position: 0,
        chip: Definition::default(),
    };
    if let Err(error) = parser.heading() {
        parser.session.report(error);
        return None;
    }
    parser.sections();
    Some(parser.chip)
}

fn starts_name(character: char) -> bool {
    character.is_ascii_alphabetic() || character == '_' || !character.is_ascii()
}

/// Names, numbers, `..`, and single characters.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_ascii_start();
    while let Some(first) = rest.chars().next() {
        let length = if starts_name(first) {
            rest.find(|next| !starts_name(next) && !matches!(next, '0'..='9' | '-' | '.'))
        } else if first.is_ascii_digit() {
            rest.find(|next: char| !next.is_ascii_alphanumeric())
        } else if first == '.' {
            rest.find(|next| next != '.')
        } else {
            Some(1)
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        tokens.push(token);
        rest = after.trim_ascii_start();
    }
    tokens
}

fn is_name(token: &str) -> bool {
    token.starts_with(starts_name) && !KEYWORDS.contains(&token)
}

struct Parser<'a> {
    session: &'a mut Session,
    code: &'a Code,
    tokens: Vec<&'a str>,
    position: usize,
    chip: Definition,
}

impl<'a> Parser<'a> {
    fn heading(&mut self) -> Parsed<()> {
        if self.tokens.is_empty() {
            let start = self.code.span(&self.code.text()[..0]);
            return Err(Diagnostic::error(start, "this file has no chip in it"));
        }
        if !self.keyword("CHIP") {
            return Err(self.unexpected("'CHIP'"));
        }
        self.chip.name = self.name("the chip's name")?;
        self.assume("{");
        Ok(())
    }

    fn sections(&mut self) {
        if self.keyword("IN") {
            self.chip.inputs = self.declarations();
        }
        if self.keyword("OUT") {
            self.chip.outputs = self.declarations();
        }
        if !self.is_at_body() {
            let error = self.unexpected("'PARTS:'");
            self.session
                .report(error.with_help("a chip has IN, OUT and PARTS once each, in that order"));
            self.chip.has_lost_pins = true;
            self.skip_until(Self::is_at_body);
        }
        if self.keyword("BUILTIN") {
            match self.built_in_clause() {
                Ok(clause) => self.chip.built_in = Some(clause),
                Err(error) => {
                    self.session.report(error);
                    self.chip.has_lost_connections = true;
                    self.skip_until(|_| false);
                }
            }
        } else {
            self.parts();
        }
        // An error that skipped to the end of the file has said enough.
        if self.peek().is_empty() && self.chip.has_lost_connections {
            return;
        }
        self.assume("}");
        if !self.peek().is_empty() {
            let error = self.unexpected("the end of the file");
            self.session.report(error);
            self.chip.has_lost_connections = true;
        }
    }

    fn is_at_body(&self) -> bool {
        let next = self.peek();
        next.eq_ignore_ascii_case("PARTS")
            || next.eq_ignore_ascii_case("BUILTIN")
            || next == "}"
            || self.is_at_part()
    }

    fn is_at_part(&self) -> bool {
        is_name(self.peek()) && self.peek_second() == "("
    }

    fn declarations(&mut self) -> Vec<Declaration> {
        let mut declarations = Vec::new();
        loop {
            match self.declaration() {
                Ok(declaration) => declarations.push(declaration),
                Err(error) => {
                    self.session.report(error);
                    self.chip.has_lost_pins = true;
                    self.skip_until(|parser| {
                        matches!(parser.peek(), "," | ";" | "OUT") || parser.is_at_body()
                    });
                }
            }
            if self.eat(",") {
                if !KEYWORDS.contains(&self.peek()) {
                    continue;
                }
                let message = "a list of pins ends with ';', not ','";
                self.session.error(self.previous_span(), message);
                return declarations;
            }
            if !is_name(self.peek()) || self.is_at_body() {
                self.assume(";");
                return declarations;
            }
            self.assume(",");
        }
    }

    fn declaration(&mut self) -> Parsed<Declaration> {
        let name = self.name("a pin's name")?;
        if !self.eat("[") {
            return Ok(Declaration { name, width: 1 });
        }
        let width = self.number("a width")?;
        if !(1..=u32::from(WIDEST_PIN)).contains(&width) {
            let message = format!("a pin has from 1 to {WIDEST_PIN} bits");
            return Err(Diagnostic::error(self.previous_span(), message));
        }
        self.expect("]")?;
        let width = width as u8;
        Ok(Declaration { name, width })
    }

    fn built_in_clause(&mut self) -> Parsed<BuiltInClause> {
        let name = self.name("the name of a built-in chip")?;
        self.assume(";");
        let mut clocked = Vec::new();
        if self.keyword("CLOCKED") {
            clocked.push(self.name("a pin's name")?);
            while self.eat(",") {
                clocked.push(self.name("a pin's name")?);
            }
            self.assume(";");
        }
        Ok(BuiltInClause { name, clocked })
    }

    fn parts(&mut self) {
        if self.keyword("PARTS") {
            self.assume(":");
        } else if !self.chip.has_lost_pins {
            let error = self.unexpected("'PARTS:'");
            self.session.report(error);
        }
        while !matches!(self.peek(), "}" | "") && !self.session.has_too_many_errors() {
            if let Err(error) = self.part() {
                self.session.report(error);
                self.chip.has_lost_connections = true;
                self.skip_until(Self::is_at_part);
            }
        }
    }

    /// Keeps the connections that come before an error.
    fn part(&mut self) -> Parsed<()> {
        let name = self.name("a part's name")?;
        self.expect("(")?;
        let mut connections = Vec::new();
        let parsed = self.connections(&mut connections);
        self.chip.parts.push(Part { name, connections });
        parsed?;
        self.expect(")")?;
        self.assume(";");
        Ok(())
    }

    fn connections(&mut self, connections: &mut Vec<Connection>) -> Parsed<()> {
        loop {
            let pin = self.bus()?;
            self.expect("=")?;
            if matches!(self.peek(), "0" | "1") {
                let error = self.unexpected("a pin's name");
                return Err(error.with_help("the constants are 'false' and 'true'"));
            }
            let wire = self.bus()?;
            connections.push(Connection { pin, wire });
            if is_name(self.peek()) && matches!(self.peek_second(), "=" | "[") {
                self.assume(",");
            } else if !self.eat(",") {
                return Ok(());
            }
        }
    }

    fn bus(&mut self) -> Parsed<Bus> {
        let name = self.name("a pin's name")?;
        let mut subscript = None;
        if self.eat("[") {
            let first = self.number("a bit's number")?;
            let mut last = first;
            if self.eat("..") {
                last = self.number("a bit's number")?;
            }
            if !self.eat("]") {
                let error = self.unexpected("']'");
                return Err(error.with_help("a subscript is like '[3]' or '[0..7]'"));
            }
            subscript = Some(Subscript { first, last });
        }
        let start = name.span.start;
        let end = self.previous_span();
        let span = start.span((end.start.bytes_after(start) + end.len) as usize);
        Ok(Bus {
            name,
            subscript,
            span,
        })
    }

    fn name(&mut self, what: &str) -> Parsed<Name> {
        let token = self.peek();
        if !is_name(token) {
            return Err(self.unexpected(what));
        }
        self.position += 1;
        Ok(Name {
            text: token.into(),
            span: self.code.span(token),
        })
    }

    fn number(&mut self, what: &str) -> Parsed<u32> {
        let Ok(number) = self.peek().parse() else {
            return Err(self.unexpected(what));
        };
        self.position += 1;
        Ok(number)
    }

    /// A keyword in the wrong case is an error, but is taken as meant.
    fn keyword(&mut self, keyword: &str) -> bool {
        let token = self.peek();
        if !token.eq_ignore_ascii_case(keyword) {
            return false;
        }
        if token != keyword {
            let error = self.unexpected(&quoted(keyword));
            self.session
                .report(error.with_help("keywords are written in capitals"));
        }
        self.position += 1;
        true
    }

    /// The next token, which is empty at the end of the file.
    fn peek(&self) -> &'a str {
        self.tokens.get(self.position).copied().unwrap_or("")
    }

    fn peek_second(&self) -> &'a str {
        self.tokens.get(self.position + 1).copied().unwrap_or("")
    }

    fn previous_span(&self) -> Span {
        self.code.span(self.tokens[self.position - 1])
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.position += 1;
        }
        is_next
    }

    /// A missing token is reported where it belongs, which may be lines before the token that came instead.
    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) {
            return Ok(());
        }
        let previous = self.previous_span();
        let message = format!(
            "expected '{token}' after {}",
            quoted(self.tokens[self.position - 1])
        );
        Err(Diagnostic::error(
            previous.start.plus(previous.len),
            message,
        ))
    }

    /// Like [`Self::expect`], but goes on as if a missing token were there. `,` and `;` are often swapped.
    fn assume(&mut self, token: &str) {
        if let Err(error) = self.expect(token) {
            self.session.report(error);
            if matches!(self.peek(), "," | ";") {
                self.position += 1;
            }
        }
    }

    fn unexpected(&self, what: &str) -> Diagnostic {
        match self.peek() {
            "" => {
                let message = format!("expected {what}, found the end of the file");
                Diagnostic::error(self.previous_span(), message)
            }
            token => {
                let message = format!("expected {what}, found {}", quoted(token));
                Diagnostic::error(self.code.span(token), message)
            }
        }
    }

    /// Never skips the end of the chip.
    fn skip_until(&mut self, is_there: impl Fn(&Self) -> bool) {
        while !is_there(self) && !self.peek().is_empty() {
            if self.peek() == "}" && self.peek_second().is_empty() {
                return;
            }
            self.position += 1;
        }
    }
}
