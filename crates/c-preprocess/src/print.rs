//! Tokens back to text: the output of `-E`, `-dD` and `-dM`.

use std::io::Write;

use quad_base::{Interner, Loc, Session, os_text};

use crate::macros::MacroId;
use crate::search::OWN_FOLDER;
use crate::{Language, Preprocessor, Punct, Token, TokenFlags, TokenKind, lex};

/// The longest gap that is filled with blank lines rather than with a line marker.
const LONGEST_GAP: u32 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct PrintOptions {
    /// `-P`
    pub omits_line_markers: bool,
    pub macros: MacroListing,
    /// `-C`
    pub keeps_comments: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum MacroListing {
    #[default]
    None,
    /// `-dD`: each `#define` and `#undef` stays where it was.
    InPlace,
    /// `-dM`: nothing but the macros that are defined at the end.
    Only,
}

/// Something between two tokens that the output shows.
pub enum Event {
    Move(Movement, Loc),
    Define(MacroId, Loc),
    Undefine(Token),
    Comment(Vec<u8>, Loc),
}

#[derive(Clone, Copy)]
pub enum Movement {
    Enter,
    Return,
    Jump,
}

impl Preprocessor {
    /// Preprocesses the whole input to text that means the same.
    pub fn print(&mut self, options: PrintOptions, session: &mut Session) -> Vec<u8> {
        let mut page = Page {
            options,
            text: Vec::new(),
            file: String::new(),
            line: 0,
        };
        if let Some(file) = self.main_file {
            page.marker(Movement::Jump, session.sources.file(file).start, session);
        }
        self.events = Some(Vec::new());
        self.keeps_comments = options.keeps_comments;
        let mut previous = Token::marker(TokenKind::End, Loc::NONE);
        let mut scratch = Vec::new();
        loop {
            let token = self.next(session);
            if self
                .events
                .as_ref()
                .is_some_and(|events| !events.is_empty())
            {
                self.print_events(&mut page, session);
            }
            let names = &session.names;
            match token.kind {
                TokenKind::End => break,
                TokenKind::Pragma => {
                    page.end_line();
                    page.go_to(token.loc, session);
                    page.text.extend(b"#pragma ");
                }
                TokenKind::PragmaEnd => page.end_line(),
                _ if previous.kind == TokenKind::Pragma => {}
                _ if page.ends_with_comment_at(token.loc, session) => page.text.push(b' '),
                _ if token.flags.has(TokenFlags::LINE_START) || page.is_at_line_start() => {
                    page.go_to(token.loc, session);
                    page.indent(token, self.options.language, session);
                }
                _ if token.flags.has(TokenFlags::AFTER_SPACE) => page.text.push(b' '),
                _ => {
                    let left = names.bytes(previous.symbol);
                    // In an expansion, a token that `##` or a built-in macro made is not as long as its source.
                    let is_as_written = !token.loc.is_expanded() || previous.is(Punct::Dot);
                    let were_adjacent =
                        is_as_written && previous.loc.plus(left.len() as u32) == token.loc;
                    let right = names.bytes(token.symbol);
                    if !were_adjacent && lex::would_merge(left, right, &self.syntax, &mut scratch) {
                        page.text.push(b' ');
                    }
                }
            }
            page.text.extend_from_slice(names.bytes(token.symbol));
            previous = token;
        }
        page.end_line();
        if options.macros == MacroListing::Only {
            page.text.clear();
            for id in self.macros.defined() {
                self.macros.write_definition(id, session, &mut page.text);
            }
        }
        page.text
    }

    fn print_events(&mut self, page: &mut Page, session: &mut Session) {
        for event in self.events.iter_mut().flat_map(|events| events.drain(..)) {
            match event {
                Event::Move(movement, loc) => page.marker(movement, loc, session),
                Event::Comment(text, loc) => page.comment(&text, loc, session),
                _ if page.options.macros != MacroListing::InPlace => {}
                Event::Define(id, loc) => {
                    page.end_line();
                    page.go_to(loc, session);
                    self.macros.write_definition(id, session, &mut page.text);
                    page.line += 1;
                }
                Event::Undefine(name) => {
                    page.end_line();
                    page.go_to(name.loc, session);
                    page.text
                        .extend([b"#undef ", session.names.bytes(name.symbol)].concat());
                    page.end_line();
                }
            }
        }
    }
}

struct Page {
    options: PrintOptions,
    text: Vec<u8>,
    /// The place in the source that a reader of the text would take its last line to be.
    file: String,
    line: u32,
}

impl Page {
    fn is_at_line_start(&self) -> bool {
        matches!(self.text.last(), None | Some(b'\n'))
    }

    fn end_line(&mut self) {
        if !self.is_at_line_start() {
            self.text.push(b'\n');
            self.line = self.line.wrapping_add(1);
        }
    }

    fn is_on_line_of(&self, loc: Loc, session: &Session) -> bool {
        !self.is_at_line_start()
            && session.sources.file_and_line(loc) == Some((&self.file, self.line))
    }

    /// Whether the text ends with a comment, on the line of `loc`.
    #[inline]
    fn ends_with_comment_at(&self, loc: Loc, session: &Session) -> bool {
        self.options.keeps_comments
            && self.text.ends_with(b"*/")
            && self.is_on_line_of(loc, session)
    }

    fn comment(&mut self, text: &[u8], loc: Loc, session: &Session) {
        if self.is_on_line_of(loc, session) {
            self.text.push(b' ');
        } else {
            self.go_to(loc, session);
        }
        self.text.extend_from_slice(text);
        self.line += text.iter().filter(|&&byte| byte == b'\n').count() as u32;
        if text.starts_with(b"//") {
            self.end_line();
        }
    }

    /// Starts a line that stands for the line of `loc`.
    fn go_to(&mut self, loc: Loc, session: &Session) {
        self.end_line();
        if self.options.omits_line_markers {
            return;
        }
        let Some((file, line)) = session.sources.file_and_line(loc) else {
            return;
        };
        match line.checked_sub(self.line) {
            Some(gap) if gap < LONGEST_GAP && file == self.file => {
                self.text.extend(std::iter::repeat_n(b'\n', gap as usize));
                self.line = line;
            }
            _ => self.marker(Movement::Jump, loc, session),
        }
    }

    fn marker(&mut self, movement: Movement, loc: Loc, session: &Session) {
        self.end_line();
        if self.options.omits_line_markers {
            return;
        }
        let Some((file, line)) = session.sources.file_and_line(loc) else {
            return;
        };
        let _ = write!(self.text, "# {line} ");
        // Tools take any other name for a file that they can open or depend on.
        self.text.extend(quote(if file.starts_with(OWN_FOLDER) {
            "<built-in>"
        } else {
            file
        }));
        self.text.extend_from_slice(match movement {
            Movement::Enter => b" 1",
            Movement::Return => b" 2",
            Movement::Jump => b"",
        });
        if session.sources.is_system(session.sources.use_site(loc)) {
            self.text.extend_from_slice(b" 3 4");
        }
        self.text.push(b'\n');
        file.clone_into(&mut self.file);
        self.line = line;
    }

    /// Keeps the line's indentation, and keeps a `#` that a macro made from looking like a directive.
    fn indent(&mut self, first: Token, language: Language, session: &Session) {
        let blanks = session
            .sources
            .file_and_offset(first.loc)
            .map_or(0, |(file, offset)| {
                let before = session.sources.file(file).text[..offset as usize]
                    .iter()
                    .rev();
                before
                    .take_while(|byte| matches!(byte, b' ' | b'\t'))
                    .count()
            });
        let least = usize::from(first.is(Punct::Hash) && language != Language::Assembly);
        self.text
            .extend(std::iter::repeat_n(b' ', blanks.max(least)));
    }
}

/// The tokens on one line, with a space wherever the source had any.
pub fn spell(tokens: &[Token], names: &Interner) -> Vec<u8> {
    let mut text = Vec::new();
    for token in tokens {
        if !text.is_empty() && token.flags.has(TokenFlags::AFTER_SPACE) {
            text.push(b' ');
        }
        text.extend_from_slice(names.bytes(token.symbol));
    }
    text
}

/// A file's name, or other text, as a string literal.
pub fn quote(text: &str) -> Vec<u8> {
    let mut literal = vec![b'"'];
    for &byte in os_text::to_bytes(text).iter() {
        match byte {
            b'\\' | b'"' => literal.extend([b'\\', byte]),
            b'\n' => literal.extend(b"\\n"),
            b'\r' => literal.extend(b"\\r"),
            _ => literal.push(byte),
        }
    }
    literal.push(b'"');
    literal
}
