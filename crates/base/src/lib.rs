//! What every stage of Quad shares: source text and locations, interned names, typed ids and diagnostics.
//!
//! This crate is internal to Quad and has no stable interface.

mod branch;
pub mod bytes;
mod diagnostic;
pub mod files;
mod id;
mod interner;
pub mod limits;
mod listing;
pub mod os_text;
pub mod parallel;
mod prefix_map;
mod render;
mod session;
mod source;
mod stray;
mod temporary;
pub mod text;
mod warning;
mod words;

pub use branch::{Branch, News, Trunk};
pub use diagnostic::{Diagnostic, Edit, Note, Severity};
pub use files::Files;
pub use id::{Id, IdRange, IdVec};
pub use interner::{Interner, Symbol};
pub use listing::{Listing, Quoter, Row, RowKind};
pub use prefix_map::PrefixMap;
pub use render::{Style, render_help};
pub use session::{MacroChange, Session};
pub use source::{
    Expansion, FileId, FileOrigin, LineFinder, Loc, Position, Positions, SourceFile, SourceMap,
    Span, Text,
};
pub use stray::stray_character;
pub use temporary::in_temporary_folder;
pub use warning::{FlagStatus, Warning, WarningLevel, WarningPolicy};
pub use words::counted;
