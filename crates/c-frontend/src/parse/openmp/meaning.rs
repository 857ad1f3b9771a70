//! The templates of `meanings.c`, and how their holes are filled.
//!
//! | In a template | Meaning |
//! | --- | --- |
//! | `$$private` | The template of this name starts here. |
//! | `$name` | A hole, for tokens that the user of the template gives. |
//! | `$_value` | A variable that belongs to the one in the hole `$name`: for `x`, `__omp_value_x`. |
//!
//! Each use counts as the expansion of a macro from a system header. So the code gets no warnings, and has the line of its directive.

use std::ops::Range;

use quad_base::{Loc, Session, Symbol};
use quad_c_preprocess::{OWN_FOLDER, Punct, Token, TokenKind, lex_own_text};
use rustc_hash::FxHashMap;

use crate::check::Checker;

pub type Tokens = Vec<Token>;

pub struct Meanings {
    tokens: Tokens,
    by_name: FxHashMap<String, Range<usize>>,
}

impl Meanings {
    pub fn read(session: &mut Session) -> Option<Meanings> {
        let name = format!("{OWN_FOLDER}/openmp.c");
        let tokens = lex_own_text(name, include_bytes!("meanings.c"), session)?;
        let mut by_name = FxHashMap::default();
        let mut end = tokens.len();
        for (position, token) in tokens.iter().enumerate().rev() {
            if let Some(name) = session.names.text(token.symbol).strip_prefix("$$") {
                by_name.insert(name.to_owned(), position + 1..end);
                end = position;
            }
        }
        Some(Meanings { tokens, by_name })
    }
}

/// Writes the C for the directive at `loc`.
pub struct Writer<'a, 's> {
    pub check: &'a mut Checker<'s>,
    pub meanings: &'a Meanings,
    pub loc: Loc,
}

impl Writer<'_, '_> {
    /// A token of a hole that has no location takes that of the hole.
    pub fn fill(&mut self, template: &str, holes: &[(&str, &[Token])]) -> Tokens {
        let session = &mut *self.check.session;
        let tokens = &self.meanings.tokens[self.meanings.by_name[template].clone()];
        let start = tokens[0].loc;
        let length = tokens[tokens.len() - 1].loc.bytes_after(start) + 1;
        let name = session.names.intern(format!("omp {template}"));
        let body = start.span(length as usize);
        let mirror = session.sources.add_expansion(name, body, self.loc);
        let filling = |hole: &str| {
            let found = holes.iter().find(|(name, _)| *name == hole);
            found.expect("every hole of a template is filled").1
        };

        let mut filled = Vec::new();
        for &token in tokens {
            let offset = token.loc.bytes_after(start);
            let loc = mirror.map_or(self.loc, |mirror| mirror.plus(offset));
            let text = session.names.text(token.symbol);
            if let Some(role) = text.strip_prefix("$_") {
                let owner = session.names.text(filling("name")[0].symbol);
                let name = format!("__omp_{role}_{owner}");
                let symbol = session.names.intern(name);
                filled.push(Token {
                    symbol,
                    loc,
                    ..token
                });
            } else if let Some(hole) = text.strip_prefix('$') {
                for &given in filling(hole) {
                    let loc = if given.loc == Loc::NONE {
                        loc
                    } else {
                        given.loc
                    };
                    filled.push(Token { loc, ..given });
                }
            } else {
                filled.push(Token { loc, ..token });
            }
        }
        filled
    }

    /// Fills a template whose only hole is a variable.
    pub fn about(&mut self, template: &str, variable: Symbol) -> Tokens {
        self.fill(template, &[("name", &[identifier(variable)])])
    }

    pub fn word(&mut self, text: &str) -> Token {
        identifier(self.check.session.names.intern(text))
    }

    pub fn number(&mut self, value: impl ToString) -> Token {
        Token {
            kind: TokenKind::Number,
            ..self.word(&value.to_string())
        }
    }

    /// The expression of a clause, or `default` if there was none.
    pub fn given_or(&mut self, expression: &Option<Tokens>, default: u32) -> Tokens {
        match expression {
            Some(tokens) => tokens.clone(),
            None => vec![self.number(default)],
        }
    }

    pub fn call(&mut self, function: &str) -> Tokens {
        let function = self.word(function);
        self.fill("call", &[("function", &[function])])
    }
}

pub fn identifier(symbol: Symbol) -> Token {
    Token {
        symbol,
        ..Token::marker(TokenKind::Identifier, Loc::NONE)
    }
}

pub fn punctuator(punct: Punct) -> Token {
    Token::marker(TokenKind::Punct(punct), Loc::NONE)
}
