//! The lexer: one file's bytes to preprocessing tokens (translation phases 1 to 3).
//!
//! ```text
//! x+++1.e+2 /* c */ "a"        becomes        x   ++   +   1.e+2   "a"
//! ```
//!
//! Each token is the longest that can start there ("maximal munch"). Comments become white space, of which a token keeps
//! only two flags: whether any came before it, and whether it starts a line.
//!
//! The standard first removes trigraphs and line splices from the whole file. They are rare, so here the file is scanned as
//! it is, and only a token that touches one is copied and scanned again.

mod scan;
mod splice;
mod word;

use quad_base::{Diagnostic, Interner, Loc, Session, SourceFile, Symbol, Text, bytes};
pub use scan::Syntax;
use scan::{LONE_PUNCTS, LOOKAHEAD, Lexeme, STARTS_NAME, byte_at, scan, short_identifier};

use crate::{Punct, Token, TokenFlags, TokenKind};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The lexer's place in its file. Going back to a copy un-reads tokens.
#[derive(Clone, Copy)]
pub struct Cursor {
    at: usize,
    /// The flags of the next token, as far as they are known.
    flags: TokenFlags,
}

pub struct Lexer {
    text: Text,
    state: State,
}

/// Kept apart from the text so that a loop can borrow the bytes once.
struct State {
    cursor: Cursor,
    /// The location of the text's first byte.
    base: Loc,
    /// Whether the end of the line counts as the end of the input.
    in_directive: bool,
    syntax: Syntax,
    /// The spelling of the last token that had a splice or trigraph in it.
    respelled: Vec<u8>,
    unclosed_comment: Option<Loc>,
    /// The first `//` comment, if the dialect has none.
    forbidden_comment: Option<Loc>,
}

/// A token that has been found but not interned.
struct Found {
    lexeme: Lexeme,
    start: usize,
    flags: TokenFlags,
    is_respelled: bool,
}

