//! A picture of the program's memory at one moment, small enough to draw.

use std::collections::BTreeMap;

use quad_base::counted;
use quad_ir::{Encoding, SourceType};

use super::Typed;
use super::{Narrator, Place};
use crate::bytecode::{Pc, frame};
use crate::memory::Owner;
use crate::memory::objects::{Object, Origin};

const MOST_FRAMES: usize = 24;
const MOST_VARIABLES: usize = 32;
const MOST_BLOCKS: usize = 32;
/// The elements or members shown of one aggregate, and of all that are inside one variable.
const MOST_PARTS: usize = 16;
const MOST_NESTED_PARTS: usize = 64;

pub struct Snapshot {
    /// What runs next.
    pub place: Place,
    pub globals: Vec<Shown>,
    /// Each function's name and variables, outermost first.
    pub frames: Vec<(String, Vec<Shown>)>,
    pub heap: Vec<Shown>,
}

/// A variable, a block on the heap, or a part of one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Shown {
    pub name: String,
    pub ty: String,
    pub address: u64,
    pub size: u64,
    /// Empty if it has parts.
    pub value: String,
    /// Where it points, if that is into a live object.
    pub target: Option<u64>,
    pub parts: Vec<Shown>,
}

struct Painter<'a> {
    narrator: Narrator<'a>,
    /// The blocks that pointers have led to, with the types that those give them.
    blocks: Vec<(Object, Option<Typed<'a>>)>,
    /// How many more parts the current variable may have.
    budget: usize,
}

impl<'a> Narrator<'a> {
    /// `frames` has the BP and PC of each call, innermost first.
    pub fn snapshot(self, frames: &[(u64, Pc)]) -> Snapshot {
        let mut painter = Painter {
            narrator: self,
            blocks: Vec::new(),
            budget: 0,
        };
        let statics = self
            .memory
            .variables
            .iter()
            .map(|&id| self.memory.objects.get(id));
        let own = statics.filter_map(|object| {
            Some((
                object,
                self.declared(object)
                    .filter(|declared| self.image.is_users(declared.place))?,
            ))
        });
        let globals = own
            .take(MOST_VARIABLES)
            .map(|(object, declared)| {
                painter.whole(declared.name, object.start, object.size, declared.ty)
            })
            .collect();
        let shown = frames.iter().take(MOST_FRAMES).rev();
        let drawn = shown
            .map(|&(bp, pc)| {
                (
                    self.image.function_name(pc.function).into(),
                    painter.locals(bp, pc),
                )
            })
            .collect();
        let place = frames
            .first()
            .map_or(Place::NONE, |&(_, pc)| self.image.place_of(pc));
        Snapshot {
            place,
            globals,
            frames: drawn,
            heap: painter.heap(),
        }
    }
}

impl<'a> Painter<'a> {
    /// The variables declared up to this line. Of several with one name, the last.
    fn locals(&mut self, bp: u64, pc: Pc) -> Vec<Shown> {
        let (narrator, here) = (self.narrator, self.narrator.image.place_of(pc));
        let sources = &narrator.image.session(here).sources;
        let line = |loc| sources.file_and_line(loc).map(|(_, line)| line);
        let mut by_place = BTreeMap::new();
        for (id, local) in narrator.image.body(pc.function).locals.iter() {
            if let Some(declared) = narrator
                .local(pc.function, id)
                .filter(|_| local.is_parameter || line(local.loc) <= line(here.loc))
            {
                by_place.insert((sources.use_site(local.loc), id), (declared, local));
            }
        }
        let mut variables: Vec<_> = Vec::new();
        for (declared, local) in by_place.into_values().take(MOST_VARIABLES) {
            variables.retain(|earlier: &Shown| earlier.name != declared.name);
            variables.push(self.whole(
                declared.name,
                frame::address(bp, local.offset),
                local.size.into(),
                declared.ty,
            ));
        }
        variables
    }

    /// The blocks that can be reached, in the order in which they were found, and then the others.
    fn heap(&mut self) -> Vec<Shown> {
        let (mut shown, mut others) = (Vec::new(), self.narrator.memory.heap_objects());
        while shown.len() < MOST_BLOCKS {
            let unreached = || {
                others
                    .find(|&object| self.is_new_block(object))
                    .map(|object| (object, None))
            };
            let Some((object, ty)) = self.blocks.get(shown.len()).copied().or_else(unreached)
            else {
                break;
            };
            if shown.len() == self.blocks.len() {
                self.blocks.push((object, ty));
            }
            let title = counted(object.size, "byte");
            self.budget = MOST_NESTED_PARTS;
            shown.push(
                match ty.and_then(|ty| {
                    Some((
                        ty,
                        ty.size().filter(|size| (1..=object.size).contains(size))?,
                    ))
                }) {
                    Some((ty, size)) if object.size < 2 * size => self.part(
                        format!("{}, {title}", ty.declare("")),
                        object.start,
                        size,
                        Some(ty),
                    ),
                    Some((ty, size)) => self.array(
                        format!(
                            "{}, {title}",
                            ty.declare(&format!("[{}]", object.size / size))
                        ),
                        object.start,
                        object.size,
                        ty,
                    ),
                    None => Shown {
                        name: title,
                        address: object.start,
                        size: object.size,
                        value: "…".into(),
                        ..Shown::default()
                    },
                },
            );
        }
        shown
    }

