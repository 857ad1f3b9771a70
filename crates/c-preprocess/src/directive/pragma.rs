//! `#pragma` and `_Pragma`: those that the preprocessor obeys, and those that it passes on.

use std::borrow::Cow;

use quad_base::{Diagnostic, Interner, Loc, Session, Text, Warning};

use quad_target::Feature;

use crate::lex::Lexer;
use crate::print::{Event, Movement, spell};
use crate::{Preprocessor, Punct, Token, TokenFlags, TokenKind};
use Treatment::{ForParser, Inert, MacroStack, Message, Once, Poison, Refused, SystemHeader};

/// What becomes of a pragma.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Treatment {
    Once,
    MacroStack,
    SystemHeader,
    Poison,
    Message,
    /// The front end obeys it.
    ForParser,
    /// It would change what the program does, and Quad cannot obey it.
    Refused,
    /// It cannot change what the program does or how well it is protected, for this reason.
    Inert(&'static str),
}

/// Each row has the first words of a pragma, and the first row that fits is used.
/// A pragma with no row belongs to another compiler, and is ignored (C17 6.10.6), as gcc ignores it.
#[rustfmt::skip]
const PRAGMAS: &[(&str, Treatment)] = &[
    ("once", Once),
    ("push_macro", MacroStack),
    ("pop_macro", MacroStack),
    ("GCC system_header", SystemHeader),
    ("GCC poison", Poison),
    ("GCC warning", Message),
    ("GCC error", Message),

    ("pack", ForParser),
    ("weak", ForParser),
    ("redefine_extname", ForParser),
    ("GCC diagnostic", ForParser),
    ("GCC visibility", ForParser),
    ("GCC optimize", ForParser),
    ("GCC target", ForParser),
    ("GCC push_options", ForParser),
    ("GCC pop_options", ForParser),
    ("GCC reset_options", ForParser),
    ("GCC ivdep", ForParser),
    ("GCC unroll", ForParser),
    ("GCC novector", ForParser),
    ("omp simd", ForParser),
    ("omp ordered", ForParser),
    ("omp scan", ForParser),
    ("omp atomic", ForParser),
    ("omp for simd", ForParser),
    ("omp parallel for simd", ForParser),
    ("STDC FENV_ACCESS", ForParser),
    ("STDC FP_CONTRACT", ForParser),

    ("scalar_storage_order", ForParser),
    ("ms_struct", ForParser),
    ("GCC pch_preprocess", Refused),
    ("STDC FLOAT_CONST_DECIMAL64 ON", Refused),
    ("STDC FLOAT_CONST_DECIMAL64", Inert("constants are binary already")),
    ("STDC FENV_ROUND FE_DYNAMIC", Inert("the environment decides how to round already")),
    ("STDC FENV_ROUND", Refused),
    ("STDC FENV_DEC_ROUND FE_DEC_DYNAMIC", Inert("the library decides how to round already")),
    ("STDC FENV_DEC_ROUND", Refused),
    ("STDC CX_LIMITED_RANGE", Inert("it only permits, and the full range is kept unless a flag gives it up")),
    ("GCC dependency", Inert("it only asks for a warning")),
    ("message", Inert("it only asks for a note")),
    ("omp", Inert("it means nothing without '-fopenmp'")),
    ("acc", Inert("it means nothing without '-fopenacc', which is refused")),
];

fn find_row(tokens: &[Token], names: &Interner) -> Option<(&'static str, Treatment)> {
    let fits = |words: &str| {
        let mut spellings = tokens.iter().map(|token| names.bytes(token.symbol));
        words
            .split(' ')
            .all(|word| spellings.next() == Some(word.as_bytes()))
    };
    PRAGMAS.iter().copied().find(|(words, _)| fits(words))
}

impl Preprocessor {
    pub(super) fn pragma_directive(&mut self, hash: Token, session: &mut Session) {
        let mut tokens = vec![self.lexer.next(&mut session.names)];
        match session.names.bytes(tokens[0].symbol) {
            b"" => tokens.clear(),
            b"redefine_extname" => self.read_to_end(&mut tokens, session),
            _ => tokens.extend(self.rest_as_written(session)),
        }
        self.pragma(hash.loc, tokens, session);
    }

