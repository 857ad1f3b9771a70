//! Macro expansion: finds macro calls, collects their arguments, and rescans their replacements (C17 6.10.3.4).
//!
//! A replacement is read again, together with the rest of the file, for more macros. To make that end, a macro's name stands
//! for itself while its own replacement is being read, and such a token stays unexpanded for good ("painted blue").
//!
//! ```c
//! #define f(x) x + g
//! #define g f(2)
//! f(1)    // becomes 1 + g, then 1 + f(2), and stops there: f is still being replaced.
//! ```
//!
//! Replacements wait on one stack, last token lowest, and are read before the file. A macro is disabled while any of its
//! tokens may be above the height at which it was pushed. An argument is expanded on the same stack, above an `End` token
//! that keeps it from reading what follows.
//!
//! This is the "disabled macros" method that gcc and Clang use. Prosser's algorithm gives each token a set of hidden names
//! in its place, which is simpler to state and much slower.

use std::ops::Range;

use quad_base::{Diagnostic, Loc, Session, counted, limits};

use super::{Body, Definition, MacroId};
use crate::{Preprocessor, Punct, Standard, Token, TokenFlags, TokenKind};

#[derive(Default)]
pub struct Expansions {
    /// Tokens to be read before the file's, in reverse. An `End` fences off an argument being expanded.
    waiting: Vec<Token>,
    /// The disabled macros, each with the height of `waiting` below its replacement.
    active: Vec<(MacroId, usize)>,
    /// Finished calls, kept for their allocations.
    spare_calls: Vec<Call>,
    /// How many arguments are being expanded inside one another.
    pub argument_depth: u32,
    /// Whether a call's arguments are being read, which the end of a file must interrupt.
    pub is_collecting: bool,
    /// Tokens moved since the last one came straight from a file.
    pub work: usize,
    total_work: usize,
}

impl Expansions {
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.active.is_empty()
    }

    /// Makes `tokens` the next to be read.
    pub fn push(&mut self, tokens: &[Token]) {
        self.waiting.extend(tokens.iter().rev());
    }

    pub fn has_waiting_tokens(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn abandon(&mut self) {
        self.waiting.clear();
        self.active.clear();
    }
}

/// One use of a macro.
#[derive(Default)]
pub(super) struct Call {
    pub body: Body,
    pub name_loc: Loc,
    /// The location that mirrors the start of the body, unless locations have run out.
    pub mirror: Option<Loc>,
    /// The arguments as written, then those that have been expanded.
    pub tokens: Vec<Token>,
    pub arguments: Vec<Argument>,
    /// Whether the variable arguments were left out, comma and all.
    pub omits_variadic: bool,
    pub replacement: Vec<Token>,
}

#[derive(Default)]
pub(super) struct Argument {
    pub written: Range<usize>,
    expanded: Option<Range<usize>>,
}

impl Call {
    /// A token of the body, as part of this use.
    #[inline]
    pub fn instantiate(&self, token: Token) -> Token {
        mirrored(token, self.body, self.mirror, self.name_loc)
    }
}

#[inline]
fn mirrored(token: Token, body: Body, mirror: Option<Loc>, name_loc: Loc) -> Token {
    Token {
        loc: mirror.map_or(name_loc, |mirror| {
            mirror.plus(token.loc.bytes_after(body.span.start))
        }),
        ..token
    }
}

/// A name that is never again taken for a macro.
#[inline]
fn painted(mut name: Token) -> Token {
    name.flags |= TokenFlags::NO_EXPAND;
    name
}

impl Preprocessor {
    /// The next token, after directives and macro replacement.
    #[inline]
    pub(crate) fn next(&mut self, session: &mut Session) -> Token {
        loop {
            let token = self.next_unexpanded(session);
            if let Some(token) = self.expand(token, session) {
                return token;
            }
        }
    }

    /// The next token, after directives.
    #[inline]
    pub(crate) fn next_unexpanded(&mut self, session: &mut Session) -> Token {
        loop {
            if let Some(token) = self.next_waiting() {
                return token.by_fields();
            }
            if self.keeps_comments {
                self.record_comments();
            }
            let token = self.lexer.next(&mut session.names).by_fields();
            if !self.expansions.is_collecting {
                self.expansions.work = 0;
            }
            if !self.obey(token, session) {
                return token;
            }
        }
    }