    fn is_new_block(&self, object: Object) -> bool {
        matches!(self.narrator.origin(object), Origin::Heap(_))
            && self.blocks.iter().all(|known| known.0.id != object.id)
    }

    fn whole(&mut self, name: String, address: u64, size: u64, ty: Option<Typed<'a>>) -> Shown {
        self.budget = MOST_NESTED_PARTS;
        self.part(name, address, size, ty)
    }

    fn part(&mut self, name: String, address: u64, size: u64, ty: Option<Typed<'a>>) -> Shown {
        self.budget = self.budget.saturating_sub(1);
        let mut shown = Shown {
            name,
            ty: ty.map(|ty| ty.declare("")).unwrap_or_default(),
            address,
            size,
            ..Shown::default()
        };
        match ty.map(|ty| (ty, ty.kind())) {
            Some((ty, SourceType::Array { .. })) if let Some(element) = ty.element() => {
                return Shown {
                    ty: shown.ty,
                    ..self.array(shown.name, address, size, element)
                };
            }
            Some((ty, SourceType::Record { members, .. })) => {
                for member in members.iter().take(MOST_PARTS) {
                    let (name, own, start) = (
                        member.name.clone().unwrap_or_default(),
                        ty.at(member.ty),
                        address + member.bit_offset / 8,
                    );
                    shown.parts.push(match member.bit_width {
                        _ if self.budget == 0 => break,
                        Some(width) => Shown {
                            name,
                            address: start,
                            value: self.bit_field(start, member.bit_offset % 8, width, own),
                            ..Shown::default()
                        },
                        None => self.part(name, start, own.size().unwrap_or(0), Some(own)),
                    });
                }
                shown
                    .parts
                    .extend(ellipsis(members.len() - shown.parts.len()));
            }
            kind => {
                shown.value = self
                    .narrator
                    .value(address, size as u32, ty)
                    .replace("<uninitialized>", "?");
                if let (Some((ty, SourceType::Pointer(_))), true) = (kind, shown.value != "?") {
                    shown.target = self.follow(address, ty.pointee());
                }
            }
        }
        shown
    }

    fn array(&mut self, name: String, address: u64, size: u64, element: Typed<'a>) -> Shown {
        let stride = element.size().unwrap_or(0).max(1);
        let (length, mut parts) = ((size / stride) as usize, Vec::new());
        while parts.len() < length.min(MOST_PARTS) && self.budget > 0 {
            parts.push(self.part(
                format!("[{}]", parts.len()),
                address + parts.len() as u64 * stride,
                stride,
                Some(element),
            ));
        }
        parts.extend(ellipsis(length - parts.len()));
        Shown {
            name,
            address,
            size,
            parts,
            ..Shown::default()
        }
    }

    fn bit_field(&self, address: u64, shift: u64, width: u32, ty: Typed) -> String {
        let datum = self
            .narrator
            .memory
            .read(address, (shift as u32 + width).div_ceil(8).min(16));
        let top = datum.bits >> shift << (128 - width);
        match ty.kind() {
            SourceType::Base {
                encoding: Encoding::Signed | Encoding::SignedChar,
                ..
            } => (top as i128 >> (128 - width)).to_string(),
            _ => (top >> (128 - width)).to_string(),
        }
    }

    /// Where the pointer at `address` leads. A block on the heap is remembered, to be drawn.
    fn follow(&mut self, address: u64, pointee: Option<Typed<'a>>) -> Option<u64> {
        let (memory, pointer) = (
            self.narrator.memory,
            self.narrator.memory.read(address, 8).pointer(),
        );
        let Ok(Owner::Object(object)) = memory.owner(pointer) else {
            return None;
        };
        let whole = memory.objects.whole(object);
        if self.is_new_block(whole) && self.blocks.len() < MOST_BLOCKS {
            self.blocks.push((whole, pointee));
        }
        whole.contains(pointer.address).then_some(pointer.address)
    }
}

fn ellipsis(left_out: usize) -> Option<Shown> {
    (left_out > 0).then(|| Shown {
        name: "…".into(),
        value: format!("{left_out} more"),
        ..Shown::default()
    })
}