impl Lexer {
    pub fn new(text: Text, base: Loc, syntax: Syntax) -> Self {
        let at = if text.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK.len()
        } else {
            0
        };
        let cursor = Cursor {
            at,
            flags: TokenFlags::LINE_START,
        };
        let state = State {
            cursor,
            base,
            in_directive: false,
            syntax,
            respelled: Vec::new(),
            unclosed_comment: None,
            forbidden_comment: None,
        };
        Self { text, state }
    }

    /// Reads the rest of a directive of `file`, from `offset` on.
    pub fn within_directive(file: &SourceFile, offset: u32, syntax: Syntax) -> Self {
        let mut lexer = Self::new(file.text.clone(), file.start, syntax);
        lexer.state.cursor = Cursor {
            at: offset as usize,
            flags: TokenFlags::NONE,
        };
        lexer.begin_directive();
        lexer
    }

    #[inline(never)]
    pub fn next(&mut self, names: &mut Interner) -> Token {
        self.state.token(&self.text, names)
    }

    /// Appends tokens while they are `ordinary` and `batch` is shorter than `len`. Returns the first other token.
    #[inline(never)]
    pub fn read_while(
        &mut self,
        names: &mut Interner,
        batch: &mut Vec<Token>,
        len: usize,
        is_ordinary: impl Fn(Token) -> bool,
    ) -> Option<Token> {
        let text: &[u8] = &self.text;
        while batch.len() < len {
            let token = self.state.token(text, names);
            if !is_ordinary(token) {
                return Some(token.by_fields());
            }
            batch.push(token.by_fields());
        }
        None
    }

    /// The comments between here and the next token.
    pub fn comments_ahead(&mut self) -> Vec<(Vec<u8>, Loc)> {
        let mut at = self.state.cursor.at;
        let end = self.peek().start;
        let gap = &self.text[..end];
        let mut comments = Vec::new();
        while at < end {
            let (lexeme, inside) = scan(&self.text, at, &self.state.syntax);
            let past = match lexeme {
                Lexeme::BlockComment => self.state.block_comment_end(gap, at, inside),
                Lexeme::LineComment => splice::line_end(gap, inside, self.state.syntax.trigraphs),
                _ => {
                    at += 1;
                    continue;
                }
            };
            comments.push((gap[at..past].to_vec(), self.state.loc(at)));
            at = past;
        }
        comments
    }

    /// Where the next token starts, or `None` if there is none.
    pub fn peek_loc(&mut self) -> Option<Loc> {
        let found = self.peek();
        if found.lexeme == Lexeme::End {
            return None;
        }
        Some(self.state.loc(found.start))
    }

    #[inline]
    pub fn next_is(&mut self, punct: Punct) -> bool {
        if byte_at(&self.text, self.state.cursor.at) == b'(' {
            return punct == Punct::LeftParen;
        }
        matches!(self.peek().lexeme, Lexeme::Punct(next) | Lexeme::Digraph(next) if next == punct)
    }

    fn peek(&mut self) -> Found {
        let found = self.state.find(&self.text);
        self.state.cursor = Cursor {
            at: found.start,
            flags: found.flags,
        };
        found
    }

    pub fn cursor(&self) -> Cursor {
        self.state.cursor
    }

    pub fn rewind(&mut self, cursor: Cursor) {
        self.state.cursor = cursor;
    }

    /// The location just past the last token.
    pub fn loc(&self) -> Loc {
        self.state.loc(self.state.cursor.at)
    }

    /// The start of the next line, when the lexer is at the end of one.
    pub fn next_line_loc(&self) -> Loc {
        self.state
            .loc((self.state.cursor.at + 1).min(self.text.len()))
    }

    pub fn add_flags_to_next(&mut self, flags: TokenFlags) {
        self.state.cursor.flags |= flags;
    }

    pub fn in_directive(&self) -> bool {
        self.state.in_directive
    }

    pub fn begin_directive(&mut self) {
        self.state.in_directive = true;
    }

    /// Makes the rest of the line ordinary text after all.
    pub fn abandon_directive(&mut self) {
        self.state.in_directive = false;
    }

    /// Skips what is left of the directive.
    pub fn end_directive(&mut self) {
        self.state.skip_line(&self.text);
        self.state.in_directive = false;
    }

    /// Whether the directive's line plainly ends here, as most do.
    #[inline]
    pub fn is_at_newline(&self) -> bool {
        self.state.in_directive && byte_at(&self.text, self.state.cursor.at) == b'\n'
    }

    /// Skips lines, without interning anything, up to and past the `#` of a directive that may be a conditional one.
    pub fn skip_to_conditional(&mut self) -> bool {
        let text: &[u8] = &self.text;
        let state = &mut self.state;
        loop {
            state.skip_line(text);
            // Most lines show by their first characters what they hold.
            let start = past_spaces(text, state.cursor.at);
            match text[start..] {
                [b'#', b' ' | b'\t' | b'a'..=b'z', ..] => {
                    state.cursor.at = start + 1;
                    match text[past_spaces(text, start + 1)..] {
                        // `define`, `undef`, `pragma` and `include`
                        [b'd' | b'u' | b'p', ..] | [b'i', b'n', ..] => continue,
                        _ => return true,
                    }
                }
                [] | [b'#' | b'%' | b'?' | b'/' | b'\\' | ..b' ', ..] => {}
                _ => {
                    state.cursor.at = start;
                    continue;
                }
            }
            state.in_directive = false;
            let found = state.find(text);
            state.in_directive = found.lexeme != Lexeme::End;
            match found.lexeme {
                Lexeme::End => return false,
                Lexeme::Punct(Punct::Hash) | Lexeme::Digraph(Punct::Hash) => return true,
                _ => {}
            }
        }
    }

    /// Reads `<name>` or `"name"`, delimiters and all, in which nothing is an escape or a comment (C17 6.4.7).
    pub fn header_name(&mut self) -> Option<(Vec<u8>, Loc)> {
        let start = self.peek().start;
        let mut characters = splice::characters(&self.text, start, self.state.syntax.trigraphs);
        let (opening, closing) = match characters.next()?.0 {
            b'<' => (b'<', b'>'),
            b'"' => (b'"', b'"'),
            _ => return None,
        };
        let mut name = Vec::with_capacity(64);
        name.push(opening);
        let (_, end) = characters
            .inspect(|&(byte, _)| name.push(byte))
            .find(|&(byte, _)| byte == closing)?;
        self.state.cursor.at = end;
        Some((name, self.state.loc(start)))
    }

    /// Reports what was wrong with the file's comments.
    pub fn finish(&mut self, session: &mut Session) {
        if let Some(loc) = self.state.forbidden_comment.take()
            && !session.sources.is_system(loc)
        {
            let diagnostic =
                Diagnostic::error(loc.span(2), "'//' comments are not allowed in ISO C90");
            session.report(
                diagnostic.with_help("write '/* */', or use -std=gnu89 or a later standard"),
            );
        }
        if let Some(loc) = self.state.unclosed_comment.take() {
            session.fatal(Diagnostic::error(loc.span(2), "unterminated comment"));
        }
    }
}

impl State {
    #[inline(always)]
    fn loc(&self, offset: usize) -> Loc {
        self.base.plus(offset as u32)
    }

