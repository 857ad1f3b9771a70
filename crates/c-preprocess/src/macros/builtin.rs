//! The macros and operators that the preprocessor computes.

use std::time::SystemTime;

use quad_base::{Diagnostic, Session, os_text};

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
        let place = || session.sources.file_and_line(name.loc).unwrap_or_default();
        let (kind, spelling) = match builtin {
            Builtin::File => string(&self.options.prefix_map.apply(place().0)),
            Builtin::FileName => string(place().0.rsplit('/').next().unwrap_or_default()),
            Builtin::BaseFile => string(
                &self
                    .options
                    .prefix_map
                    .apply(&session.sources.file(self.main_file?).name),
            ),
            Builtin::Line => number(place().1),
            Builtin::Counter => {
                self.counter += 1;
                number(self.counter - 1)
            }
            Builtin::IncludeLevel => number(self.suspended.len() as u32),
            Builtin::Date => string(&self.translation_time().date()),
            Builtin::Time => string(&self.translation_time().time()),
            Builtin::Timestamp => {
                match std::fs::metadata(os_text::to_os(place().0)).and_then(|file| file.modified())
                {
                    Ok(modified) => string(&Moment::at(modified).timestamp()),
                    Err(_) => string("??? ??? ?? ??:??:?? ????"),
                }
            }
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
        Moment(
            *self
                .options
                .source_date
                .get_or_insert_with(|| Moment::at(SystemTime::now()).0),
        )
    }

    /// The value of one of the `__has_…(operand)` operators.
    fn answer_query(&mut self, query: Builtin, name: Token, session: &mut Session) -> Option<u32> {
        self.next(session).is(Punct::LeftParen).then_some(())?;
        let is_about_files = matches!(
            query,
            Builtin::HasInclude | Builtin::HasIncludeNext | Builtin::HasEmbed
        );
        if is_about_files && !self.lexer.in_directive() {
            let message = format!(
                "'{}' can be used only in a directive",
                session.names.text(name.symbol)
            );
            session.report(Diagnostic::error(name.span(&session.names), message));
        }
        let header = if is_about_files {
            Some(self.header_name(session)?)
        } else {
            None
        };
        let operand = self.rest_of_operand(session)?;
        if let Some(header) = header {
            return match query {
                Builtin::HasEmbed => self.has_embed(&header, &operand, session),
                _ => operand.is_empty().then(|| {
                    self.has_include(&header, query == Builtin::HasIncludeNext)
                        .into()
                }),
            };
        }

        let features = self.options.features;
        let word = |token: &Token| {
            (token.kind == TokenKind::Identifier).then(|| session.names.bytes(token.symbol))
        };
        match (query, &operand[..]) {
            (Builtin::HasFunction, [name]) => Some((features.has_builtin)(word(name)?).into()),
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

/// Seconds since 1970, in UTC.
struct Moment(u64);

impl Moment {
    const SECONDS_A_DAY: u64 = 24 * 60 * 60;

    fn at(time: SystemTime) -> Self {
        Self(
            time.duration_since(SystemTime::UNIX_EPOCH)
                .unwrap_or_default()
                .as_secs(),
        )
    }

    /// The month and day, as in `Jan  1`, and the year.
    fn day_and_year(&self) -> (String, u64) {
        const MONTHS: [&str; 12] = [
            "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
        ];
        let (mut days, mut month, mut year) = (self.0 / Self::SECONDS_A_DAY, 0, 1970u64);
        loop {
            let is_leap =
                year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
            let length = [
                31,
                28 + u64::from(is_leap),
                31,
                30,
                31,
                30,
                31,
                31,
                30,
                31,
                30,
                31,
            ][month];
            if days < length || year > 9999 {
                return (format!("{} {:2}", MONTHS[month], days + 1), year);
            }
            (days, month, year) = (
                days - length,
                (month + 1) % 12,
                year + u64::from(month == 11),
            );
        }
    }

    fn date(&self) -> String {
        let (day, year) = self.day_and_year();
        format!("{day} {year}")
    }

    fn time(&self) -> String {
        format!(
            "{:02}:{:02}:{:02}",
            self.0 / 3600 % 24,
            self.0 / 60 % 60,
            self.0 % 60
        )
    }

    fn timestamp(&self) -> String {
        let weekday = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"]
            [(self.0 / Self::SECONDS_A_DAY % 7) as usize];
        let (day, year) = self.day_and_year();
        format!("{weekday} {day} {} {year}", self.time())
    }
}
