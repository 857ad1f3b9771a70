//! Source file inclusion (C17 6.10.2), and the stack of files being read.

use std::path::{Path, PathBuf};

use quad_base::text::describe_io_error;
use quad_base::{Diagnostic, FileId, FileOrigin, Loc, Session, Span, Text, limits, os_text};

use super::{Conditional, Directive};
use crate::lex::Lexer;
use crate::print::{Event, Movement, spell};
use crate::search::{self, HeaderId, Start};
use crate::{Preprocessor, Punct, Token, TokenFlags, TokenKind};

/// The state of one reading of a file, apart from its lexer.
#[derive(Default)]
pub struct Reading {
    /// `None` for text that Quad made up.
    pub header: Option<HeaderId>,
    pub is_system: bool,
    /// The numbers of an `#embed`, which may be part of a macro's argument.
    pub is_embedded: bool,
    pub is_included: bool,
    /// Where `#include_next` goes on.
    pub next_folder: Option<usize>,
    pub first_token: Option<Loc>,
    pub conditionals: Vec<Conditional>,
}

/// A file that the translation unit was made from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dependency {
    pub path: PathBuf,
    pub is_system: bool,
    /// How many files were open around it when it was first read.
    pub depth: usize,
    /// Its bytes, if it was read whole.
    pub size: Option<u64>,
}

pub struct HeaderName {
    pub path: PathBuf,
    pub is_bracketed: bool,
    pub span: Span,
}

/// Headers that show the input to be C++.
const CPP_HEADERS: &[&str] = &[
    "algorithm",
    "bits/stdc++.h",
    "cassert",
    "cmath",
    "cstddef",
    "cstdint",
    "cstdio",
    "cstdlib",
    "cstring",
    "fstream",
    "iomanip",
    "iostream",
    "map",
    "memory",
    "set",
    "sstream",
    "string",
    "unordered_map",
    "vector",
];

impl Preprocessor {
    /// header-name: `<` characters `>` | `"` characters `"`, or tokens that expand to one of these
    pub(crate) fn header_name(&mut self, session: &mut Session) -> Option<HeaderName> {
        let written = if self.expansions.has_waiting_tokens() {
            None
        } else {
            self.lexer.header_name()
        };
        let (text, loc) = written.or_else(|| self.computed_header_name(session))?;
        let inner = &text[1..text.len() - 1];
        if inner.is_empty() {
            return None;
        }
        Some(HeaderName {
            path: os_text::to_os(&os_text::from_bytes(inner)).into(),
            is_bracketed: text[0] == b'<',
            span: loc.span(text.len()),
        })
    }

    fn computed_header_name(&mut self, session: &mut Session) -> Option<(Vec<u8>, Loc)> {
        let mut tokens = vec![self.next(session)];
        if tokens[0].is(Punct::Less) {
            while !tokens.last()?.is(Punct::Greater) {
                let token = self.next(session);
                if token.kind == TokenKind::End {
                    return None;
                }
                tokens.push(token);
            }
            tokens[1].flags = TokenFlags::NONE;
            tokens.last_mut()?.flags = TokenFlags::NONE;
        } else if tokens[0].kind != TokenKind::String
            || session.names.bytes(tokens[0].symbol)[0] != b'"'
        {
            return None;
        }
        Some((spell(&tokens, &session.names), tokens[0].loc))
    }

    /// Reads the header name of a directive, or reports that it has none and skips its operands.
    pub(super) fn expect_header_name(
        &mut self,
        directive: Token,
        session: &mut Session,
    ) -> Option<HeaderName> {
        let name = self.header_name(session);
        if name.is_none() {
            let word = session.names.text(directive.symbol);
            let message = format!("'#{word}' expects \"FILE\" or <FILE>");
            session.error(directive.span(&session.names), message);
            self.rest_as_written(session);
        }
        name
    }

    /// How many files are open, up to the one being read.
    pub(super) fn depth(&self) -> usize {
        let readings = self.suspended.iter().map(|(_, reading)| reading);
        1 + readings
            .chain([&self.reading])
            .filter(|reading| reading.is_included)
            .count()
    }

    /// The folder of the file being read.
    pub(super) fn current_folder(&self) -> PathBuf {
        self.reading
            .header
            .and_then(|id| self.headers.headers[id].path.parent())
            .unwrap_or(Path::new(""))
            .into()
    }

