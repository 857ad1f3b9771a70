//! OpenMP, by turning each directive into C that calls libgomp, the library that gcc's programs use.
//!
//! The C comes from a template in `meanings.c`. Its tokens go into the parser's input, around the directive's statement, and are
//! then read and checked like any others. Where the parser must do something of its own, the template has a marker.
//!
//! ```c
//! #pragma omp parallel private(x)      { OUTLINE { __typeof__(x) x; BODY }
//! work(&x, n);                           GOMP_parallel(__omp_region, __omp_closure, 0, 0); }
//! ```
//!
//! At `OUTLINE`, the next block becomes a function, as [`region`] explains. At `BODY`, the parser reads the user's statement,
//! and only then gets the rest of the template. Markers are met in order, so a stack says what each is for.

mod constructs;
mod directive;
mod loops;
mod meaning;
mod pieces;
mod sharing;
mod table;

use quad_base::{Loc, Symbol};
use quad_c_preprocess::{Punct, Token, TokenFlags, TokenKind};

use self::directive::{Directive, Sharing};
use self::loops::Header;
use self::meaning::{Meanings, Tokens, Writer};
use self::table::Construct;
use super::keyword::Keyword;
use super::{Parsed, Parser, SyntaxError};
use crate::ast::{StmtId, StmtKind};
use crate::check::{atomic_statement, label, region, statement};
use crate::unit::ScopeKind;

/// Alone, the end of a pragma is no token of any program.
const MARKER: Token = Token {
    kind: TokenKind::PragmaEnd,
    flags: TokenFlags::NONE,
    symbol: Symbol::EMPTY,
    loc: Loc::NONE,
};

/// After `omp`, it makes a pragma advice for the vectoriser, as `simd` does without `-fopenmp`.
const ADVICE: &str = "__simd";

pub(super) struct OpenMp {
    meanings: Meanings,
    /// What the markers to come are for, the next one last.
    markers: Vec<Marker>,
    /// The construct whose statement is being read.
    innermost: Option<Construct>,
}

enum Marker {
    Outline(region::Request),
    Body(Body),
}

struct Body {
    construct: Construct,
    /// How many braces around collapsed loops are still open.
    braces: usize,
    /// What a pragma has said of the statement, if it is a loop.
    advice: Option<quad_ir::Advice>,
    rest_of_template: Tokens,
}

impl<'s> Parser<'s> {
    /// Before the first token is read, puts the declarations of the library in the way.
    pub(super) fn start_openmp(&mut self) {
        let Some(meanings) = Meanings::read(self.check.session) else {
            return;
        };
        let markers = Vec::new();
        self.openmp = Some(Box::new(OpenMp {
            meanings,
            markers,
            innermost: None,
        }));
        if !self.check.options.has_openmp {
            return;
        }
        let prefix = self.check.options.target.system.symbol_prefix();
        let mut writer = self.writer(Loc::NONE);
        let symbol = Token {
            kind: TokenKind::String,
            ..writer.word(&format!("\"{prefix}omp_get_thread_num\""))
        };
        self.batch = writer.fill("library", &[("thread_number", &[symbol])]);
    }

    /// Whether the pragma that has just been taken is for the grammar. Those about vectors only advise.
    pub(super) fn at_directive(&mut self) -> bool {
        if self.openmp.is_none() || self.word_ahead(0) != "omp" {
            return false;
        }
        match self.word_ahead(1).as_str() {
            ADVICE | "scan" => false,
            // With `-fopenmp-simd` alone, only private copies need code.
            _ if !self.check.options.has_openmp => self.pragma_has_word("private"),
            "declare" | "ordered" => self.word_ahead(2) != "simd",
            _ => true,
        }
    }

    fn pragma_has_word(&mut self, word: &str) -> bool {
        let mut distance = 0;
        while !matches!(
            self.ahead(distance).kind,
            TokenKind::PragmaEnd | TokenKind::End
        ) {
            if self.word_ahead(distance) == word {
                return true;
            }
            distance += 1;
        }
        false
    }

    fn word_ahead(&mut self, distance: usize) -> String {
        let token = self.ahead(distance);
        self.check.text(token.symbol)
    }

    fn writer(&mut self, loc: Loc) -> Writer<'_, 's> {
        let openmp = self
            .openmp
            .as_ref()
            .expect("directives are read only with OpenMP");
        Writer {
            check: &mut self.check,
            meanings: &openmp.meanings,
            loc,
        }
    }

    fn state(&mut self) -> &mut OpenMp {
        self.openmp
            .as_mut()
            .expect("directives are read only with OpenMP")
    }

    /// Makes `tokens` the next to be read, before the current one.
    fn insert(&mut self, mut tokens: Tokens) {
        tokens.push(self.token);
        self.batch.splice(self.next..self.next, tokens);
        self.token = self.previous;
        self.advance();
    }

    /// `#pragma` `omp` name clause*
    fn directive(&mut self) -> Option<Directive> {
        let loc = self.token.loc;
        let words = self.rest_of_pragma();
        let directive = directive::read(&mut self.check, &words[1..], loc);
        self.advance();
        directive
    }