    /// `_Pragma` `(` string-literal `)`
    pub(crate) fn pragma_operator(&mut self, keyword: Token, session: &mut Session) -> Option<()> {
        if !self.next(session).is(Punct::LeftParen) {
            return None;
        }
        let [string] = self.rest_of_operand(session)?[..] else {
            return None;
        };
        let mut lexer = Lexer::new(
            Text::new(Cow::Owned(destringize(string, session)?)),
            Loc::NONE,
            self.syntax,
        );
        let tokens = std::iter::repeat_with(|| Token {
            loc: keyword.loc,
            ..lexer.next(&mut session.names)
        });
        let tokens = tokens
            .take_while(|token| token.kind != TokenKind::End)
            .collect();
        self.pragma(keyword.loc, tokens, session);
        Some(())
    }

    fn is_openmp_directive(&self, words: &str) -> bool {
        let options = &self.options;
        words.starts_with("omp")
            && (options.has_openmp || options.has_openmp_simd && words.ends_with("simd"))
    }

    fn pragma(&mut self, loc: Loc, mut tokens: Vec<Token>, session: &mut Session) {
        let is_for_parser = match find_row(&tokens, &session.names) {
            Some((words, _)) if self.is_openmp_directive(words) => {
                let written = tokens.split_off(1);
                self.expand_apart(&written, loc, &mut tokens, session);
                true
            }
            Some((_, Once)) => return self.pragma_once(),
            Some((_, MacroStack)) => return self.macro_stack_pragma(&tokens, session),
            Some((_, SystemHeader)) => return self.system_header_pragma(loc, session),
            Some((_, Poison)) => return self.poison_pragma(&tokens[2..], session),
            Some((_, Message)) => return message_pragma(&tokens[1..], session),
            Some((_, Refused)) if self.events.is_none() => {
                let text = spell(&tokens, &session.names);
                let text = String::from_utf8_lossy(&text);
                return session.error(loc, format!("'#pragma {text}' is not supported"));
            }
            Some((words, ForParser)) => {
                self.follow_target(words, &tokens, session);
                true
            }
            Some((_, Refused | Inert(_))) => false,
            None => {
                if self.events.is_none() && session.wants(Warning::UnknownPragmas) {
                    session.warn(
                        Warning::UnknownPragmas,
                        loc,
                        "this pragma is unknown, and is ignored",
                    );
                }
                false
            }
        };
        // `-E` keeps every pragma for whoever reads its output.
        if is_for_parser || self.events.is_some() {
            for token in &mut tokens {
                token.flags = token.flags.within_line() | TokenFlags::NO_EXPAND;
            }
            let end = tokens.last().map_or(loc, |token| token.loc);
            tokens.insert(0, Token::marker(TokenKind::Pragma, loc));
            tokens.push(Token::marker(TokenKind::PragmaEnd, end));
            self.expansions.push(&tokens);
        }
    }

    /// Keeps macros such as `__AVX2__` in step with the pragmas that change the target. The front end reports bad options.
    fn follow_target(&mut self, words: &str, tokens: &[Token], session: &mut Session) {
        let old = self.features;
        match words {
            "GCC push_options" => self.saved_features.push(old),
            "GCC pop_options" => self.features = self.saved_features.pop().unwrap_or(old),
            "GCC reset_options" => self.features = self.options.target.features,
            "GCC target" => {
                let strings = Vec::from_iter(
                    tokens
                        .iter()
                        .filter_map(|&token| destringize(token, session)),
                );
                self.features = old
                    .with_target(&String::from_utf8_lossy(&strings.join(&b',')))
                    .unwrap_or(old);
            }
            _ => return,
        }
        let one = session.names.intern("__STDC__");
        for &feature in Feature::ALL {
            if self.features.has(feature) == old.has(feature) || self.options.omits_target_macros {
                continue;
            }
            let name = session.names.intern(feature.macro_name());
            if old.has(feature) {
                self.macros.undefine(name);
            } else {
                self.macros.define_like(name, one);
            }
        }
    }

