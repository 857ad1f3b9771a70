//! Pictures of memory as data for `page/memory.js`. A cell that is the same in several pictures is kept once.

use quad_debugger::{Cell, CellKind, Picture};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::lines::Lines;

#[derive(Default)]
pub struct Tape {
    cells: Vec<Value>,
    /// By a cell without its parts, and the positions of those.
    known: FxHashMap<(Cell, Option<Vec<usize>>), usize>,
    lines: Lines,
}

impl Tape {
    /// The picture, with each cell as its position among [`Self::into_cells`].
    pub fn add(&mut self, picture: Picture) -> Value {
        let place = picture.location.and_then(|location| {
            let sources = &location.session.sources;
            let (file, _) = sources.file_and_offset(location.loc)?;
            self.lines.add_file(sources.file(file));
            let (file, line) = self.lines.find(location.loc, location.session)?;
            Some(json!({ "file": self.lines.name(file), "line": line }))
        });
        json!({
            "place": place,
            "globals": self.add_cells(picture.globals),
            "frames": self.add_cells(picture.frames),
            "heap": self.add_cells(picture.heap),
        })
    }

    pub fn into_cells(self) -> Value {
        self.cells.into()
    }

    fn add_cells(&mut self, cells: Vec<Cell>) -> Vec<usize> {
        cells.into_iter().map(|cell| self.add_cell(cell)).collect()
    }

    fn add_cell(&mut self, mut cell: Cell) -> usize {
        let parts = cell.parts.take().map(|parts| self.add_cells(parts));
        *self
            .known
            .entry((cell, parts))
            .or_insert_with_key(|(cell, parts)| {
                self.cells.push(to_json(cell, parts.as_deref()));
                self.cells.len() - 1
            })
    }
}

/// What is empty or false is left out.
fn to_json(cell: &Cell, parts: Option<&[usize]>) -> Value {
    let kind = match cell.kind {
        CellKind::Scalar => "scalar",
        CellKind::Array => "array",
        CellKind::Record => "record",
        CellKind::Range => "range",
        CellKind::Frame => "frame",
        CellKind::Block => "block",
    };
    let mut object = json!({ "kind": kind, "key": cell.key, "name": cell.name, "address": cell.address, "size": cell.size });
    for (name, text) in [
        ("note", &cell.note),
        ("type", &cell.ty),
        ("value", &cell.value),
    ] {
        if !text.is_empty() {
            object[name] = json!(text);
        }
    }
    for (name, is_set) in [("isFaint", cell.is_faint), ("isOpen", cell.is_open)] {
        if is_set {
            object[name] = true.into();
        }
    }
    if let Some(arrow) = &cell.arrow {
        object["arrow"] = json!({
            "address": arrow.address,
            "type": arrow.ty,
            "size": arrow.size,
            "block": arrow.block,
            "isDangling": arrow.is_dangling,
        });
    }
    if let Some(parts) = parts {
        object["parts"] = json!(parts);
    }
    object
}
