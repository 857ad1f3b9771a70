//! Reads macro definitions, and checks their constraints.

use quad_base::{Diagnostic, IdRange, Loc, Session, Symbol, Warning, limits};

use super::{Body, Definition, MacroId, Macros, Piece, PieceId, Role};
use crate::lex::Lexer;
use crate::stray::open_quote;
use crate::{Language, Punct, Token, TokenFlags, TokenKind};

impl Macros {
    /// Defines `name` from the rest of a directive. Returns the macro, and whether it is variadic.
    pub fn define(
        &mut self,
        name: Token,
        lexer: &mut Lexer,
        session: &mut Session,
    ) -> Option<(MacroId, bool)> {
        let body = self
            .read_body(lexer, session)
            .map_err(|diagnostic| session.report(*diagnostic))
            .ok()?;
        if let Some(old) = self.find(name.symbol)
            && !matches!(self.definition(old, session), Definition::Read(old) if self.are_identical(old, body))
        {
            let message = format!("'{}' redefined", session.names.text(name.symbol));
            let mut diagnostic = Diagnostic::warning(name.span(&session.names), message);
            if matches!(self.macros[old].definition, Definition::Read(_)) {
                let span = self.macros[old].loc.span(diagnostic.span.len as usize);
                diagnostic = diagnostic.with_note(span, "the previous definition is here");
            }
            let is_builtin = matches!(self.macros[old].definition, Definition::Builtin(_));
            let warning = if is_builtin {
                Warning::BuiltinMacroRedefined
            } else {
                Warning::MacroRedefined
            };
            session.violation(Some(warning), diagnostic);
        }
        Some((
            self.bind(name.symbol, name.loc, Definition::Read(body)),
            body.is_variadic,
        ))
    }

    /// Defines `name` without reading the rest of the directive, which therefore draws no warnings.
    pub fn define_lazily(&mut self, name: Token, lexer: &Lexer) -> MacroId {
        self.bind(name.symbol, name.loc, Definition::Unread(lexer.loc()))
    }

    /// The macro's definition, which is never `Unread`.
    #[inline]
    pub(super) fn definition(&mut self, id: MacroId, session: &mut Session) -> Definition {
        if let Definition::Unread(loc) = self.macros[id].definition {
            self.macros[id].definition = Definition::Read(self.read_body_at(loc, session));
        }
        self.macros[id].definition
    }

    #[cold]
    fn read_body_at(&mut self, loc: Loc, session: &mut Session) -> Body {
        let (file, offset) = session
            .sources
            .file_and_offset(loc)
            .expect("definitions are in files");
        let mut lexer = Lexer::within_directive(session.sources.file(file), offset, self.syntax);
        self.read_body(&mut lexer, session)
            .map_err(|diagnostic| session.report(*diagnostic))
            .unwrap_or_default()
    }

    fn are_identical(&self, old: Body, new: Body) -> bool {
        let essence = |piece: &Piece| {
            (
                piece.token.symbol,
                piece.token.flags,
                piece.role,
                piece.is_pasted,
            )
        };
        (old.is_function_like, old.is_variadic) == (new.is_function_like, new.is_variadic)
            && self.parameters[old.parameters] == self.parameters[new.parameters]
            && self.pieces[old.pieces]
                .iter()
                .map(essence)
                .eq(self.pieces[new.pieces].iter().map(essence))
    }

    fn read_body(&mut self, lexer: &mut Lexer, session: &mut Session) -> Read<Body> {
        let token = lexer.next(&mut session.names);
        Reader {
            macros: self,
            lexer,
            session,
            token,
            body: Body::default(),
        }
        .definition()
    }
}

type Read<T> = Result<T, Box<Diagnostic>>;

struct Reader<'a> {
    macros: &'a mut Macros,
    lexer: &'a mut Lexer,
    session: &'a mut Session,
    /// The next token.
    token: Token,
    body: Body,
}