    fn pragma_once(&mut self) {
        if let Some(header) = self.reading.header {
            self.headers.headers[header].is_once = true;
        }
    }

    /// (`push_macro` | `pop_macro`) `(` string-literal `)`
    fn macro_stack_pragma(&mut self, tokens: &[Token], session: &mut Session) {
        let name = match *tokens {
            [_, open, name, close] if open.is(Punct::LeftParen) && close.is(Punct::RightParen) => {
                destringize(name, session)
            }
            _ => None,
        };
        let Some(name) = name.map(|name| session.names.intern(name)) else {
            return session.error(
                tokens[0].span(&session.names),
                "expected (\"NAME\") after this pragma",
            );
        };
        if session.names.bytes(tokens[0].symbol) == b"push_macro" {
            self.macros.save(name)
        } else {
            self.macros.restore(name)
        }
    }

    fn system_header_pragma(&mut self, loc: Loc, session: &mut Session) {
        if !self.reading.is_included {
            return session.warn(
                Warning::Pragmas,
                loc,
                "'#pragma GCC system_header' is ignored outside a header",
            );
        }
        if let Some((name, line)) = session.sources.file_and_line(self.lexer.loc()) {
            self.reading.is_system = true;
            session
                .sources
                .renumber(self.lexer.loc(), line + 1, name.to_owned(), true);
            self.record(Event::Move(Movement::Jump, self.lexer.next_line_loc()));
        }
    }

    /// `GCC` `poison` identifier*
    fn poison_pragma(&mut self, names: &[Token], session: &mut Session) {
        for &name in names {
            if name.kind != TokenKind::Identifier {
                return session.error(
                    name.span(&session.names),
                    "expected an identifier to poison",
                );
            }
            self.macros.poison(Token {
                loc: session.sources.use_site(name.loc),
                ..name
            });
        }
    }
}

/// `GCC` (`warning` | `error`) string-literal
fn message_pragma(tokens: &[Token], session: &mut Session) {
    let span = tokens[0].span(&session.names);
    let Some(text) = tokens
        .get(1)
        .and_then(|&string| destringize(string, session))
    else {
        return session.error(span, "expected a string after this pragma");
    };
    let make = if session.names.bytes(tokens[0].symbol) == b"error" {
        Diagnostic::error
    } else {
        Diagnostic::warning
    };
    session.report(make(span, String::from_utf8_lossy(&text)));
}

/// A string literal without its prefix, its quotes, and the backslashes before `"` and `\` (C17 6.10.9).
fn destringize(string: Token, session: &Session) -> Option<Vec<u8>> {
    if string.kind != TokenKind::String {
        return None;
    }
    let spelling = session.names.bytes(string.symbol);
    let mut rest = &spelling[memchr::memchr(b'"', spelling)? + 1..spelling.len() - 1];
    let mut text = Vec::with_capacity(rest.len());
    while let [b'\\', byte @ (b'"' | b'\\'), tail @ ..] | [byte, tail @ ..] = rest {
        text.push(*byte);
        rest = tail;
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    #[test]
    fn each_pragma_is_passed_on_refused_or_dropped_as_its_row_says() {
        for &(words, treatment) in PRAGMAS {
            let expected = match treatment {
                ForParser => (TokenKind::Pragma, false),
                Refused => (TokenKind::End, true),
                Inert(_) => (TokenKind::End, false),
                _ => continue,
            };
            let text = Text::new(Cow::Owned(format!("#pragma {words}\n").into_bytes()));
            let mut session = Session::default();
            let mut tokens = Vec::new();
            let mut preprocessor =
                Preprocessor::new("t.c", text, &Options::default(), &mut session);
            preprocessor.next_batch(&mut session, &mut tokens);
            assert_eq!((tokens[0].kind, session.has_errors()), expected, "{words}");
        }
    }
}
