//! The stages of C.

mod assembly;
mod ast;
mod frame;
mod ir;
mod symbols;
mod tokens;

use quad_base::{Listing, Loc, Session};
use quad_driver::Pipeline;

pub(crate) use ir::{Change, changes};

use crate::{Stage, View};

/// The most characters of a source line that a listing quotes.
const QUOTED_WIDTH: usize = 100;

/// Gives nothing if the session has errors. Tokens are shown even then.
pub fn stage(stage: Stage, view: &View, pipeline: &mut Pipeline) -> Option<Listing> {
    let mut listing = match stage {
        Stage::Tokens => tokens::tokens(view, pipeline),
        Stage::Ast => ast::ast(view, pipeline)?,
        Stage::Symbols => symbols::symbols(view, pipeline)?,
        Stage::Ir => ir::ir(view, pipeline)?,
        Stage::Frame => frame::frames(view, pipeline)?,
        Stage::Asm => assembly::assembly(view, pipeline)?,
        Stage::Vm | Stage::Hack => {
            pipeline.session.error(Loc::NONE, "C's stages are tokens, ast, symbols, ir, frame and asm");
            return None;
        }
    };
    view.narrow(&mut listing);
    Some(listing)
}

/// Puts a line of source in a comment each time that the code moves on to another.
#[derive(Default)]
struct Quoter<'a> {
    current: Option<(&'a str, u32)>,
}

impl<'a> Quoter<'a> {
    fn quote(&mut self, loc: Loc, depth: u32, listing: &mut Listing, session: &'a Session) {
        if let place @ Some((_, line)) = session.sources.file_and_line(loc)
            && std::mem::replace(&mut self.current, place) != place
            && let Some((before, after)) = session.sources.line_around(loc)
        {
            let source = before.iter().chain(after).skip_while(|byte| byte.is_ascii_whitespace());
            let source: Vec<u8> = source.take(4 * QUOTED_WIDTH).copied().collect();
            let source: String = String::from_utf8_lossy(&source).chars().take(QUOTED_WIDTH).collect();
            listing.comment(depth, format!("# {line}: {}", source.trim_end()), loc);
        }
    }
}