    /// A directive outside functions.
    #[cold]
    pub(super) fn external_directive(&mut self) {
        let loc = self.token.loc;
        match self.directive() {
            Some(directive) if directive.construct == Construct::ThreadPrivate => {
                self.thread_private(&directive)
            }
            Some(_) => self
                .check
                .session
                .error(loc, "this directive must be in a function"),
            None => {}
        }
    }

    fn thread_private(&mut self, directive: &Directive) {
        for &token in &directive.operand {
            if !token.is(Punct::Comma)
                && let Some(id) = directive::variable(&mut self.check, token)
            {
                region::make_thread_private(&mut self.check, id, token.loc);
            }
        }
    }

    /// A directive, and the statement that it governs.
    #[cold]
    pub(super) fn directive_statement(&mut self) -> Parsed<StmtId> {
        let loc = self.token.loc;
        let starts_item = [
            Punct::LeftBrace,
            Punct::RightBrace,
            Punct::Semicolon,
            Punct::Colon,
        ];
        let is_block_item = self.previous.kind == TokenKind::Pragma
            || starts_item.iter().any(|&punct| self.previous.is(punct));
        let Some(directive) = self.directive() else {
            return Ok(self.check.stmt(StmtKind::Null, loc));
        };
        if matches!(
            directive.construct,
            Construct::Call(_) | Construct::ThreadPrivate
        ) && !is_block_item
        {
            self.check.error(
                loc,
                "this directive is no statement, and so needs braces around it",
            );
        }
        let is_for_part_of_team =
            !matches!(self.state().innermost, None | Some(Construct::Parallel));
        if directive.needs_whole_team() && is_for_part_of_team {
            self.check.error(loc, "the whole team must reach this directive, so it cannot be in the construct around it");
        }
        // A loop around it cannot run its turns side by side.
        self.check.pragmas.ordered_regions += 1;
        match directive.construct {
            Construct::ThreadPrivate => {
                self.thread_private(&directive);
                Ok(self.check.stmt(StmtKind::Null, loc))
            }
            Construct::Call(function) => {
                let call = self.writer(loc).call(function);
                self.insert(call);
                self.statement()
            }
            Construct::Atomic => {
                let statement = self.statement()?;
                atomic_statement::make_atomic(
                    &mut self.check,
                    statement,
                    directive.clauses.atomic_form,
                );
                Ok(statement)
            }
            Construct::Section => {
                self.check
                    .error(loc, "'omp section' must be directly inside 'omp sections'");
                self.statement()
            }
            _ => self.construct(&directive, loc),
        }
    }

    fn construct(&mut self, directive: &Directive, loc: Loc) -> Parsed<StmtId> {
        let mut braces = 0;
        let mut headers = Vec::new();
        if matches!(directive.construct, Construct::For | Construct::Simd) {
            self.check.pragmas.advice = None;
            headers = self.loop_headers(directive, &mut braces)?;
        }
        let mut template = self.writer(loc).construct(directive, &headers);
        let body = template.iter().rposition(|token| token.kind == MARKER.kind);
        let rest_of_template = template.split_off(body.expect("a template has a body") + 1);
        let body = Body {
            construct: directive.construct,
            braces,
            advice: self.check.pragmas.advice.take(),
            rest_of_template,
        };
        let depth = self.state().markers.len();
        self.state().markers.push(Marker::Body(body));
        if directive.is_parallel || directive.construct == Construct::Task {
            self.state()
                .markers
                .push(Marker::Outline(request_for(directive, loc)));
        }
        self.insert(template);
        let copied_outside = self.check.pragmas.private_globals.len();
        let loop_variables = headers.iter().map(|header| header.name);
        for name in directive.private_names().chain(loop_variables) {
            let global = self.check.scopes.lookup_linked(name);
            if global == self.check.scopes.lookup(name) {
                self.check.pragmas.private_globals.extend(global);
            }
        }
        let statement = self.statement();
        self.check.pragmas.private_globals.truncate(copied_outside);
        self.state().markers.truncate(depth);
        statement
    }

