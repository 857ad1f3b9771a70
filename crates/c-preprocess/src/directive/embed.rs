//! `#embed` (C23 6.10.4). The resource becomes text, `1,2,3`, which is then read like a header.

use std::borrow::Cow;
use std::path::PathBuf;

use quad_base::files::Kind;
use quad_base::{Files, Session, Text, limits};

use super::include::HeaderName;
use super::{Dependency, Reading};
use crate::macros::without_underscores;
use crate::print::spell;
use crate::{Preprocessor, Punct, Token, TokenKind};

/// Each byte takes up to four as text.
const LARGEST_RESOURCE: u64 = limits::FILE_SIZE / 4;

/// The values of `__has_embed`.
const NOT_FOUND: u32 = 0;
const FOUND: u32 = 1;
const EMPTY: u32 = 2;

#[derive(Default)]
struct Parameters<'a> {
    limit: Option<&'a [Token]>,
    prefix: Option<&'a [Token]>,
    suffix: Option<&'a [Token]>,
    if_empty: Option<&'a [Token]>,
    unknown: Option<Token>,
}

impl<'a> Parameters<'a> {
    /// parameter: identifier (`::` identifier)? (`(` balanced-tokens `)`)?
    fn parse(mut tokens: &'a [Token], session: &mut Session) -> Option<Self> {
        let mut parameters = Self::default();
        while let Some(&name) = tokens.split_off_first() {
            let has_vendor = tokens.len() >= 2 && tokens[0].is(Punct::ColonColon);
            if has_vendor {
                tokens = &tokens[2..];
            }
            let clause = parenthesized(&mut tokens);
            let slot = match without_underscores(session.names.bytes(name.symbol)) {
                b"limit" if !has_vendor => &mut parameters.limit,
                b"prefix" if !has_vendor => &mut parameters.prefix,
                b"suffix" if !has_vendor => &mut parameters.suffix,
                b"if_empty" if !has_vendor => &mut parameters.if_empty,
                _ if name.kind == TokenKind::Identifier => {
                    parameters.unknown = Some(name);
                    continue;
                }
                _ => &mut None,
            };
            if clause.is_none()
                || std::mem::replace(slot, clause).is_some()
                || name.kind != TokenKind::Identifier
            {
                session.error(
                    name.span(&session.names),
                    "malformed or repeated parameter of '#embed'",
                );
                return None;
            }
        }
        Some(parameters)
    }
}

/// Takes `(` balanced-tokens `)` off the front of `tokens`, and returns what is inside.
fn parenthesized<'a>(tokens: &mut &'a [Token]) -> Option<&'a [Token]> {
    if !tokens.first()?.is(Punct::LeftParen) {
        return None;
    }
    let mut depth = 0;
    let closing = tokens.iter().position(|token| {
        depth += i32::from(token.is(Punct::LeftParen)) - i32::from(token.is(Punct::RightParen));
        depth == 0
    })?;
    tokens
        .split_off(..=closing)
        .map(|clause| &clause[1..closing])
}

impl Preprocessor {
    /// `#embed` header-name parameter*
    pub(super) fn embed(&mut self, directive: Token, session: &mut Session) {
        let Some(name) = self.expect_header_name(directive, session) else {
            return;
        };
        let mut tokens = Vec::new();
        self.read_to_end(&mut tokens, session);
        let Some(parameters) = Parameters::parse(&tokens, session) else {
            return;
        };
        if let Some(unknown) = parameters.unknown {
            let message = format!(
                "unknown parameter '{}' of '#embed'",
                session.names.text(unknown.symbol)
            );
            return session.error(unknown.span(&session.names), message);
        }
        let Some(limit) = self.embed_limit(&parameters, &name, session) else {
            return;
        };
        let Some(path) = self.find_resource(&name, &session.files) else {
            return self.missing_file(&name, session);
        };
        let bytes = match session.files.read_start(&path, limit, LARGEST_RESOURCE) {
            Ok(bytes) => bytes,
            Err(error) => return self.unreadable_file(&name, &error, session),
        };
        self.dependencies.push(Dependency {
            path,
            is_system: self.reading.is_system,
            depth: self.depth(),
            size: None,
        });

        let clause = |tokens: Option<&[Token]>| spell(tokens.unwrap_or_default(), &session.names);
        let mut text;
        if bytes.is_empty() {
            text = clause(parameters.if_empty);
        } else {
            let numerals: [String; 256] = std::array::from_fn(|byte| format!("{byte},"));
            text = clause(parameters.prefix);
            text.push(b' ');
            for byte in bytes {
                text.extend_from_slice(numerals[usize::from(byte)].as_bytes());
            }
            text.pop();
            text.push(b' ');
            text.extend(clause(parameters.suffix));
        }
        self.lexer.end_directive();
        let reading = Reading {
            is_embedded: true,
            is_system: self.reading.is_system,
            ..Reading::default()
        };
        self.enter_file(
            "<embed>".into(),
            Text::new(Cow::Owned(text)),
            reading,
            Some(name.span.start),
            session,
        );
    }

    /// The value of `__has_embed`: not found, found, or found and empty.
    pub(crate) fn has_embed(
        &mut self,
        name: &HeaderName,
        parameters: &[Token],
        session: &mut Session,
    ) -> Option<u32> {
        let Some(parameters) = Parameters::parse(parameters, session) else {
            return Some(NOT_FOUND);
        };
        let limit = self.embed_limit(&parameters, name, session)?;
        if parameters.unknown.is_some() {
            return Some(NOT_FOUND);
        }
        let Some(path) = self.find_resource(name, &session.files) else {
            return Some(NOT_FOUND);
        };
        Some(
            match session
                .files
                .read_start(&path, limit.min(1), LARGEST_RESOURCE)
            {
                Ok(bytes) if bytes.is_empty() => EMPTY,
                Ok(_) => FOUND,
                Err(_) => NOT_FOUND,
            },
        )
    }

    fn embed_limit(
        &self,
        parameters: &Parameters,
        name: &HeaderName,
        session: &mut Session,
    ) -> Option<u64> {
        let Some(tokens) = parameters.limit else {
            return Some(u64::MAX);
        };
        let end = Token::marker(TokenKind::End, name.span.start);
        let limit = u64::try_from(self.evaluate(tokens, end, session)?);
        if limit.is_err() {
            session.error(tokens[0].loc, "the limit of '#embed' is negative");
        }
        limit.ok()
    }

    fn find_resource(&self, name: &HeaderName, files: &Files) -> Option<PathBuf> {
        let folder = self.current_folder();
        let start = self.search_start(name, false, &folder);
        let mut attempt = 0;
        loop {
            let path = self.headers.candidate(&name.path, start, attempt)?.path;
            if matches!(files.kind(&path), Some(Kind::File | Kind::Stream)) {
                return Some(path);
            }
            attempt += 1;
        }
    }
}
