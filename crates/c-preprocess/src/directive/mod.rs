//! Directives (C17 6.10): which one a line holds, and the simple ones in full.

mod conditional;
mod embed;
mod expression;
mod include;
mod pragma;

pub use conditional::Conditional;
use conditional::Test;
pub use include::{Dependency, Reading};
use quad_base::{Diagnostic, Interner, Session, Symbol, Warning, os_text};

use crate::print::{Event, Movement};
use crate::{Language, Preprocessor, Punct, Standard, Token, TokenFlags, TokenKind, literal};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Directive {
    Define,
    Undef,
    If(Test),
    Elif(Test),
    Else,
    Endif,
    Include,
    IncludeNext,
    Import,
    Embed,
    Line,
    Error,
    Warning,
    Pragma,
    Ident,
}

/// Each directive, and the standard that brought it in, if one has.
#[rustfmt::skip]
const DIRECTIVES: [(&str, Directive, Option<Standard>); 20] = [
    ("define", Directive::Define, Some(Standard::C89)),
    ("endif", Directive::Endif, Some(Standard::C89)),
    ("if", Directive::If(Test::Expression), Some(Standard::C89)),
    ("ifdef", Directive::If(Test::Defined), Some(Standard::C89)),
    ("ifndef", Directive::If(Test::Undefined), Some(Standard::C89)),
    ("else", Directive::Else, Some(Standard::C89)),
    ("include", Directive::Include, Some(Standard::C89)),
    ("undef", Directive::Undef, Some(Standard::C89)),
    ("elif", Directive::Elif(Test::Expression), Some(Standard::C89)),
    ("error", Directive::Error, Some(Standard::C89)),
    ("pragma", Directive::Pragma, Some(Standard::C89)),
    ("line", Directive::Line, Some(Standard::C89)),
    ("elifdef", Directive::Elif(Test::Defined), Some(Standard::C23)),
    ("elifndef", Directive::Elif(Test::Undefined), Some(Standard::C23)),
    ("embed", Directive::Embed, Some(Standard::C23)),
    ("warning", Directive::Warning, Some(Standard::C23)),
    ("include_next", Directive::IncludeNext, None),
    ("import", Directive::Import, None),
    ("ident", Directive::Ident, None),
    ("sccs", Directive::Ident, None),
];

/// The symbols of the words that directives are made of.
pub struct Words {
    directives: [Symbol; DIRECTIVES.len()],
    defined: Symbol,
    /// `0` and `1`
    truths: [Symbol; 2],
    char_unsigned: Symbol,
}

impl Words {
    pub fn new(names: &mut Interner) -> Self {
        Self {
            directives: DIRECTIVES.map(|row| names.intern(row.0)),
            defined: names.intern("defined"),
            truths: [names.intern("0"), names.intern("1")],
            char_unsigned: names.intern("__CHAR_UNSIGNED__"),
        }
    }
}

impl Preprocessor {
    /// Acts on a token of the file if it begins a directive or ends a header. Returns whether it did.
    #[inline]
    pub(crate) fn obey(&mut self, token: Token, session: &mut Session) -> bool {
        match token.kind {
            TokenKind::Punct(Punct::Hash) if token.flags.has(TokenFlags::LINE_START) => {
                self.directive(token.by_fields(), session)
            }
            TokenKind::End if !self.lexer.in_directive() => self.leave_file(session),
            _ => false,
        }
    }

    fn identify(&self, name: Token) -> Option<(Directive, Option<Standard>)> {
        let row = self
            .words
            .directives
            .iter()
            .position(|&word| word == name.symbol)?;
        let (_, directive, since) = DIRECTIVES[row];
        // In a strict older dialect, `#elifdef` in a skipped group is valid, and means nothing.
        let dialect = self.options.dialect;
        let is_unknown = matches!(directive, Directive::Elif(_))
            && !dialect.gnu
            && since > Some(dialect.standard);
        (!is_unknown).then_some((directive, since))
    }

