//! The macros and operators that the preprocessor computes.

use std::time::SystemTime;

use quad_base::{Session, Warning, os_text};

use super::date::Moment;
use crate::{Preprocessor, Punct, Token, TokenKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Timestamp,
    Pragma,
    HasInclude,
    HasIncludeNext,
    HasEmbed,
    HasFunction,
    HasAttribute,
    HasCAttribute,
    HasFeature,
}

pub const BUILTINS: &[(&str, Builtin)] = &[
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__LINE__", Builtin::Line),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("__DATE__", Builtin::Date),
    ("__TIME__", Builtin::Time),
    ("__TIMESTAMP__", Builtin::Timestamp),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude),
    ("__has_include_next", Builtin::HasIncludeNext),
    ("__has_embed", Builtin::HasEmbed),
    ("__has_builtin", Builtin::HasFunction),
    ("__has_attribute", Builtin::HasAttribute),
    ("__has_cpp_attribute", Builtin::HasAttribute),
    ("__has_c_attribute", Builtin::HasCAttribute),
];

impl Preprocessor {
    pub(super) fn expand_builtin(
        &mut self,
        builtin: Builtin,
        name: Token,
        session: &mut Session,
    ) -> Option<Token> {
        let number = |value: u32| (TokenKind::Number, value.to_string().into_bytes());
        let string = |text: &str| (TokenKind::String, crate::print::quote(text));
        if matches!(builtin, Builtin::Date | Builtin::Time | Builtin::Timestamp) {
            session.warn(
                Warning::DateTime,
                name.span(&session.names),
                "this makes each build differ from the last",
            );
        }
        let file_and_line = || session.sources.file_and_line(name.loc).unwrap_or_default();
        let file = || file_and_line().0;
        let (kind, spelling) = match builtin {
            Builtin::File => string(&self.options.prefix_map.apply(file())),
            Builtin::FileName => string(file().rsplit('/').next().unwrap_or_default()),
            Builtin::BaseFile => {
                let main_file = session.sources.file(self.main_file?);
                string(&self.options.prefix_map.apply(&main_file.name))
            }
            Builtin::Line => number(file_and_line().1),
            Builtin::Counter => {
                self.counter += 1;
                number(self.counter - 1)
            }
            Builtin::IncludeLevel => number(self.suspended.len() as u32),
            Builtin::Date => string(&self.translation_time().date()),
            Builtin::Time => string(&self.translation_time().time()),
            Builtin::Timestamp => match session.files.modified(os_text::to_os(file()).as_ref()) {
                Some(modified) => string(&Moment::at(modified).timestamp()),
                None => string("??? ??? ?? ??:??:?? ????"),
            },
            // In an argument, it waits for the rescan: the argument may be dropped, or used twice.
            Builtin::Pragma if self.expansions.argument_depth > 0 || self.lexer.in_directive() => {
                return Some(name);
            }
            // No operator is valid in another's operand, which also bounds the recursion.
            _ if self.is_reading_operand => return Some(name),
            _ => {
                self.is_reading_operand = true;
                let answer = match builtin {
                    Builtin::Pragma => self.pragma_operator(name, session).map(|()| 0),
                    _ => self.answer_query(builtin, name, session),
                };
                self.is_reading_operand = false;
                if answer.is_none() {
                    let message =
                        format!("malformed operand of '{}'", session.names.text(name.symbol));
                    session.error(name.span(&session.names), message);
                }
                if builtin == Builtin::Pragma {
                    return None;
                }
                number(answer.unwrap_or(0))
            }
        };
        Some(Token {
            kind,
            symbol: session.names.intern(spelling),
            ..name
        })
    }

    fn translation_time(&mut self) -> Moment {
        let now = || Moment::at(SystemTime::now()).0;
        Moment(*self.options.source_date.get_or_insert_with(now))
    }

    /// The value of one of the `__has_…(operand)` operators.
    fn answer_query(&mut self, query: Builtin, name: Token, session: &mut Session) -> Option<u32> {
        if !self.next(session).is(Punct::LeftParen) {
            return None;
        }
        if matches!(
            query,
            Builtin::HasInclude | Builtin::HasIncludeNext | Builtin::HasEmbed
        ) {
            return self.answer_about_file(query, name, session);
        }
        let operand = self.rest_of_operand(session)?;
        let features = self.options.features;
        let word = |token: &Token| match token.kind {
            TokenKind::Identifier => Some(session.names.bytes(token.symbol)),
            _ => None,
        };
        match (query, &operand[..]) {
            (Builtin::HasFunction, [name]) => Some((features.has_builtin)(word(name)?).into()),
            (Builtin::HasFeature, [name]) => {
                let name = without_underscores(word(name)?);
                let mut sanitizers = self.options.sanitizers.iter().flatten();
                Some(sanitizers.any(|feature| feature.as_bytes() == name).into())
            }
            (_, [name]) => {
                let name = without_underscores(word(name)?);
                let is_gnu = query == Builtin::HasAttribute && (features.has_attribute)(name);
                Some((features.c_attribute_version)(name).max(is_gnu.into()))
            }
            (Builtin::HasAttribute | Builtin::HasCAttribute, [vendor, colons, name])
                if colons.is(Punct::ColonColon) =>
            {
                let is_gnu = without_underscores(word(vendor)?) == b"gnu";
                Some((is_gnu && (features.has_attribute)(without_underscores(word(name)?))).into())
            }
            _ => None,
        }
    }

    fn answer_about_file(
        &mut self,
        query: Builtin,
        name: Token,
        session: &mut Session,
    ) -> Option<u32> {
        if !self.lexer.in_directive() {
            let operator = session.names.text(name.symbol);
            let message = format!("'{operator}' can be used only in a directive");
            session.error(name.span(&session.names), message);
        }
        let header = self.header_name(session)?;
        let rest = self.rest_of_operand(session)?;
        if query == Builtin::HasEmbed {
            return self.has_embed(&header, &rest, session);
        }
        if !rest.is_empty() {
            return None;
        }
        Some(
            self.has_include(&header, query == Builtin::HasIncludeNext)
                .into(),
        )
    }

    /// The expanded tokens up to the `)` that closes an operand.
    pub(crate) fn rest_of_operand(&mut self, session: &mut Session) -> Option<Vec<Token>> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.next(session);
            match token.kind {
                TokenKind::End => return None,
                TokenKind::Punct(Punct::RightParen) if depth == 0 => return Some(tokens),
                TokenKind::Punct(Punct::RightParen) => depth -= 1,
                TokenKind::Punct(Punct::LeftParen) => depth += 1,
                _ => {}
            }
            tokens.push(token);
        }
    }
}

/// `__name__` means `name` among attributes and `#embed` parameters.
pub fn without_underscores(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"__")
        .and_then(|name| name.strip_suffix(b"__"))
        .unwrap_or(name)
}
