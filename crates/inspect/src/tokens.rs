//! The tokens that the parser gets.

use quad_base::{Loc, Session, Symbol};
use quad_c_preprocess::{Token, TokenKind, literal};
use quad_driver::Pipeline;

use crate::listing::{Listing, is_in_system_header};

pub fn tokens(pipeline: &mut Pipeline) -> Listing {
    let (mut preprocessor, session) = (pipeline.preprocessor(), &mut pipeline.session);
    let mut tokens = Vec::new();
    while tokens.pop_if(|token: &mut Token| token.kind == TokenKind::End).is_none() {
        preprocessor.next_batch(session, &mut tokens);
    }
    for &stray in tokens.iter().filter(|token| token.kind == TokenKind::Other) {
        quad_c_preprocess::report_stray(session, stray);
    }

    // An argument of a system header's macro belongs to the file that uses the macro.
    let file = |token: &Token| {
        (!is_in_system_header(token.loc, session))
            .then(|| session.sources.file_and_line(token.loc))
            .flatten()
            .map(|(name, _)| name)
    };
    let mut listing = Listing::default();
    for run in tokens.chunk_by(|left, right| file(left) == file(right)) {
        let Some(name) = file(&run[0]) else {
            listing.push(0, format_args!("// {} tokens from system headers", run.len()), Loc::NONE);
            continue;
        };
        listing.push(0, format_args!("// {name}"), Loc::NONE);
        let mut columns = Columns::default();
        let rows: Vec<_> = run.iter().map(|&token| (cells(token, &mut columns, session), token.loc)).collect();
        listing.push_table(0, &rows);
    }
    listing
}

fn cells(token: Token, columns: &mut Columns, session: &Session) -> [String; 4] {
    let spelling = session.names.text(token.symbol);
    let kind = match token.kind {
        TokenKind::Identifier if KEYWORDS.split(' ').any(|keyword| keyword == spelling) => "keyword",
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
    let origin = outermost_macro(token.loc, session).map(|name| format!("from {}", session.names.text(name)));
    [columns.place(token.loc, session), kind.into(), spelling.into(), origin.unwrap_or_default()]
}

/// Those of C17.
const KEYWORDS: &str = "\
    auto break case char const continue default do double else enum extern float for goto if inline int long register \
    restrict return short signed sizeof static struct switch typedef union unsigned void volatile while _Alignas \
    _Alignof _Atomic _Bool _Complex _Generic _Noreturn _Static_assert _Thread_local";

fn outermost_macro(loc: Loc, session: &Session) -> Option<Symbol> {
    let expansions =
        std::iter::successors(session.sources.expansion(loc), |inner| session.sources.expansion(inner.used_at));
    expansions.last().map(|expansion| expansion.name)
}

/// Counts each column on from the last one, so that a very long line is not read again for every token.
#[derive(Default)]
struct Columns {
    last: Option<(Loc, u32, usize)>,
}

impl Columns {
    fn place(&mut self, loc: Loc, session: &Session) -> String {
        let (sources, loc) = (&session.sources, session.sources.use_site(loc));
        let (Some((file, offset)), Some((_, line))) = (sources.file_and_offset(loc), sources.file_and_line(loc)) else {
            return String::new();
        };
        let column = match self.last {
            Some((last, last_line, column))
                if last_line == line && (sources.file(file).start..=loc).contains(&last) =>
            {
                let between = &sources.file(file).text[(offset - loc.bytes_after(last)) as usize..offset as usize];
                column + String::from_utf8_lossy(between).chars().count()
            }
            _ => sources.position(loc).map_or(0, |position| position.column as usize),
        };
        self.last = Some((loc, line, column));
        format!("{line}:{column}")
    }
}