    /// The next token of a replacement, after enabling the macros whose replacements have been read.
    #[inline]
    pub(crate) fn next_waiting(&mut self) -> Option<Token> {
        let Expansions {
            waiting, active, ..
        } = &mut self.expansions;
        while let Some((id, _)) = active.pop_if(|(_, height)| *height == waiting.len()) {
            self.macros.macros[id].is_expanding = false;
        }
        let token = *waiting.last()?;
        if token.kind != TokenKind::End {
            waiting.pop();
        }
        Some(token)
    }

    /// Moves up to `most` tokens of the innermost replacement to `tokens`, as long as they are no macros and end nothing.
    #[inline]
    pub(crate) fn pass_plain_tokens(&mut self, tokens: &mut Vec<Token>, most: usize) {
        let Expansions {
            waiting, active, ..
        } = &mut self.expansions;
        let floor = active.last().map_or(0, |&(_, height)| height);
        let is_plain = |token: &&Token| {
            self.macros.find(token.symbol).is_none()
                && !matches!(token.kind, TokenKind::End | TokenKind::PragmaEnd)
        };
        let next = waiting[floor..].iter().rev();
        let count = next.clone().take(most).take_while(is_plain).count();
        tokens.extend(next.take(count));
        waiting.truncate(waiting.len() - count);
    }

    /// Returns a token that is final, or puts a macro's replacement in the way of the next read.
    #[inline(always)]
    pub(crate) fn expand(&mut self, token: Token, session: &mut Session) -> Option<Token> {
        // Only identifiers have bindings.
        match self.macros.find(token.symbol) {
            Some(id) if !token.flags.has(TokenFlags::NO_EXPAND) => self
                .expand_macro(id, token.by_fields(), session)
                .map(Token::by_fields),
            _ => Some(token),
        }
    }

    #[inline(never)]
    fn expand_macro(&mut self, id: MacroId, name: Token, session: &mut Session) -> Option<Token> {
        if self.macros.macros[id].is_expanding {
            return Some(painted(name));
        }
        match self.macros.definition(id, session) {
            Definition::Read(body) if body.is_function_like && !self.next_is_left_paren() => {
                Some(name)
            }
            Definition::Read(body) if body.is_plain && !body.is_function_like => {
                self.replace_plainly(id, name, body, session);
                None
            }
            Definition::Read(body) => {
                let mut call = self.expansions.spare_calls.pop().unwrap_or_default();
                call.body = body;
                call.name_loc = name.loc;
                let is_replaced = self.replace(id, name, &mut call, session);
                self.expansions.spare_calls.push(call);
                if is_replaced {
                    None
                } else {
                    Some(painted(name))
                }
            }
            Definition::Builtin(builtin) => self.expand_builtin(builtin, name, session),
            Definition::Poisoned | Definition::Unread(_) => {
                // A macro defined before the poison may still use the name.
                if session.sources.spelling(name.loc) > self.macros.macros[id].loc {
                    self.report_poisoned(name, session);
                }
                Some(painted(name))
            }
        }
    }

    pub(crate) fn report_poisoned(&self, name: Token, session: &mut Session) {
        let message = format!(
            "attempt to use poisoned '{}'",
            session.names.text(name.symbol)
        );
        session.error(name.span(&session.names), message);
    }

    fn next_is_left_paren(&mut self) -> bool {
        match self.expansions.waiting.last() {
            Some(token) => token.is(Punct::LeftParen),
            None => self.lexer.next_is(Punct::LeftParen),
        }
    }

    /// The commonest case: an object-like macro with no `##`.
    fn replace_plainly(&mut self, id: MacroId, name: Token, body: Body, session: &mut Session) {
        let height = self.expansions.waiting.len();
        if !body.pieces.is_empty() {
            let mirror = session
                .sources
                .add_expansion(name.symbol, body.span, name.loc);
            let pieces = self.macros.pieces[body.pieces].iter().rev();
            self.expansions
                .waiting
                .extend(pieces.map(|piece| mirrored(piece.token, body, mirror, name.loc)));
        }
        self.begin_rescan(id, name, height, session);
    }