impl Reader<'_> {
    fn advance(&mut self) -> Token {
        let next = self.lexer.next(&mut self.session.names);
        std::mem::replace(&mut self.token, next.by_fields()).by_fields()
    }

    fn accept(&mut self, punct: Punct) -> bool {
        let is_next = self.token.is(punct);
        if is_next {
            self.advance();
        }
        is_next
    }

    fn fail<T>(&self, token: Token, message: impl Into<String>) -> Read<T> {
        Err(Box::new(Diagnostic::error(
            token.span(&self.session.names),
            message,
        )))
    }

    fn violation(&mut self, token: Token, message: impl Into<String>) {
        if self.macros.language != Language::Assembly {
            self.session.violation(
                None,
                Diagnostic::warning(token.span(&self.session.names), message),
            );
        }
    }

    /// definition: (`(` parameters `)`)? replacement-list
    fn definition(mut self) -> Read<Body> {
        if !self.token.flags.has(TokenFlags::AFTER_SPACE) && self.token.kind != TokenKind::End {
            if self.accept(Punct::LeftParen) {
                self.parameters()?;
            } else {
                self.violation(self.token, "a space must follow the macro's name");
            }
        }
        let start = self.token.loc;
        let first = self.macros.pieces.len();
        self.token.flags = TokenFlags::NONE;
        self.replacement_list(false)?;
        self.body.span = start.span(self.token.loc.bytes_after(start) as usize);
        self.body.pieces = IdRange::new(first, self.macros.pieces.len());
        let pieces = &self.macros.pieces[self.body.pieces];
        self.body.is_plain = pieces
            .iter()
            .all(|piece| piece.role == Role::Token && !piece.is_pasted);
        // A quote that is never closed takes the rest of the line.
        if let Some(&Piece { token, .. }) = pieces.last()
            && token.kind == TokenKind::Other
            && let Some(message) = open_quote(self.session.names.bytes(token.symbol))
        {
            self.violation(token, message);
        }
        Ok(self.body)
    }

    /// parameters: (identifier `,`)* (identifier | identifier? `...`), or nothing
    fn parameters(&mut self) -> Read<()> {
        self.body.is_function_like = true;
        let first = self.macros.parameters.len();
        if self.accept(Punct::RightParen) {
            return Ok(());
        }
        loop {
            let token = self.advance();
            let name = match token.kind {
                TokenKind::Punct(Punct::Ellipsis) => self.macros.va_args,
                TokenKind::Identifier => token.symbol,
                _ => return self.fail(token, "expected the name of a parameter"),
            };
            if self.body.parameters.len() == limits::MACRO_PARAMETERS {
                return self.fail(
                    token,
                    format!(
                        "a macro may have at most {} parameters",
                        limits::MACRO_PARAMETERS
                    ),
                );
            }
            if self.position(name).is_some() {
                return self.fail(
                    token,
                    format!(
                        "duplicate macro parameter '{}'",
                        self.session.names.text(name)
                    ),
                );
            }
            if token.symbol == self.macros.va_args {
                self.violation(token, "'__VA_ARGS__' cannot name a parameter");
            }
            self.macros.parameters.push(name);
            self.body.parameters = IdRange::new(first, self.macros.parameters.len());
            self.body.is_variadic = token.is(Punct::Ellipsis);
            if !self.body.is_variadic && self.accept(Punct::Ellipsis) {
                self.session.named_extension(
                    quad_base::Warning::VariadicMacros,
                    token.span(&self.session.names),
                    "ISO C does not allow named variadic macros",
                );
                self.body.is_variadic = true;
            }
            if self.accept(Punct::RightParen) {
                return Ok(());
            }
            if self.body.is_variadic {
                return self.fail(self.token, "expected ')' after '...'");
            }
            if !self.accept(Punct::Comma) {
                return self.fail(self.token, "expected ',' or ')' in the macro's parameters");
            }
        }
    }

    fn position(&self, name: Symbol) -> Option<u32> {
        let parameters = &self.macros.parameters[self.body.parameters];
        parameters
            .iter()
            .position(|&parameter| parameter == name)
            .map(|position| position as u32)
    }

    /// replacement-list: (operand (`##` operand)*)*, up to the end of the line or of a `__VA_OPT__`
    fn replacement_list(&mut self, is_optional: bool) -> Read<()> {
        let mut depth = 0u32;
        let mut previous: Option<PieceId> = None;
        loop {
            let operator = self.token;
            while self.accept(Punct::HashHash) {}
            let is_pasted = operator.is(Punct::HashHash);
            let is_over = self.token.kind == TokenKind::End
                || (is_optional && depth == 0 && self.token.is(Punct::RightParen));
            if is_pasted {
                let left = match previous {
                    Some(left) if !is_over => left,
                    _ => return self.fail(operator, "'##' needs a token on each side"),
                };
                if let Role::Argument(position) = self.macros.pieces[left].role {
                    self.macros.pieces[left].role = Role::RawArgument(position);
                }
                self.token.flags = TokenFlags::NONE;
            }
            if is_over {
                return Ok(());
            }
            if self.token.is(Punct::LeftParen) {
                depth += 1;
            } else if self.token.is(Punct::RightParen) {
                depth = depth.saturating_sub(1);
            }
            previous = Some(self.macros.pieces.next_id());
            self.operand(is_pasted, is_optional)?;
        }
    }

    /// operand: `#`? (parameter | `__VA_OPT__` `(` replacement-list `)`) | token
    fn operand(&mut self, is_pasted: bool, is_optional: bool) -> Read<()> {
        let mut token = self.advance();
        let mut is_stringified = false;
        if token.is(Punct::Hash) && self.body.is_function_like {
            is_stringified =
                self.position(self.token.symbol).is_some() || self.opens_optional(self.token);
            if is_stringified {
                token = Token {
                    flags: token.flags,
                    ..self.advance()
                };
            } else if self.macros.language != Language::Assembly {
                return self.fail(token, "'#' is not followed by a macro parameter");
            }
        }
        if self.opens_optional(token) {
            if is_optional {
                return self.fail(token, "'__VA_OPT__' cannot appear inside '__VA_OPT__'");
            }
            return self.optional(
                Piece {
                    token,
                    role: Role::Token,
                    is_pasted,
                },
                is_stringified,
            );
        }
        let role = match self.position(token.symbol) {
            Some(position) if is_stringified => Role::Stringified(position),
            Some(position) if is_pasted => Role::RawArgument(position),
            Some(position) => Role::Argument(position),
            None => Role::Token,
        };
        if role == Role::Token
            && (token.symbol == self.macros.va_args || token.symbol == self.macros.va_opt)
        {
            let name = self.session.names.text(token.symbol);
            self.violation(
                token,
                format!("'{name}' can appear only in a macro whose parameters end in '...'"),
            );
        }
        self.macros.pieces.push(Piece {
            token,
            role,
            is_pasted,
        });
        Ok(())
    }

    fn opens_optional(&self, token: Token) -> bool {
        token.symbol == self.macros.va_opt && self.body.is_variadic
    }

    fn optional(&mut self, keyword: Piece, is_stringified: bool) -> Read<()> {
        if !self.accept(Punct::LeftParen) {
            return self.fail(keyword.token, "expected '(' after '__VA_OPT__'");
        }
        let id = self.macros.pieces.push(keyword);
        self.token.flags = TokenFlags::NONE;
        self.replacement_list(true)?;
        if !self.accept(Punct::RightParen) {
            return self.fail(keyword.token, "unterminated '__VA_OPT__'");
        }
        let inside = IdRange::new(id.index() + 1, self.macros.pieces.len());
        let len = inside.len() as u32;
        self.macros.pieces[id].role = if is_stringified {
            Role::StringifiedOptional(len)
        } else {
            Role::Optional(len)
        };
        // The contents take the keyword's place, as the right operand of any `##` before it.
        if let Some(first) = self.macros.pieces[inside].first_mut() {
            first.is_pasted = keyword.is_pasted && !is_stringified;
        }
        Ok(())
    }
}
