//! The stages of C.

mod assembly;
mod ast;
mod frame;
mod ir;
mod notation;
pub(crate) mod passes;
mod symbols;
mod tokens;

use quad_base::{Diagnostic, Listing, Quoter, Session, Style};
use quad_driver::{Compilation, Error};

use crate::{Stage, View};

/// A view of a stage, and what went wrong on the way to it.
pub struct Shown<'a, T = Listing> {
    pub value: Result<T, Error>,
    /// It has the front end's diagnostics, and explains the locations in the value and in its error.
    pub session: &'a Session,
}

impl<T> Shown<'_, T> {
    pub fn has_errors(&self) -> bool {
        self.value.is_err() || self.session.has_errors()
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let last = match &self.value {
            Err(Error::Message(diagnostic)) => Some(&**diagnostic),
            Err(Error::Reported) | Ok(_) => None,
        };
        self.session.diagnostics().iter().chain(last)
    }

    pub fn render_diagnostics(&self, style: Style) -> String {
        let render = |diagnostic: &Diagnostic| diagnostic.render(self.session, style);
        self.diagnostics().map(render).collect()
    }
}

fn textbook(compilation: &Compilation) -> Result<Listing, Error> {
    let outcome = compilation.syntax();
    let syntax = outcome.valid().ok_or(Error::Reported)?;
    quad_textbook::generate(
        &syntax.unit,
        &syntax.bodies,
        &outcome.session,
        compilation.is_snippet(),
    )
    .map_err(Error::Message)
}

/// Only tokens are shown in spite of errors.
pub fn stage<'a>(stage: Stage, view: &View, compilation: &'a Compilation) -> Shown<'a> {
    let is_textbook =
        stage == Stage::Asm && compilation.options().is_textbook && !view.is_before_allocation;
    let mut value = match stage {
        _ if is_textbook => textbook(compilation),
        Stage::Tokens => tokens::tokens(view, compilation),
        Stage::Ast => ast::ast(view, compilation),
        Stage::Symbols => symbols::symbols(view, compilation),
        Stage::Ir => ir::ir(view, compilation),
        Stage::Frame => frame::frames(view, compilation),
        Stage::Asm => assembly::assembly(view, compilation),
        Stage::Bytecode | Stage::Vm | Stage::Hack | Stage::Chip => Err(Error::new(
            "C's stages are tokens, ast, symbols, ir, frame and asm",
        )),
    };
    if let Ok(listing) = &mut value {
        view.narrow(listing);
    }
    let session = match stage {
        _ if is_textbook => &compilation.syntax().session,
        Stage::Tokens => &compilation.tokens().session,
        Stage::Ast | Stage::Symbols => &compilation.syntax().session,
        _ => &compilation.lowered().session,
    };
    Shown { value, session }
}