    /// The next token. Nearly all are short, touch no splice, and follow nothing but white space and block comments.
    /// Those are read here from a window of fixed size, which needs no bounds checks and few branches.
    #[inline(always)]
    fn token(&mut self, text: &[u8], names: &mut Interner) -> Token {
        let Cursor { mut at, mut flags } = self.cursor;
        while let Some(ahead) = text
            .get(at..)
            .and_then(<[u8]>::first_chunk::<{ 8 + Interner::WINDOW }>)
        {
            let spaces = leading_spaces(ahead);
            flags |= if spaces > 0 {
                TokenFlags::AFTER_SPACE
            } else {
                TokenFlags::NONE
            };
            at += spaces;
            let window = ahead[spaces..]
                .first_chunk()
                .expect("there are at most eight spaces");
            let is_regular = |len: usize| !splice::may_start_in(&window[len..len + LOOKAHEAD]);
            let (kind, symbol, len) = if STARTS_NAME[window[0] as usize] {
                let Some(len) = short_identifier(window) else {
                    break;
                };
                (TokenKind::Identifier, names.intern_prefix(window, len), len)
            } else if let Some(punct) = LONE_PUNCTS[window[0] as usize] {
                (TokenKind::Punct(punct), self.syntax.punct_symbol(punct), 1)
            } else if window[0] > b' ' {
                match scan(window, 0, &self.syntax) {
                    (Lexeme::Punct(punct), len @ ..4) if is_regular(len) => (
                        TokenKind::Punct(punct),
                        self.syntax.punct_symbol(punct),
                        len,
                    ),
                    (Lexeme::Number, len @ ..16) if is_regular(len) => {
                        (TokenKind::Number, names.intern_prefix(window, len), len)
                    }
                    (Lexeme::BlockComment, len) => {
                        at = self.block_comment_end(text, at, at + len);
                        flags |= TokenFlags::AFTER_SPACE;
                        continue;
                    }
                    _ if window.starts_with(b"\\\n") => {
                        at += 2;
                        continue;
                    }
                    _ => break,
                }
            } else if window[0] == b'\n' && self.in_directive {
                (TokenKind::End, Symbol::EMPTY, 0)
            } else if window[0] == b'\n' {
                at += 1;
                flags |= TokenFlags::LINE_START | TokenFlags::AFTER_SPACE;
                continue;
            } else if splice::is_blank(window[0]) {
                at += 1;
                flags |= TokenFlags::AFTER_SPACE;
                continue;
            } else {
                break;
            };
            self.cursor.at = at + len;
            self.cursor.flags = TokenFlags::NONE;
            return Token {
                kind,
                flags,
                symbol,
                loc: self.loc(at),
            };
        }
        self.cursor.at = at;
        self.cursor.flags = flags;
        self.any_token(text, names).by_fields()
    }

    #[inline(never)]
    fn any_token(&mut self, text: &[u8], names: &mut Interner) -> Token {
        let found = self.find(text);
        let spelling = if found.is_respelled {
            &self.respelled
        } else {
            &text[found.start..self.cursor.at]
        };
        let (kind, symbol) = self.syntax.intern(found.lexeme, spelling, names);
        Token {
            kind,
            flags: found.flags,
            symbol,
            loc: self.loc(found.start),
        }
    }

    /// Moves past white space, comments and the next token.
    fn find(&mut self, text: &[u8]) -> Found {
        let Cursor {
            at: mut start,
            mut flags,
        } = self.cursor;
        let mut is_respelled = false;
        let (lexeme, end) = loop {
            let Some(&byte) = text.get(start) else {
                break (Lexeme::End, start);
            };
            if byte <= b' ' && (byte == b'\n' || splice::is_blank(byte)) {
                if byte == b'\n' {
                    if self.in_directive {
                        break (Lexeme::End, start);
                    }
                    flags |= TokenFlags::LINE_START;
                }
                flags |= TokenFlags::AFTER_SPACE;
                start += 1;
                while byte_at(text, start) == b' ' {
                    start += 1;
                }
                continue;
            }
            let (mut lexeme, mut end) = scan(text, start, &self.syntax);
            if splice::may_start_in(&text[start..text.len().min(end + LOOKAHEAD)]) {
                if let Some(after_splice) = splice::splice_end(text, start, self.syntax.trigraphs) {
                    start = after_splice;
                    continue;
                }
                if let Some(rescanned) = self.rescan(text, start, end) {
                    (lexeme, end) = rescanned;
                    is_respelled = true;
                }
            }
            start = match lexeme {
                Lexeme::BlockComment => self.block_comment_end(text, start, end),
                Lexeme::LineComment
                    if self.syntax.c99_tokens || self.excuses_comment(text, start) =>
                {
                    splice::line_end(text, end, self.syntax.trigraphs)
                }
                Lexeme::LineComment => break (Lexeme::Punct(Punct::Slash), start + 1),
                _ => break (lexeme, end),
            };
            flags |= TokenFlags::AFTER_SPACE;
            is_respelled = false;
        };
        self.cursor.at = end;
        self.cursor.flags = TokenFlags::NONE;
        Found {
            lexeme,
            start,
            flags,
            is_respelled,
        }
    }