    fn directive(&mut self, hash: Token, session: &mut Session) -> bool {
        let after_hash = self.lexer.cursor();
        self.lexer.begin_directive();
        let name = self.lexer.next(&mut session.names);
        let Some((directive, since)) = self.identify(name) else {
            match name.kind {
                TokenKind::End => {}
                _ if self.options.language == Language::Assembly => {
                    self.lexer.abandon_directive();
                    self.lexer.rewind(after_hash);
                    return false;
                }
                TokenKind::Number => self.line_marker(name, session),
                _ => {
                    let message =
                        format!("unknown directive '#{}'", session.names.text(name.symbol));
                    session.error(name.span(&session.names), message);
                }
            }
            self.lexer.end_directive();
            return true;
        };
        if since.is_none_or(|since| since > self.options.dialect.standard)
            && session.wants(Warning::Pedantic)
        {
            let when = if since.is_some() { " before C23" } else { "" };
            let message = format!(
                "'#{}' is an extension{when}",
                session.names.text(name.symbol)
            );
            session.extension(name.span(&session.names), &message);
        }
        match directive {
            Directive::Define => self.define(session),
            Directive::Undef => self.undefine(name, session),
            Directive::If(test) => self.begin_conditional(hash, name, test, session),
            Directive::Elif(_) | Directive::Else => {
                self.leave_taken_group(directive, name, session)
            }
            Directive::Endif => self.end_conditional(name, session),
            Directive::Include | Directive::IncludeNext | Directive::Import => {
                self.include(directive, name, session)
            }
            Directive::Embed => self.embed(name, session),
            Directive::Line => self.line(name, session),
            Directive::Error | Directive::Warning => self.user_message(directive, name, session),
            Directive::Pragma => self.pragma_directive(hash, session),
            Directive::Ident => {}
        }
        if self.lexer.in_directive() {
            self.lexer.end_directive();
        }
        if session.has_too_many_errors() {
            self.abandon_input();
        }
        true
    }

    /// The tokens up to the end of the directive, as written.
    fn rest_as_written(&mut self, session: &mut Session) -> Vec<Token> {
        std::iter::repeat_with(|| self.next_unexpanded(session))
            .take_while(|token| token.kind != TokenKind::End)
            .collect()
    }

    fn expect_end(&mut self, name: Token, warning: Option<Warning>, session: &mut Session) {
        if self.lexer.is_at_newline() && self.expansions.is_idle() {
            return;
        }
        if let Some(extra) = self.rest_as_written(session).first() {
            let message = format!(
                "extra tokens at the end of '#{}'",
                session.names.text(name.symbol)
            );
            session.violation(
                warning,
                Diagnostic::warning(extra.span(&session.names), message),
            );
        }
    }

    fn macro_name(&mut self, session: &mut Session) -> Option<Token> {
        let name = self.lexer.next(&mut session.names);
        if name.kind != TokenKind::Identifier {
            session.error(name.span(&session.names), "expected the name of a macro");
        } else if self.macros.is_poisoned(name.symbol) {
            self.report_poisoned(name, session);
        } else {
            return Some(name);
        }
        None
    }

    fn definable_name(&mut self, session: &mut Session) -> Option<Token> {
        let name = self.macro_name(session)?;
        if name.symbol == self.words.defined {
            session.error(
                name.span(&session.names),
                "'defined' cannot be the name of a macro",
            );
            return None;
        }
        Some(name)
    }

    /// `#define` identifier definition
    fn define(&mut self, session: &mut Session) {
        let Some(name) = self.definable_name(session) else {
            return;
        };
        let id = if self.reading.is_system {
            self.macros.define_lazily(name, &self.lexer)
        } else {
            let Some((id, is_variadic)) = self.macros.define(name, &mut self.lexer, session) else {
                return;
            };
            if is_variadic && self.options.dialect.standard < Standard::C99 {
                session.named_extension(
                    Warning::VariadicMacros,
                    name.span(&session.names),
                    "variadic macros are an extension before C99",
                );
            }
            id
        };
        self.record(Event::Define(id, name.loc));
    }

