//! The tokens that the parser gets.

use std::ops::Range;

use quad_base::{Listing, Loc, Positions, Session, Span, Symbol};
use quad_c_frontend::ast::StmtKind;
use quad_c_preprocess::{Punct, Token, TokenKind, literal};
use quad_driver::{Compilation, Error, Syntax};

use crate::View;

/// Those of C17.
const KEYWORDS: &str = "\
    auto break case char const continue default do double else enum extern float for goto if inline int long register \
    restrict return short signed sizeof static struct switch typedef union unsigned void volatile while _Alignas \
    _Alignof _Atomic _Bool _Complex _Generic _Noreturn _Static_assert _Thread_local";

pub fn tokens(view: &View, compilation: &Compilation) -> Result<Listing, Error> {
    let session = &compilation.tokens().session;
    let tokens = compilation.tokens().value.as_ref().ok_or(Error::Reported)?;
    let range = match &view.function {
        Some(name) => extent(name, tokens, compilation).unwrap_or_default(),
        None => 0..tokens.len(),
    };
    let mut listing = Listing::default();
    listing.set_function(view.function.as_deref());

    // An argument of a system header's macro belongs to the file that uses the macro.
    let file = |token: &Token| {
        if !view.shows(token.loc, session) {
            return None;
        }
        let (name, _) = session.sources.file_and_line(token.loc)?;
        Some(name)
    };
    let mut positions = Positions::new(&session.sources);
    for run in tokens[range].chunk_by(|left, right| file(left) == file(right)) {
        let Some(name) = file(&run[0]) else {
            listing.comment(
                0,
                format!("// {} tokens from system headers", run.len()),
                Loc::NONE,
            );
            continue;
        };
        listing.comment(0, format!("// {name}"), Loc::NONE);
        let rows: Vec<_> = run
            .iter()
            .map(|&token| row(token, &mut positions, session))
            .collect();
        listing.push_table(0, ["", "category", "spelling", "origin"], &rows);
    }
    Ok(listing)
}

/// The tokens of a function's definition, which only the parser can find.
fn extent(name: &str, tokens: &[Token], compilation: &Compilation) -> Option<Range<usize>> {
    let Syntax { unit, bodies } = compilation.syntax().valid()?;
    let names = &compilation.syntax().session.names;
    let body = bodies
        .iter()
        .find(|body| names.text(unit.decls[body.decl].name) == name)?;
    let StmtKind::Block { end, .. } = unit.ast.stmts[body.body].kind else {
        return None;
    };
    let find = |loc| tokens.iter().position(|token| token.loc == loc);
    let is_earlier = |token: &Token| {
        token.is(Punct::Semicolon)
            || token.is(Punct::RightBrace)
            || token.kind == TokenKind::PragmaEnd
    };
    let first = tokens[..find(unit.decls[body.decl].loc)?]
        .iter()
        .rposition(is_earlier)
        .map_or(0, |last| last + 1);
    Some(first..find(end).map_or(tokens.len(), |last| last + 1))
}

fn row(token: Token, positions: &mut Positions, session: &Session) -> ([String; 4], Span) {
    let spelling = session.names.text(token.symbol);
    let kind = match token.kind {
        TokenKind::Identifier if KEYWORDS.split(' ').any(|keyword| keyword == spelling) => {
            "keyword"
        }
        TokenKind::Identifier => "identifier",
        TokenKind::Number if literal::is_floating(spelling.as_bytes()) => "floating",
        TokenKind::Number => "integer",
        TokenKind::Char => "character",
        TokenKind::String => "string",
        TokenKind::Punct(_) => "punctuator",
        TokenKind::Pragma => "pragma",
        TokenKind::PragmaEnd => "pragma end",
        TokenKind::Other | TokenKind::End => "stray",
    };
    let origin = match outermost_macro(token.loc, session) {
        Some(name) => format!("from {}", session.names.text(name)),
        None => String::new(),
    };
    let cells = [
        positions.text(token.loc),
        kind.into(),
        spelling.into(),
        origin,
    ];
    (cells, token.span(&session.names))
}

fn outermost_macro(loc: Loc, session: &Session) -> Option<Symbol> {
    let mut expansion = session.sources.expansion(loc)?;
    while let Some(outer) = session.sources.expansion(expansion.used_at) {
        expansion = outer;
    }
    Some(expansion.name)
}
