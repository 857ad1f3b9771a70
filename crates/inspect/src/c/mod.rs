//! The stages of C.

mod assembly;
mod ast;
mod frame;
mod ir;
mod symbols;
mod tokens;

use quad_base::{Listing, Loc, Quoter};
use quad_driver::Pipeline;

pub(crate) use ir::{Change, changes};

use crate::{Stage, View};

/// Gives nothing if the session has errors. Tokens are shown even then.
pub fn stage(stage: Stage, view: &View, pipeline: &mut Pipeline) -> Option<Listing> {
    let mut listing = match stage {
        Stage::Tokens => tokens::tokens(view, pipeline),
        Stage::Ast => ast::ast(view, pipeline)?,
        Stage::Symbols => symbols::symbols(view, pipeline)?,
        Stage::Ir => ir::ir(view, pipeline)?,
        Stage::Frame => frame::frames(view, pipeline)?,
        Stage::Asm => assembly::assembly(view, pipeline)?,
        Stage::Bytecode | Stage::Vm | Stage::Hack | Stage::Chip => {
            pipeline.session.error(
                Loc::NONE,
                "C's stages are tokens, ast, symbols, ir, frame and asm",
            );
            return None;
        }
    };
    view.narrow(&mut listing);
    Some(listing)
}
