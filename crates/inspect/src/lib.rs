//! Views of each stage of the work: as text, as JSON, and side by side on a page.
//!
//! This crate is internal to Quad and has no stable interface.

pub mod c;
mod interface;
pub mod jack;
mod json;
pub mod page;
pub mod vm;

use quad_base::{Listing, Loc, Session};

pub use interface::interface;
pub use json::{Report, Rows};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Tokens,
    Ast,
    Symbols,
    Ir,
    Bytecode,
    Frame,
    Asm,
    Vm,
    Hack,
    Chip,
}

impl Stage {
    pub const OF_C: [Stage; 6] = [
        Stage::Tokens,
        Stage::Ast,
        Stage::Symbols,
        Stage::Ir,
        Stage::Frame,
        Stage::Asm,
    ];
    pub const OF_JACK: [Stage; 6] = [
        Stage::Tokens,
        Stage::Ast,
        Stage::Symbols,
        Stage::Vm,
        Stage::Asm,
        Stage::Hack,
    ];

    pub fn name(self) -> &'static str {
        [
            "tokens", "ast", "symbols", "ir", "bytecode", "frame", "asm", "vm", "hack", "chip",
        ][self as usize]
    }
}

/// What to show of a stage.
#[derive(Debug, Clone, Default)]
pub struct View {
    /// Only this function.
    pub function: Option<String>,
    /// What system headers contribute too, or for Jack the OS.
    pub includes_system: bool,
    /// For C's IR, a moment in the optimiser's work.
    pub moment: Option<Moment>,
    /// C's IR as the textbook's table.
    pub is_table: bool,
    /// C's assembly while it still has virtual registers.
    pub is_before_allocation: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Moment {
    /// The first run of the pass with this name.
    Before(String),
    /// Its last run.
    After(String),
}

impl View {
    fn shows(&self, loc: Loc, session: &Session) -> bool {
        self.includes_system || !session.sources.is_system(session.sources.use_site(loc))
    }

    /// Keeps the rows of the function that is asked for. In Jack, the class's name may be left out.
    pub fn narrow(&self, listing: &mut Listing) {
        let Some(wanted) = &self.function else { return };
        let is_wanted = |name: &str| {
            name == wanted || name.rsplit_once('.').is_some_and(|(_, own)| own == wanted)
        };
        listing
            .rows
            .retain(|row| row.function.as_deref().is_some_and(is_wanted));
        let blank = listing
            .rows
            .iter()
            .take_while(|row| row.text.is_empty())
            .count();
        listing.rows.drain(..blank);
    }
}