    /// Scans the token at `start` again, from a clean copy, if a splice or trigraph could have changed it.
    #[cold]
    fn rescan(&mut self, text: &[u8], start: usize, end: usize) -> Option<(Lexeme, usize)> {
        const LONGEST_CHARACTER: usize = r"\U00000000".len();
        let trigraphs = self.syntax.trigraphs;
        let reach = match byte_at(text, end) {
            // Nothing beyond a blank can be part of the token.
            byte if byte == b'\n' || splice::is_blank(byte) => end,
            // A backslash may start a universal character name that a splice has cut.
            byte if byte == b'\\' || text[start] == b'\\' => end + LONGEST_CHARACTER,
            _ => end + LOOKAHEAD,
        };
        if !(start..reach).any(|at| splice::is_irregular(text, at, trigraphs)) {
            return None;
        }
        // Copying ever longer prefixes keeps the cost in step with the token rather than with its line.
        let mut wanted = 16;
        loop {
            self.respelled.clear();
            self.respelled.extend(
                splice::characters(text, start, trigraphs)
                    .take(wanted)
                    .map(|(byte, _)| byte),
            );
            let (lexeme, len) = scan(&self.respelled, 0, &self.syntax);
            if self.respelled.len() < wanted || len + LONGEST_CHARACTER <= wanted {
                self.respelled.truncate(len);
                let (_, end) = splice::characters(text, start, trigraphs).nth(len - 1)?;
                return Some((lexeme, end));
            }
            wanted *= 2;
        }
    }

    /// Comments are full of stars but have few slashes, so this looks for the slash.
    fn block_comment_end(&mut self, text: &[u8], start: usize, inside: usize) -> usize {
        for slash in bytes::positions([b'/'; 2], text, inside) {
            let mut after_star = slash;
            while text[after_star - 1] == b'\n'
                && let Some(splice) =
                    splice::splice_start(text, after_star - 1, self.syntax.trigraphs)
            {
                after_star = splice;
            }
            if after_star > inside && text[after_star - 1] == b'*' {
                return slash + 1;
            }
        }
        self.unclosed_comment = Some(self.loc(start));
        text.len()
    }

    /// In C89, `//` is two slashes where a valid program could have them, and elsewhere a mistake.
    #[cold]
    fn excuses_comment(&mut self, text: &[u8], start: usize) -> bool {
        let is_comment = !self.in_directive && byte_at(text, start + 2) != b'*';
        if is_comment {
            self.forbidden_comment
                .get_or_insert(self.base.plus(start as u32));
        }
        is_comment
    }

    /// Moves to the newline that ends the directive.
    #[inline]
    fn skip_line(&mut self, text: &[u8]) {
        self.in_directive = true;
        let from = self.cursor.at;
        if byte_at(text, from) == b'\n' {
            return;
        }
        for at in bytes::positions([b'\n', b'/'], text, from) {
            if text[at] == b'/' {
                // A comment can carry the line further, unless a literal hides it: only the tokens can tell.
                if !text[self.cursor.at..at]
                    .iter()
                    .any(|byte| matches!(byte, b'"' | b'\''))
                {
                    self.cursor.at = at;
                }
                while self.find(text).lexeme != Lexeme::End {}
                return;
            }
            if splice::splice_start(text, at, self.syntax.trigraphs).is_none() {
                self.cursor.at = at;
                return;
            }
        }
        self.cursor.at = text.len();
    }
}

/// The first place from `at` on that holds no space, tab or newline.
#[inline]
fn past_spaces(text: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\t' | b'\n') = text.get(at) {
        at += 1;
    }
    at
}

/// How many of the first eight bytes are spaces, before any other.
#[inline(always)]
fn leading_spaces(text: &[u8]) -> usize {
    let word = text
        .first_chunk()
        .map_or(0, |bytes| u64::from_le_bytes(*bytes));
    (word ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8
}

/// The kind and symbol of the one token that `spelling` makes, if it makes exactly one.
pub fn single_token(
    spelling: &[u8],
    syntax: &Syntax,
    names: &mut Interner,
) -> Option<(TokenKind, Symbol)> {
    let (lexeme, end) = scan(spelling, 0, syntax);
    if end != spelling.len() || matches!(lexeme, Lexeme::LineComment | Lexeme::BlockComment) {
        return None;
    }
    Some(syntax.intern(lexeme, spelling, names))
}

/// Whether two tokens would read as something else if written with no space between them.
pub fn would_merge(left: &[u8], right: &[u8], syntax: &Syntax, scratch: &mut Vec<u8>) -> bool {
    if matches!(
        left,
        [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';'] | []
    ) {
        return false;
    }
    scratch.clear();
    scratch.extend_from_slice(left);
    scratch.extend_from_slice(right);
    // Three dots make one token although two do not.
    (left == b"." && right.starts_with(b".")) || scan(scratch, 0, syntax).1 != left.len()
}
