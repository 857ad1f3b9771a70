//! Makes the cells of a picture, and decides which start open.

use std::ops::Range;

use quad_base::counted;
use quad_ir::{SourceType, Typed};
use quad_vm::report::Block;

use super::heap::Known;
use super::{Arrow, Cell, CellKind, Detail};
use crate::subject::{Subject, Variable};
use crate::value::{Place, elements, string};

/// The most parts of one array or range.
const WIDTH: u64 = 100;
/// About so many scalars of one variable show before anything is opened.
const USUAL_SCALARS: u64 = 150;
/// Once the globals, the calls or the heap show so many, their further arrays and structs start closed.
const CROWDED: u64 = 1000;
/// A variable with more scalars than this starts closed altogether.
const HUGE: u64 = 1 << 14;
/// How far the end of a string is looked for.
const LONGEST_TEXT: u64 = 1 << 12;

pub struct Painter<'a, 'b, S> {
    subject: &'a S,
    detail: &'b Detail,
    /// Of the cell whose parts are being made.
    path: String,
    /// How many more scalars may show unasked in this variable.
    allowance: u64,
    /// How many show unasked among the globals, the calls or the heap.
    crowd: u64,
    spare_scalars: usize,
    /// How many of the cells on the path are closed and were not asked for.
    spare_depth: usize,
    /// Where the block that is being painted ends, and so its flexible array member.
    block_end: u64,
}

/// A list that may be too long for one cell.
struct List<'f, P> {
    /// Makes the cell of an item.
    item: &'f dyn Fn(&mut P, u64) -> Cell,
    /// Makes a range's cell, without its parts.
    range: &'f dyn Fn(&P, Range<u64>) -> Cell,
}

fn scalars(ty: Typed) -> u64 {
    if let SourceType::Record { members, .. } = ty.kind() {
        let counts = members.iter().map(|member| scalars(ty.at(member.ty)));
        return counts.fold(0, u64::saturating_add);
    }
    match elements(ty) {
        Some((element, length)) => scalars(element).saturating_mul(length.unwrap_or(1)),
        None => 1,
    }
}

fn block_key(block: &Block) -> String {
    format!("{:x}", block.id)
}

impl<'a, 'b, S: Subject> Painter<'a, 'b, S> {
    pub fn new(subject: &'a S, detail: &'b Detail) -> Self {
        Painter {
            subject,
            detail,
            path: String::new(),
            allowance: USUAL_SCALARS,
            crowd: 0,
            spare_scalars: detail.spare_scalars,
            spare_depth: 0,
            block_end: 0,
        }
    }

    fn start_region(&mut self, path: &str) {
        self.path = path.into();
        self.crowd = 0;
    }

    pub fn globals(&mut self) -> Vec<Cell> {
        self.start_region("/globals");
        self.variables(self.subject.globals())
    }

    pub fn frames(&mut self) -> Vec<Cell> {
        self.start_region("/frames");
        let count = self.subject.depth() as u64;
        let list = List {
            item: &|painter: &mut Self, position| {
                painter.frame(position, (count - 1 - position) as usize)
            },
            range: &|_, calls| Cell {
                name: format!("calls {} … {}", calls.start + 1, calls.end),
                is_open: calls.end == count,
                ..Cell::default()
            },
        };
        self.list(0..count, &list)
    }