    fn replace(
        &mut self,
        id: MacroId,
        name: Token,
        call: &mut Call,
        session: &mut Session,
    ) -> bool {
        call.tokens.clear();
        call.arguments.clear();
        call.replacement.clear();
        if call.body.is_function_like
            && !(self.collect_arguments(name, call, session)
                && self.check_count(id, name, call, session))
        {
            return false;
        }
        call.mirror = session
            .sources
            .add_expansion(name.symbol, call.body.span, name.loc);
        let trailing_space = self.substitute(call.body.pieces, call, session);
        self.add_spacing_to_next(trailing_space);
        let height = self.expansions.waiting.len();
        if !self.is_stopped {
            self.expansions.push(&call.replacement);
        }
        self.begin_rescan(id, name, height, session);
        true
    }

    /// Disables the macro whose replacement has just been pushed above `height`.
    #[inline]
    fn begin_rescan(&mut self, id: MacroId, name: Token, height: usize, session: &mut Session) {
        self.add_spacing_to_next(name.flags.spacing());
        self.macros.macros[id].is_expanding = true;
        self.expansions.active.push((id, height));
        self.charge(
            self.expansions.waiting.len() - height + 1,
            name.loc,
            session,
        );
    }

    #[inline]
    fn add_spacing_to_next(&mut self, spacing: TokenFlags) {
        match self.expansions.waiting.last_mut() {
            Some(next) => next.flags |= spacing,
            // Only a real line start may make a `#` a directive.
            None if spacing.has(TokenFlags::LINE_START) && self.lexer.next_is(Punct::Hash) => {
                self.lexer.add_flags_to_next(spacing.within_line());
            }
            None => self.lexer.add_flags_to_next(spacing),
        }
    }

    /// Counts `work` against the limits on expansion.
    #[inline]
    pub(super) fn charge(&mut self, work: usize, loc: Loc, session: &mut Session) {
        self.expansions.work += work;
        self.expansions.total_work += work;
        if self.expansions.work > limits::EXPANSION
            || self.expansions.total_work > limits::TOTAL_EXPANSION
        {
            self.stop_expanding(loc, session);
        }
    }

    #[cold]
    fn stop_expanding(&mut self, loc: Loc, session: &mut Session) {
        let message = if self.expansions.work > limits::EXPANSION {
            format!(
                "macro expansion is past the limit of {} tokens",
                limits::EXPANSION
            )
        } else {
            format!(
                "the file's macros are past the limit of {} tokens in all",
                limits::TOTAL_EXPANSION
            )
        };
        self.stop(
            Diagnostic::error(session.sources.use_site(loc), message),
            session,
        );
    }

    /// Reads from the `(` to its `)`.
    fn collect_arguments(&mut self, name: Token, call: &mut Call, session: &mut Session) -> bool {
        let was_collecting = std::mem::replace(&mut self.expansions.is_collecting, true);
        self.next_unexpanded(session);
        let last_argument = if call.body.is_variadic {
            call.body.parameters.len() - 1
        } else {
            usize::MAX
        };
        let mut depth = 0u32;
        let mut start = 0;
        let is_closed = loop {
            let mut token = self.next_unexpanded(session);
            match token.kind {
                TokenKind::End => break false,
                TokenKind::Punct(Punct::LeftParen) | TokenKind::Pragma => depth += 1,
                TokenKind::Punct(Punct::RightParen) if depth == 0 => break true,
                TokenKind::Punct(Punct::RightParen) | TokenKind::PragmaEnd => {
                    depth = depth.saturating_sub(1)
                }
                TokenKind::Punct(Punct::Comma)
                    if depth == 0 && call.arguments.len() != last_argument =>
                {
                    call.arguments.push(Argument {
                        written: start..call.tokens.len(),
                        expanded: None,
                    });
                    start = call.tokens.len();
                    continue;
                }
                // The macro may be enabled again by the time the argument is expanded.
                TokenKind::Identifier
                    if self
                        .macros
                        .find(token.symbol)
                        .is_some_and(|id| self.macros.macros[id].is_expanding) =>
                {
                    token.flags |= TokenFlags::NO_EXPAND;
                }
                _ => {}
            }
            call.tokens.push(Token {
                flags: token.flags.within_line(),
                ..token
            });
        };
        call.arguments.push(Argument {
            written: start..call.tokens.len(),
            expanded: None,
        });
        self.expansions.is_collecting = was_collecting;
        self.charge(call.tokens.len(), name.loc, session);
        if !is_closed {
            let message = format!(
                "missing ')' at the end of the arguments of macro '{}'",
                session.names.text(name.symbol)
            );
            session.error(name.span(&session.names), message);
        }
        is_closed
    }

