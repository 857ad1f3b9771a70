//! A picture of a program's memory at one moment: its globals, its calls and its heap, as trees of cells.
//!
//! Nothing is cut off, but what is large starts closed. A long list is divided into ranges of a hundred, and those
//! likewise, so any element is a few clicks away. A closed cell gets its parts only when it is asked for by its path.
//!
//! ```text
//! int big[100000]     big ─┬─ [0 … 9999] ─┬─ [0 … 99] ─── [0] [1] ...
//!                          │              └─ [100 … 199]          path: /globals/big@200000/10000:0/100:100
//!                          └─ [10000 … 19999] ...
//! ```

mod heap;
mod painter;

use std::collections::HashSet;

use self::painter::Painter;
use crate::subject::{Location, Subject};

pub struct Picture<'a> {
    /// What runs next in the innermost of the user's calls.
    pub location: Option<Location<'a>>,
    pub globals: Vec<Cell>,
    /// Outermost first.
    pub frames: Vec<Cell>,
    /// Blocks never change places. A freed one stays while something points to it.
    pub heap: Vec<Cell>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum CellKind {
    #[default]
    Scalar,
    Array,
    Record,
    /// Some of the elements, calls or blocks of a long list.
    Range,
    Frame,
    Block,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Cell {
    pub kind: CellKind,
    /// Tells it from its neighbours, and stays the same from step to step. A path is the keys down to a cell.
    pub key: String,
    pub name: String,
    /// A remark, such as whose static variable it is.
    pub note: String,
    pub ty: String,
    pub address: u64,
    pub size: u64,
    /// A scalar's value, or the text in an array.
    pub value: String,
    pub arrow: Option<Arrow>,
    /// It is a hidden variable, or a freed block.
    pub is_faint: bool,
    /// Whether its parts show before anyone asks.
    pub is_open: bool,
    /// Missing for a scalar, and for a closed cell that has not been asked for.
    pub parts: Option<Vec<Cell>>,
}

/// Where a pointer points. Several cells may start at one address, and the type tells which is meant.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Arrow {
    pub address: u64,
    pub ty: String,
    pub size: u64,
    /// The key of the block, unless it is a variable.
    pub block: Option<String>,
    pub is_dangling: bool,
}

/// Which closed cells get their parts.
#[derive(Default)]
pub struct Detail {
    /// Those with these paths,
    pub paths: HashSet<String>,
    /// and others until they have so many scalars in all.
    pub spare_scalars: usize,
}

impl<'a> Picture<'a> {
    pub fn of<S: Subject>(subject: &'a S, detail: &Detail) -> Picture<'a> {
        let mut painter = Painter::new(subject, detail);
        Picture {
            location: subject.frame(0).map(|(.., location)| location),
            frames: painter.frames(),
            globals: painter.globals(),
            heap: painter.heap(&heap::survey(subject)),
        }
    }
}
