//! The grammar of C, by recursive descent. Each function is headed by the rule that it reads.
//!
//! A syntax error unwinds to the enclosing statement or declaration, which skips to its end and carries on.

mod asm;
mod attribute;
mod braces;
mod cursor;
mod declaration;
mod declarator;
mod expression;
mod initializer;
mod keyword;
mod openmp;
mod primary;
mod recovery;
mod specifier;
mod statement;

use quad_base::{IdVec, Loc, Session, Symbol};
use quad_c_preprocess::{Preprocessor, Token, TokenKind, TokenSource};

use crate::ast::{FunctionBody, StmtId};
use crate::attribute::table::Syntax;
use crate::check::{Checker, definition};
use crate::{Options, Unit};
use keyword::Keyword;
use rustc_hash::FxHashMap;

/// A syntax error that has been reported.
struct SyntaxError;

type Parsed<T> = Result<T, SyntaxError>;

/// Reads a translation unit one function at a time, so that each can be compiled while the next is read.
pub struct Parser<'s> {
    check: Checker<'s>,
    source: TokenSource<'s>,
    keywords: IdVec<Symbol, Option<Keyword>>,
    /// The names that have been looked up as attributes. Headers use the same few on every line.
    gnu_attributes: FxHashMap<Symbol, Option<Syntax>>,
    /// The preprocessor's latest batch, and the index in it of the token after the current one.
    batch: Vec<Token>,
    next: usize,
    token: Token,
    /// What the current token is, if it is a keyword.
    keyword: Option<Keyword>,
    previous: Token,
    /// Where a syntax error would only repeat an earlier one.
    quiet_at: Option<Loc>,
    /// A limit has been passed, and the rest of the input is ignored.
    is_abandoned: bool,
    depth: u32,
    /// The items so far of every open block, outermost first.
    items: Vec<StmtId>,
    openmp: Option<Box<openmp::OpenMp>>,
}

impl<'s> Parser<'s> {
    pub fn new(source: TokenSource<'s>, session: &'s mut Session, options: Options) -> Self {
        let keywords = keyword::table(
            options.dialect,
            options.target.processor,
            &mut session.names,
        );
        let start = Token::marker(TokenKind::End, Loc::NONE);
        let mut parser = Parser {
            check: Checker::new(session, options),
            source,
            keywords,
            gnu_attributes: FxHashMap::default(),
            batch: Vec::new(),
            next: 0,
            token: start,
            keyword: None,
            previous: start,
            quiet_at: None,
            is_abandoned: false,
            depth: 0,
            items: Vec::new(),
            openmp: None,
        };
        if parser.check.options.obeys_simd {
            parser.start_openmp();
        }
        parser.advance();
        if parser.token.kind == TokenKind::End {
            parser
                .check
                .extension(parser.token.loc, "ISO C forbids an empty translation unit");
        }
        parser
    }

    /// translation-unit: external-declaration*
    ///
    /// Reads up to the end of the next function definition. After an error, the tree may hold error nodes.
    pub fn next_definition(&mut self) -> Option<FunctionBody> {
        while self.token.kind != TokenKind::End && !self.check.session.has_too_many_errors() {
            let start = definition::start(&self.check);
            let outcome = self.external_declaration();
            self.check.notes.forget_nodes();
            self.check.session.forget_earlier_warnings();
            self.check.pending_sizes.clear();
            self.check.session.current_function = None;
            match outcome {
                Ok(Some(definition)) => return Some(definition),
                Ok(None) if self.check.options.keeps_initializers => {}
                Ok(None) => self.check.unit.ast.rewind(start.mark),
                Err(SyntaxError) => {
                    self.check.close_scopes_to(0);
                    self.skip_declaration();
                }
            }
        }
        None
    }

    /// Frees the tree of the definition that was read last.
    pub fn discard(&mut self, definition: FunctionBody) {
        self.check.unit.ast.rewind(definition.mark);
    }

    /// What has been read so far.
    pub fn unit(&mut self) -> (&Unit, &mut Session) {
        (&self.check.unit, self.check.session)
    }

    /// Reads whatever is left, and settles what only the end of the file can. Gives the preprocessor back too, since
    /// it knows which files were read.
    pub fn finish(mut self) -> (Unit, &'s mut Session, Preprocessor) {
        while let Some(definition) = self.next_definition() {
            self.discard(definition);
        }
        if !self.is_abandoned {
            crate::check::declaration::finish_unit(&mut self.check);
        }
        (self.check.unit, self.check.session, self.source.finish())
    }
}