    fn check_count(
        &mut self,
        id: MacroId,
        name: Token,
        call: &mut Call,
        session: &mut Session,
    ) -> bool {
        let given = call.arguments.len();
        let wanted = call.body.parameters.len();
        let is_empty = given == 1 && call.tokens.is_empty();
        call.omits_variadic = call.body.is_variadic
            && (given + 1 == wanted || (is_empty && self.options.dialect.gnu));
        if call.body.is_variadic && given + 1 == wanted {
            if self.options.dialect.standard < Standard::C23
                && !session.sources.is_system(self.macros.macros[id].loc)
            {
                session.extension(
                    name.span(&session.names),
                    "ISO C before C23 needs an argument for the '...' of a macro",
                );
            }
            call.arguments.push(Argument::default());
        } else if given != wanted && !(is_empty && wanted == 0) {
            let (at_least, wanted) = if call.body.is_variadic {
                ("at least ", wanted - 1)
            } else {
                ("", wanted)
            };
            let text = session.names.text(name.symbol);
            let arguments = counted(wanted, "argument");
            let given = if is_empty { 0 } else { given };
            let message =
                format!("macro '{text}' takes {at_least}{arguments}, but is given {given}");
            let span = name.span(&session.names);
            let definition = self.macros.macros[id].loc.span(span.len as usize);
            session.report(
                Diagnostic::error(span, message).with_note(definition, "the macro is defined here"),
            );
            return false;
        }
        true
    }

    /// Where in `call.tokens` an argument is, with its macros expanded as if it were the rest of the file.
    pub(super) fn expanded_argument(
        &mut self,
        position: usize,
        call: &mut Call,
        session: &mut Session,
    ) -> Range<usize> {
        let Argument { written, expanded } = &mut call.arguments[position];
        if let Some(expanded) = expanded {
            return expanded.clone();
        }
        let tokens = &mut call.tokens;
        if tokens[written.clone()]
            .iter()
            .all(|token| self.macros.find(token.symbol).is_none())
        {
            return expanded.insert(written.clone()).clone();
        }
        if self.expansions.argument_depth >= limits::NESTING {
            self.refuse_nesting(call.name_loc, session);
        }
        let start = tokens.len();
        if !self.is_stopped {
            self.fence_off(&tokens[written.clone()], call.name_loc);
            self.read_fenced(tokens, session);
        }
        expanded.insert(start..tokens.len()).clone()
    }

    /// Appends `written` to `tokens`, expanded as an argument is.
    pub(crate) fn expand_apart(
        &mut self,
        written: &[Token],
        loc: Loc,
        tokens: &mut Vec<Token>,
        session: &mut Session,
    ) {
        if self.expansions.argument_depth >= limits::NESTING {
            return self.refuse_nesting(loc, session);
        }
        self.fence_off(written, loc);
        self.read_fenced(tokens, session);
    }

    #[cold]
    fn refuse_nesting(&mut self, loc: Loc, session: &mut Session) {
        let message = format!("macro calls are nested more than {} deep", limits::NESTING);
        self.stop(
            Diagnostic::error(session.sources.use_site(loc), message),
            session,
        );
    }

    #[inline]
    fn fence_off(&mut self, written: &[Token], loc: Loc) {
        self.expansions
            .waiting
            .push(Token::marker(TokenKind::End, loc));
        self.expansions.push(written);
    }

    #[inline]
    fn read_fenced(&mut self, tokens: &mut Vec<Token>, session: &mut Session) {
        self.expansions.argument_depth += 1;
        limits::with_stack(|| self.read_to_end(tokens, session));
        self.expansions.argument_depth -= 1;
        self.expansions.waiting.pop();
    }

    /// Appends expanded tokens up to the end of the directive or argument.
    pub(crate) fn read_to_end(&mut self, tokens: &mut Vec<Token>, session: &mut Session) {
        loop {
            self.pass_plain_tokens(tokens, usize::MAX);
            let token = self.next(session).by_fields();
            if token.kind == TokenKind::End {
                return;
            }
            tokens.push(token);
        }
    }
}
