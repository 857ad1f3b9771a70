//! A picture of the program's memory at one moment, small enough to draw.

use quad_base::counted;
use quad_ir::{SourceType, Typed};

use super::{Narrator, Place, Variable};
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
    pub fn snapshot(self) -> Snapshot {
        let mut painter = Painter {
            narrator: self,
            blocks: Vec::new(),
            budget: 0,
        };
        let globals = painter.variables(self.globals());
        let mut frames = Vec::new();
        let calls = Vec::from_iter(self.machine.own_calls().take(MOST_FRAMES));
        for (depth, (call, _)) in calls.iter().enumerate().rev() {
            frames.push((
                self.image.functions[call.function].name.clone(),
                painter.variables(self.locals(depth)),
            ));
        }
        Snapshot {
            place: self.machine.place(),
            globals,
            frames,
            heap: painter.heap(),
        }
    }
}

impl<'a> Painter<'a> {
    fn variables(&mut self, variables: Vec<Variable<'a>>) -> Vec<Shown> {
        let shown = variables.into_iter().take(MOST_VARIABLES);
        shown
            .map(|variable| {
                self.whole(
                    variable.name.into(),
                    variable.address,
                    variable.size,
                    variable.ty,
                )
            })
            .collect()
    }

    /// The blocks that can be reached, in the order in which they were found, and then the others.
    fn heap(&mut self) -> Vec<Shown> {
        let (mut shown, mut others) = (Vec::new(), self.narrator.memory.heap_objects().copied());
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
            let start = u64::from(object.start);
            let length = u64::from(object.size);
            let title = counted(length, "byte");
            self.budget = MOST_NESTED_PARTS;
            shown.push(
                match ty.and_then(|ty| {
                    Some((ty, ty.size().filter(|size| (1..=length).contains(size))?))
                }) {
                    Some((ty, size)) if length < 2 * size => self.part(
                        format!("{}, {title}", ty.declare("")),
                        start,
                        size,
                        Some(ty),
                    ),
                    Some((ty, size)) => self.array(
                        format!("{}, {title}", ty.declare(&format!("[{}]", length / size))),
                        start,
                        length,
                        ty,
                    ),
                    None => Shown {
                        name: title,
                        address: start,
                        size: length,
                        value: "…".into(),
                        ..Shown::default()
                    },
                },
            );
        }
        shown
    }

    fn is_new_block(&self, object: Object) -> bool {
        matches!(object.origin, Origin::Heap(_))
            && self.blocks.iter().all(|known| known.0.key != object.key)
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
                            value: self
                                .narrator
                                .bit_field(start, member.bit_offset % 8, width, own)
                                .map_or("?".into(), |number| number.to_string()),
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
                    .value(address, size, ty)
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

    /// Where the pointer at `address` leads. A block on the heap is remembered, to be drawn.
    fn follow(&mut self, address: u64, pointee: Option<Typed<'a>>) -> Option<u64> {
        let pointer = self
            .narrator
            .machine
            .identified(self.narrator.pointer_at(address)?);
        let object = *self.narrator.memory.objects.live(pointer)?;
        if self.is_new_block(object) && self.blocks.len() < MOST_BLOCKS {
            self.blocks.push((object, pointee));
        }
        object.holds(pointer.bits, 1).then_some(pointer.bits)
    }
}

fn ellipsis(left_out: usize) -> Option<Shown> {
    (left_out > 0).then(|| Shown {
        name: "…".into(),
        value: format!("{left_out} more"),
        ..Shown::default()
    })
}