    pub(super) fn search_start<'a>(
        &self,
        name: &HeaderName,
        is_next: bool,
        folder: &'a Path,
    ) -> Start<'a> {
        match self.reading.next_folder {
            Some(position) if is_next => Start::From(position),
            _ if name.is_bracketed => Start::Bracketed,
            _ => Start::Beside(folder),
        }
    }

    pub(crate) fn has_include(&mut self, name: &HeaderName, is_next: bool) -> bool {
        let folder = self.current_folder();
        let start = self.search_start(name, is_next, &folder);
        // A file that cannot be read is there all the same.
        !matches!(self.headers.find(&name.path, start, false), Ok(None))
    }

    /// (`#include` | `#include_next` | `#import`) header-name
    #[inline(never)]
    pub(super) fn include(&mut self, directive: Directive, keyword: Token, session: &mut Session) {
        let Some(name) = self.expect_header_name(keyword, session) else {
            return;
        };
        self.expect_end(keyword, None, session);
        self.lexer.end_directive();
        if directive == Directive::Import {
            let message = "'#import' is an old extension; write '#include', and guard the header";
            session.warn(quad_base::Warning::Deprecated, keyword.loc, message);
        }

        let folder = self.current_folder();
        let start = self.search_start(&name, directive == Directive::IncludeNext, &folder);
        // As in gcc, only the first header that the user includes may be precompiled.
        let is_first = !self.has_included && name.path != Path::new("stdc-predef.h");
        self.has_included |= is_first;
        let (id, found) = match self.headers.find(&name.path, start, is_first) {
            Ok(Some(found)) => found,
            Ok(None) => return self.missing_file(&name, session),
            Err(error) => return self.unreadable_file(&name, &error, session),
        };
        let is_system = found.is_system || self.reading.is_system;
        let header = &mut self.headers.headers[id];
        header.is_once |= directive == Directive::Import && header.has_been_read;
        let is_guarded = header
            .guard
            .is_some_and(|guard| self.macros.is_defined(guard));
        if self.headers.is_once(id) || is_guarded {
            return;
        }
        let header = &mut self.headers.headers[id];
        header.is_once = directive == Directive::Import;
        let text = header.text.clone();
        let size = header.size;
        let is_first_reading = !header.has_been_read;
        header.has_been_read = true;
        if is_first_reading && !search::is_own(&found.path) {
            self.dependencies.push(Dependency {
                path: found.path.clone(),
                is_system,
                depth: self.depth(),
                size,
            });
        }
        let reading = Reading {
            header: Some(id),
            is_system,
            next_folder: found.next_folder,
            ..Reading::default()
        };
        self.enter_file(
            os_text::from_os(&found.path),
            text,
            reading,
            Some(name.span.start),
            session,
        );
    }

    pub(super) fn missing_file(&mut self, name: &HeaderName, session: &mut Session) {
        if self.options.allows_missing_headers {
            return self.dependencies.push(Dependency {
                path: name.path.clone(),
                is_system: name.is_bracketed,
                depth: self.depth(),
                size: None,
            });
        }
        let mut diagnostic = Diagnostic::error(
            name.span,
            format!("cannot find '{}'", os_text::from_os(&name.path)),
        );
        let text = name.path.to_string_lossy();
        if CPP_HEADERS.contains(&&*text) {
            diagnostic = diagnostic.with_help("this is a C++ header, and Quad compiles C, not C++");
        } else if let Some(advice) = &self.options.search_path.advice {
            diagnostic = diagnostic.with_help(advice.as_str());
        } else if text.ends_with("intrin.h") || text.starts_with("arm_") {
            diagnostic =
                diagnostic.with_help("Quad does not have this header of processor intrinsics");
        } else if name.is_bracketed
            && session
                .files
                .is_file(&self.current_folder().join(&name.path))
        {
            diagnostic =
                diagnostic.with_help(format!("it is beside this file: write #include \"{text}\""));
        } else if text == "stdio.h" && !self.options.search_path.omits_own_headers {
            diagnostic = diagnostic.with_help(
                "install the C library's headers: libc6-dev on Debian, glibc-devel on Fedora",
            );
        }
        self.stop(diagnostic, session);
    }

    pub(super) fn unreadable_file(
        &mut self,
        name: &HeaderName,
        error: &std::io::Error,
        session: &mut Session,
    ) {
        let message = format!(
            "cannot read '{}': {}",
            os_text::from_os(&name.path),
            describe_io_error(error)
        );
        self.stop(Diagnostic::error(name.span, message), session);
    }

    /// Suspends the file being read, and starts on `text`.
    pub(crate) fn enter_file(
        &mut self,
        name: String,
        text: Text,
        mut reading: Reading,
        included_at: Option<Loc>,
        session: &mut Session,
    ) -> Option<FileId> {
        let origin = FileOrigin {
            included_at,
            is_system: reading.is_system,
        };
        let file = session.sources.add_file(name, text.clone(), origin);
        if self.is_stopped {
            return None;
        }
        let file = match self.within_limits(file) {
            Ok(file) => file,
            Err(message) => {
                let loc = included_at.unwrap_or_default();
                self.stop(Diagnostic::error(loc, message), session);
                return None;
            }
        };
        let start = session.sources.file(file).start;
        if !reading.is_system && !reading.is_embedded {
            crate::suspect_text::check(&text, start, session);
        }
        let mut lexer = Lexer::new(text, start, self.syntax);
        reading.first_token = lexer.peek_loc();
        reading.is_included = included_at.is_some() && !reading.is_embedded;
        if reading.is_included {
            self.record(Event::Move(Movement::Enter, start));
        }
        self.suspended.push((
            std::mem::replace(&mut self.lexer, lexer),
            std::mem::replace(&mut self.reading, reading),
        ));
        Some(file)
    }

    /// `file` is missing if the source map had no room for it.
    fn within_limits(&self, file: Option<FileId>) -> Result<FileId, String> {
        if self.suspended.len() > limits::INCLUDE_DEPTH {
            return Err(format!(
                "'#include' is nested more than {} deep",
                limits::INCLUDE_DEPTH
            ));
        }
        let Some(file) = file else {
            return Err("the source, with its headers, is larger than the limit of 2 GB".into());
        };
        if file.index() > limits::INCLUSIONS {
            return Err(format!(
                "files are included more than {} times",
                limits::INCLUSIONS
            ));
        }
        Ok(file)
    }

    /// Goes back to the file that was suspended last, unless the input ends here.
    pub(super) fn leave_file(&mut self, session: &mut Session) -> bool {
        self.lexer.finish(session);
        if self.expansions.is_collecting && !self.reading.is_embedded {
            return false;
        }
        self.report_open_conditionals(session);
        let Some((lexer, reading)) = self.suspended.pop() else {
            return false;
        };
        self.lexer = lexer;
        let left = std::mem::replace(&mut self.reading, reading);
        if left.is_included {
            self.record(Event::Move(Movement::Return, self.lexer.next_line_loc()));
        } else if !left.is_embedded {
            self.record(Event::Move(Movement::Jump, self.lexer.loc()));
        }
        true
    }
}