    /// Reads up to the body of the innermost loop that is collapsed.
    fn loop_headers(&mut self, directive: &Directive, braces: &mut usize) -> Parsed<Vec<Header>> {
        let mut depth = 1;
        if let Some(count) = &directive.clauses.collapse {
            let end = meaning::punctuator(Punct::RightParen);
            self.insert(
                [
                    count,
                    &[Token {
                        loc: count[0].loc,
                        ..end
                    }][..],
                ]
                .concat(),
            );
            let count = self.conditional_expression()?;
            self.expect(Punct::RightParen)?;
            depth = self
                .check
                .integer_constant(count, "the argument of 'collapse'")
                .unwrap_or(1);
        }
        let mut headers: Vec<Header> = Vec::new();
        for level in 0..depth.max(1) {
            while level > 0 && self.eat(Punct::LeftBrace) {
                *braces += 1;
            }
            let keyword = self.token;
            let loc = keyword.loc;
            if !self.eat_keyword(Keyword::For) {
                return self.expected("'for'");
            }
            let tokens = self.tokens_in_parentheses()?;
            let starts_type = |token: Token| match self.keyword_of(token) {
                Some(keyword) => keyword.starts_declaration(),
                None => self.check.scopes.is_typedef(token.symbol, &self.check.unit),
            };
            let Some(header) = Header::read(keyword, &tokens, &starts_type) else {
                self.check.error(
                    loc,
                    "an OpenMP loop must have a form like 'for (i = first; i < limit; i += step)'",
                );
                return Err(SyntaxError);
            };
            if let Some(variable) = self.check.scopes.lookup(header.name) {
                region::allow_address(&mut self.check, variable);
            }
            let is_dependent =
                |outer: &Header| outer.name == header.name || header.depends_on(outer.name);
            if directive.construct == Construct::For && headers.iter().any(is_dependent) {
                self.check.error(
                    loc,
                    "a collapsed loop that depends on one around it is not supported",
                );
                return Err(SyntaxError);
            }
            headers.push(header);
        }
        Ok(headers)
    }

    fn tokens_in_parentheses(&mut self) -> Parsed<Tokens> {
        self.expect(Punct::LeftParen)?;
        let mut tokens = Vec::new();
        let mut depth = 0;
        while self.token.kind != TokenKind::End && depth + pieces::nesting(self.token) >= 0 {
            depth += pieces::nesting(self.token);
            tokens.push(self.advance());
        }
        self.expect(Punct::RightParen)?;
        Ok(tokens)
    }

    #[cold]
    pub(super) fn marked_statement(&mut self) -> Parsed<StmtId> {
        let marker = self.openmp.as_mut().and_then(|openmp| openmp.markers.pop());
        let loc = self.advance().loc;
        match marker {
            Some(Marker::Outline(request)) => {
                let open = region::begin(&mut self.check, &request, loc);
                let body = self.statement().ok();
                let [declaration, filling] =
                    region::finish(&mut self.check, open, body).ok_or(SyntaxError)?;
                self.items.push(declaration);
                Ok(filling)
            }
            Some(Marker::Body(body)) => Ok(self.governed_statement(body, loc)),
            None => Err(SyntaxError),
        }
    }

    /// The user's statement. Even after an error, the template goes on, so that its braces match.
    fn governed_statement(&mut self, body: Body, loc: Loc) -> StmtId {
        self.check.pragmas.advice = body.advice;
        let depth = self.check.scopes.depth();
        self.check.open_scope(ScopeKind::Statement, loc);
        let outside = label::seal(
            &mut self.check,
            loc,
            matches!(body.construct, Construct::For | Construct::Simd),
        );
        let around = self.state().innermost;
        if body.construct != Construct::TaskGroup {
            self.state().innermost = Some(body.construct);
        }
        let statement = match body.construct {
            Construct::Sections => self.sections(),
            _ => self.statement(),
        };
        self.state().innermost = around;
        self.check.close_scopes_to(depth);
        self.check.functions.jumps().unseal(outside);
        if statement.is_err() {
            self.skip_statement();
        }
        for _ in 0..body.braces {
            while self.eat(Punct::Semicolon) {}
            if self.expect(Punct::RightBrace).is_err() {
                self.skip_braces();
            }
        }
        self.insert(body.rest_of_template);
        statement.unwrap_or_else(|SyntaxError| self.check.stmt(StmtKind::Null, loc))
    }

    /// `{` (`#pragma omp section`? statement) (`#pragma omp section` statement)* `}`
    fn sections(&mut self) -> Parsed<StmtId> {
        let start = self.token.loc;
        self.expect(Punct::LeftBrace)?;
        let mut sections = Vec::new();
        while !self.at(Punct::RightBrace) && self.token.kind != TokenKind::End {
            let loc = self.token.loc;
            let has_directive =
                self.token.kind == TokenKind::Pragma && self.word_ahead(1) == "section";
            if has_directive {
                self.directive();
            } else if !sections.is_empty() {
                // It is read as though the directive were there.
                let _: Parsed<()> = self.expected("'#pragma omp section' or '}'");
            }
            sections.push(self.construct(&Directive::section(), loc)?);
        }
        let end = self.token.loc;
        self.expect(Punct::RightBrace)?;
        Ok(statement::block(&mut self.check, sections, start, end))
    }
}

fn request_for(directive: &Directive, loc: Loc) -> region::Request {
    let mut request = region::Request {
        is_task: directive.construct == Construct::Task,
        default: directive.clauses.default,
        copied: Vec::new(),
        others: Vec::new(),
        loc,
    };
    for variable in &directive.clauses.variables {
        match variable.sharing {
            Sharing::Private { is_first: true, .. } if request.is_task => {
                request.copied.push(variable.name)
            }
            _ => request.others.push(variable.name),
        }
    }
    request
}
