//! How one function's code and frame relate to its source. No format for debuggers shows here.

use std::ops::Range;

use quad_base::IdVec;
use quad_ir::debug::{CallId, InlinedCall, Origin, VariableId};
use quad_object::dwarf::Spot;
use rustc_hash::FxHashMap;

pub struct CodeMap {
    /// In order. The first is the prologue.
    pub rows: Vec<Row>,
    pub calls: IdVec<CallId, InlinedCall>,
    /// Sorted by variable and call.
    pub cells: Vec<Cell>,
    pub stays: Stays,
}

/// For a variable that has no cell, in one inlined call: the runs of rows in which it can be found, and where.
pub type Stays = FxHashMap<(VariableId, Option<CallId>), Vec<(Range<usize>, Spot)>>;

/// A run of instructions from one place in the source.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    /// In bytes if the function is encoded, and otherwise in instructions.
    pub start: u32,
    pub origin: Origin,
}

/// The part of the frame that holds a variable for as long as it is in scope.
#[derive(Debug, Clone, Copy)]
pub struct Cell {
    pub variable: VariableId,
    pub call: Option<CallId>,
    /// From the frame address.
    pub offset: i32,
    /// If present, the address is then rounded down to a multiple of this.
    pub align: Option<u32>,
}

impl CodeMap {
    pub fn cell(&self, variable: VariableId, call: Option<CallId>) -> Option<Cell> {
        let position = self
            .cells
            .binary_search_by_key(&(variable, call), |cell| (cell.variable, cell.call))
            .ok()?;
        Some(self.cells[position])
    }
}