    /// `#undef` identifier
    fn undefine(&mut self, directive: Token, session: &mut Session) {
        let Some(name) = self.definable_name(session) else {
            return;
        };
        // Programs undefine operators such as `__has_feature`, which gcc lacks, in order to supply their own.
        if self.macros.is_builtin(name.symbol)
            && !session.names.bytes(name.symbol).starts_with(b"__has_")
        {
            let message = format!(
                "'{}' is built in, and is undefined here",
                session.names.text(name.symbol)
            );
            session.warn(
                Warning::BuiltinMacroRedefined,
                name.span(&session.names),
                message,
            );
        }
        self.macros.undefine(name.symbol);
        self.record(Event::Undefine(name));
        self.expect_end(directive, None, session);
    }

    /// (`#error` | `#warning`) token*
    fn user_message(&mut self, directive: Directive, name: Token, session: &mut Session) {
        let tokens = [vec![name], self.rest_as_written(session)].concat();
        let message = format!(
            "#{}",
            String::from_utf8_lossy(&crate::print::spell(&tokens, &session.names))
        );
        let span = name.span(&session.names);
        if directive == Directive::Error {
            session.error(span, message)
        } else {
            session.warn(Warning::Cpp, span, message)
        }
    }

    /// `#line` digits string-literal?
    fn line(&mut self, name: Token, session: &mut Session) {
        let mut tokens = Vec::new();
        self.read_to_end(&mut tokens, session);
        let Some(&number) = tokens.first() else {
            return session.error(
                name.span(&session.names),
                "expected a line number after '#line'",
            );
        };
        if let Some(extra) = tokens.get(2) {
            session.violation(
                None,
                Diagnostic::warning(
                    extra.span(&session.names),
                    "extra tokens at the end of '#line'",
                ),
            );
        }
        let most = if self.options.dialect.standard < Standard::C99 {
            i16::MAX as u32
        } else {
            i32::MAX as u32
        };
        let line = self.renumber(number, tokens.get(1).copied(), Movement::Jump, session);
        if line.is_some_and(|line| line == 0 || line > most) {
            session.extension(number.span(&session.names), "line number is out of range");
        }
    }

    /// `#` digits (string-literal flag*)?, as `-E` writes it
    fn line_marker(&mut self, number: Token, session: &mut Session) {
        if self.options.language == Language::C {
            session.extension(
                number.span(&session.names),
                "this form of '#line' is an extension",
            );
        }
        let tokens = self.rest_as_written(session);
        let has_flag = |flag: &[u8]| {
            tokens
                .iter()
                .any(|token| session.names.bytes(token.symbol) == flag)
        };
        if !tokens.is_empty() {
            self.reading.is_system = has_flag(b"3");
        }
        let movement = match (has_flag(b"1"), has_flag(b"2")) {
            (true, _) => Movement::Enter,
            (_, true) => Movement::Return,
            _ => Movement::Jump,
        };
        self.renumber(number, tokens.first().copied(), movement, session);
    }

    fn renumber(
        &mut self,
        number: Token,
        file: Option<Token>,
        movement: Movement,
        session: &mut Session,
    ) -> Option<u32> {
        let digits = session.names.text(number.symbol).replace('\'', "");
        let line = match digits.parse() {
            Ok(line) if number.kind == TokenKind::Number => line,
            _ => {
                let message = format!("'{digits}' is not a line number");
                session.error(number.span(&session.names), message);
                return None;
            }
        };
        let name = match file {
            None => session
                .sources
                .file_and_line(self.lexer.loc())?
                .0
                .to_owned(),
            Some(file)
                if session.names.bytes(file.symbol).starts_with(b"\"")
                    && file.kind == TokenKind::String =>
            {
                let mut name = Vec::new();
                literal::decode(file, literal::Encoding::Plain, session, &mut name);
                os_text::from_bytes(&name)
            }
            Some(other) => {
                session.error(
                    other.span(&session.names),
                    "expected a file name in double quotes",
                );
                return None;
            }
        };
        session
            .sources
            .renumber(self.lexer.loc(), line, name, self.reading.is_system);
        self.record(Event::Move(movement, self.lexer.next_line_loc()));
        Some(line)
    }
}
