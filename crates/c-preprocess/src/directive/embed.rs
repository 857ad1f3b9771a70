//! `#embed` (C23 6.10.4). The resource becomes text, `1,2,3`, which is then read like a header.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use quad_base::{Diagnostic, Session, Text, limits};

use super::include::HeaderName;
use super::{Dependency, Reading};
use crate::macros::without_underscores;
use crate::print::spell;
use crate::{Preprocessor, Punct, Token, TokenKind};

/// Each byte takes up to four as text.
const LARGEST_RESOURCE: u64 = limits::FILE_SIZE / 4;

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
            tokens = &tokens[if has_vendor { 2 } else { 0 }..];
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
    tokens.first().filter(|token| token.is(Punct::LeftParen))?;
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
        let Some(path) = self.find_resource(&name) else {
            return self.missing_file(&name, session);
        };
        let bytes = match read_resource(&path, limit) {
            Ok(bytes) => bytes,
            Err(error) => return self.unreadable_file(&name, &error, session),
        };
        self.dependencies.push(Dependency {
            path,
            is_system: self.reading.is_system,
        });

        let clause = |tokens: Option<&[Token]>| spell(tokens.unwrap_or_default(), &session.names);
        let mut text = clause(if bytes.is_empty() {
            parameters.if_empty
        } else {
            parameters.prefix
        });
        if !bytes.is_empty() {
            let numerals: [String; 256] = std::array::from_fn(|byte| format!("{byte},"));
            text.push(b' ');
            bytes
                .iter()
                .for_each(|&byte| text.extend_from_slice(numerals[usize::from(byte)].as_bytes()));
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
            return Some(0);
        };
        let limit = self.embed_limit(&parameters, name, session)?;
        let path = self
            .find_resource(name)
            .filter(|_| parameters.unknown.is_none());
        Some(
            path.and_then(|path| read_resource(&path, limit.min(1)).ok())
                .map_or(0, |bytes| 2 - bytes.len() as u32),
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
        let limit = self.evaluate(
            tokens,
            Token::marker(TokenKind::End, name.span.start),
            session,
        )?;
        let negative = |_| {
            session.report(Diagnostic::error(
                tokens[0].loc,
                "the limit of '#embed' is negative",
            ))
        };
        u64::try_from(limit).map_err(negative).ok()
    }

    fn find_resource(&self, name: &HeaderName) -> Option<PathBuf> {
        let folder = self.current_folder();
        let start = self.search_start(name, false, &folder);
        let candidates =
            (0..).map_while(|attempt| self.headers.candidate(&name.path, start, attempt));
        candidates
            .map(|candidate| candidate.path)
            .find(|path| path.metadata().is_ok_and(|file| !file.is_dir()))
    }
}

fn read_resource(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(limit.min(LARGEST_RESOURCE + 1))
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_RESOURCE {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} MB",
            LARGEST_RESOURCE >> 20
        )));
    }
    Ok(bytes)
}