    pub fn heap(&mut self, blocks: &[Known<'a>]) -> Vec<Cell> {
        self.start_region("/heap");
        let list = List {
            item: &|painter: &mut Self, position| painter.block(&blocks[position as usize]),
            range: &|_, range| Cell {
                name: format!("blocks {} … {}", range.start + 1, range.end),
                is_open: range.start == 0,
                ..Cell::default()
            },
        };
        self.list(0..blocks.len() as u64, &list)
    }

    /// The items, or if they are too many, ranges of them.
    fn list(&mut self, items: Range<u64>, list: &List<Self>) -> Vec<Cell> {
        let mut width = 1;
        while (items.end - items.start).div_ceil(width) > WIDTH {
            width *= WIDTH;
        }
        let mut cells = Vec::new();
        for number in 0..(items.end - items.start).div_ceil(width) {
            let start = items.start + number * width;
            if width == 1 {
                cells.push((list.item)(self, start));
                continue;
            }
            let range = start..items.end.min(start + width);
            let cell = Cell {
                kind: CellKind::Range,
                key: format!("{width}:{start}"),
                ..(list.range)(self, range.clone())
            };
            cells.push(self.with_parts(cell, |painter| painter.list(range, list)));
        }
        cells
    }

    /// Gives `cell` its parts, if it is open or they are wanted anyway.
    fn with_parts(&mut self, mut cell: Cell, parts: impl FnOnce(&mut Self) -> Vec<Cell>) -> Cell {
        let outer_length = self.path.len();
        self.path.push('/');
        self.path += &cell.key;
        let is_asked_for = self.detail.paths.contains(&self.path);
        if cell.is_open {
            cell.parts = Some(parts(self));
        } else if is_asked_for || self.spare_scalars > 0 {
            let allowance = std::mem::replace(&mut self.allowance, USUAL_SCALARS);
            let crowd = std::mem::take(&mut self.crowd);
            self.spare_depth += usize::from(!is_asked_for);
            cell.parts = Some(parts(self));
            self.spare_depth -= usize::from(!is_asked_for);
            self.allowance = allowance;
            self.crowd = crowd;
        }
        self.path.truncate(outer_length);
        cell
    }

    /// `position` counts from the outermost call, and `frame` from the innermost.
    fn frame(&mut self, position: u64, frame: usize) -> Cell {
        let subject = self.subject;
        let Some((name, _, location)) = subject.frame(frame) else {
            return Cell::default();
        };
        let line = location.file_and_line().filter(|_| frame > 0);
        let cell = Cell {
            kind: CellKind::Frame,
            key: format!("{position}:{name}"),
            name,
            note: line.map_or(String::new(), |(_, line)| format!("at line {line}")),
            is_open: true,
            ..Cell::default()
        };
        self.count_spare();
        // The innermost call is the one that matters most.
        if frame == 0 {
            self.crowd = 0;
        }
        let mut variables = subject.locals(frame);
        variables.extend(subject.segments(frame));
        self.with_parts(cell, |painter| painter.variables(variables))
    }

    fn count_spare(&mut self) {
        if self.spare_depth > 0 {
            self.spare_scalars = self.spare_scalars.saturating_sub(1);
        }
    }

    fn variables(&mut self, variables: Vec<Variable<'a>>) -> Vec<Cell> {
        let mut cells = Vec::new();
        for variable in variables {
            let note = match variable.owner {
                Some(owner) => format!("in {owner}"),
                None if variable.is_hidden => "hidden".into(),
                None => String::new(),
            };
            let cell = Cell {
                key: format!("{}@{:x}", variable.name, variable.place.address),
                name: variable.name,
                note,
                is_faint: variable.is_hidden,
                is_open: scalars(variable.place.ty) <= HUGE && self.crowd < CROWDED,
                ..Cell::default()
            };
            self.allowance = USUAL_SCALARS;
            self.block_end = 0;
            cells.push(self.value(cell, variable.place));
        }
        cells
    }

    fn block(&mut self, known: &Known<'a>) -> Cell {
        let block = known.block;
        let unit = if S::UNIT_BITS == 8 { "byte" } else { "word" };
        let allocation = self.subject.allocation(&block);
        let note = match allocation.and_then(|(location, _)| location.file_and_line()) {
            _ if block.is_freed => "freed".into(),
            Some((_, line)) => format!("from line {line}"),
            None => "given to main".into(),
        };
        let mut cell = Cell {
            kind: CellKind::Block,
            key: block_key(&block),
            name: counted(block.size, unit),
            note,
            address: block.address,
            size: block.size,
            is_faint: block.is_freed,
            is_open: known.ty.is_some() && self.crowd < CROWDED || !block.has_contents,
            ..Cell::default()
        };
        self.allowance = USUAL_SCALARS;
        self.block_end = block.address + block.size;
        self.count_spare();
        let Some(ty) = known.ty else {
            return self.with_parts(cell, |painter| painter.bytes(&block));
        };
        let count = block.size / self.subject.size_of(ty);
        let is_array = count > 1 && !is_flexible(ty);
        let declarator = if is_array {
            format!("[{count}]")
        } else {
            String::new()
        };
        cell.name = ty.declare(&declarator);
        let contents = Cell {
            ty: cell.name.clone(),
            address: block.address,
            size: block.size,
            is_open: true,
            ..Cell::default()
        };
        self.with_parts(cell, |painter| match is_array {
            _ if !block.has_contents => Vec::new(),
            true => vec![painter.array(contents, ty, count)],
            false => vec![painter.value(contents, Place::new(block.address, ty))],
        })
    }

    /// The contents of a block whose type is not known.
    fn bytes(&mut self, block: &Block) -> Vec<Cell> {
        let item = |painter: &mut Self, offset: u64| {
            painter.count_spare();
            let datum = painter.subject.read(block.address + offset, 1);
            let byte = datum.filter(|datum| datum.is_defined());
            Cell {
                key: offset.to_string(),
                name: format!("[{offset}]"),
                address: block.address + offset,
                size: 1,
                value: byte.map_or("?".into(), |byte| format!("{:02x}", byte.bits)),
                ..Cell::default()
            }
        };
        let list = List {
            item: &item,
            range: &|_, offsets| element_range(block.address, 1, offsets),
        };
        self.list(0..if block.has_contents { block.size } else { 0 }, &list)
    }

    /// A member or an element.
    fn part(&mut self, key: String, name: String, place: Place<'a>) -> Cell {
        let cell = Cell {
            key,
            name,
            is_open: scalars(place.ty) <= self.allowance,
            ..Cell::default()
        };
        self.value(cell, place)
    }

    /// Fills in a cell that has its names, and knows whether it is open.
    fn value(&mut self, mut cell: Cell, place: Place<'a>) -> Cell {
        cell.ty = place.ty.declare("");
        cell.address = place.address;
        cell.size = self.subject.size_of(place.ty);
        if let Some((element, length)) = elements(place.ty) {
            let stride = self.subject.size_of(element);
            let room = self.block_end.saturating_sub(place.address);
            let length = length.or(room.checked_div(stride)).unwrap_or(0);
            cell.size = length * stride;
            return self.array(cell, element, length);
        }
        if let SourceType::Record { .. } = place.ty.kind() {
            cell.kind = CellKind::Record;
            return self.with_parts(cell, |painter| {
                let members = place.members().enumerate();
                let part = |(position, (name, member)): (usize, (Option<&str>, Place<'a>))| {
                    painter.part(
                        position.to_string(),
                        name.unwrap_or_default().into(),
                        member,
                    )
                };
                members.map(part).collect()
            });
        }
        self.allowance = self.allowance.saturating_sub(1);
        self.crowd += 1;
        self.count_spare();
        cell.is_open = false;
        cell.value = place.text(self.subject).replace("<uninitialized>", "?");
        cell.arrow = self.arrow(place);
        cell
    }

    fn array(&mut self, mut cell: Cell, element: Typed<'a>, length: u64) -> Cell {
        let start = cell.address;
        let stride = self.subject.size_of(element);
        let at = move |index: u64| Place::new(start + index * stride, element);
        cell.kind = CellKind::Array;
        if let Some(text) = string(self.subject, element, (0..length.min(LONGEST_TEXT)).map(at)) {
            cell.value = text;
            cell.is_open = false;
        }
        let list = List {
            item: &|painter: &mut Self, index| {
                painter.part(index.to_string(), format!("[{index}]"), at(index))
            },
            range: &|painter, indices| Cell {
                is_open: scalars(element).saturating_mul(indices.end - indices.start)
                    <= painter.allowance
                    && indices.start == 0,
                ..element_range(start, stride, indices)
            },
        };
        self.with_parts(cell, |painter| painter.list(0..length, &list))
    }

    fn arrow(&self, place: Place<'a>) -> Option<Arrow> {
        let pointee = self.subject.pointee(place)?;
        let ty = place.ty.pointee();
        Some(Arrow {
            address: pointee.address,
            ty: ty.map_or(String::new(), |ty| ty.declare("")),
            size: ty.map_or(0, |ty| self.subject.size_of(ty)),
            block: pointee.block.as_ref().map(block_key),
            is_dangling: pointee.block.is_some_and(|block| block.is_freed),
        })
    }
}

fn element_range(start: u64, stride: u64, indices: Range<u64>) -> Cell {
    Cell {
        name: format!("[{} … {}]", indices.start, indices.end - 1),
        address: start + indices.start * stride,
        size: (indices.end - indices.start) * stride,
        ..Cell::default()
    }
}

/// Whether it is a struct that ends in an array of no given length.
fn is_flexible(ty: Typed) -> bool {
    let last = Place::new(0, ty).members().last();
    last.is_some_and(|(_, member)| matches!(elements(member.ty), Some((_, None))))
}
