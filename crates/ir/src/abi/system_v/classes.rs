//! Classifies an object for passing, by the System V ABI for x86-64 (its section 3.2.3) as gcc reads it.
//!
//! Each eight bytes of a small object get a class, which names the kind of register that carries them. A scalar has its
//! own classes, and a struct or union merges those of its members:
//!
//! ```c
//! struct { float x; int n; double y; }    // Sse merged with Integer is Integer; then Sse
//! ```
//!
//! Mostly it is enough to merge all the scalars inside, and a [`Layout`] lists just those. But merging is not
//! associative, and gcc judges an array by its first element, even when it has none. So [`layout`] follows the object's
//! structure too, and lists stand-ins where the two disagree.

use std::collections::{HashMap, HashSet};

use quad_base::limits::with_stack;

use crate::{Anatomy, Field, Layout, Type};

/// The class of an eightbyte.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Empty,
    Integer,
    Sse,
    SseUp,
    X87,
    X87Up,
    Memory,
}

impl Class {
    /// The classes of the eightbytes that a scalar covers.
    fn of(ty: Type) -> &'static [Class] {
        match ty {
            Type::Void => &[],
            Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::Ptr => &[Class::Integer],
            Type::I128 => &[Class::Integer, Class::Integer],
            Type::F16 | Type::F32 | Type::F64 | Type::V64 => &[Class::Sse],
            Type::F80 => &[Class::X87, Class::X87Up],
            Type::F128 | Type::V128 => &[Class::Sse, Class::SseUp],
            Type::V256 | Type::V512 | Type::Mask => &[Class::Memory],
        }
    }

    fn merge(self, other: Class) -> Class {
        use Class::*;
        match (self, other) {
            _ if self == other => self,
            (Empty, class) | (class, Empty) => class,
            (Memory, _) | (_, Memory) => Memory,
            (Integer, _) | (_, Integer) => Integer,
            (X87 | X87Up, _) | (_, X87 | X87Up) => Memory,
            _ => Sse,
        }
    }
}

/// The classes of an object, counting from the eightbyte that it starts in. There are none if it goes in memory.
type Classes = Option<[Class; 2]>;

/// The layout with which an object is passed.
pub fn layout(anatomy: &Anatomy, align: u32) -> Layout {
    let size = anatomy.size();
    let mut layout = Layout {
        size,
        align,
        argument_align: align,
        fields: Vec::new(),
        is_complex: matches!(anatomy, Anatomy::Complex(_)),
        is_in_memory: false,
    };
    if size > 32 {
        return layout;
    }
    add_fields(anatomy, 0, &mut layout.fields, &mut HashSet::new());
    if size > 16 {
        return layout;
    }
    let classes = Classifier::default().classify(anatomy, 0);
    if classes != of_fields(&layout.fields) {
        match classes {
            Some(classes) => layout.fields = stand_ins(classes, size),
            None => layout.is_in_memory = true,
        }
    }
    layout
}

/// Merges the classes of scalars that lie within sixteen bytes.
pub(super) fn of_fields(fields: &[Field]) -> Classes {
    let mut classes = [Class::Empty; 2];
    for field in fields {
        let own = of_scalar(field.ty, field.offset)?;
        merge_at(&mut classes, field.offset / 8, own);
    }
    settled(classes)
}

fn of_scalar(ty: Type, offset: u32) -> Classes {
    if !offset.is_multiple_of(ty.size()) {
        return None;
    }
    let mut classes = [Class::Empty; 2];
    let own = Class::of(ty);
    classes[..own.len()].copy_from_slice(own);
    Some(classes)
}

fn merge_at(classes: &mut [Class], eightbyte: u32, others: [Class; 2]) {
    for (class, other) in classes.iter_mut().skip(eightbyte as usize).zip(others) {
        *class = class.merge(other);
    }
}

/// The ABI's "post merger cleanup": the upper half of a register cannot travel without the lower.
fn settled(classes: [Class; 2]) -> Classes {
    use Class::*;
    match classes {
        [Sse, SseUp] | [X87, X87Up] => Some(classes),
        [Memory | X87, _] | [_, Memory | X87Up] => None,
        [low, SseUp] => Some([low, Sse]),
        _ => Some(classes),
    }
}

/// The scalar that a vector travels like. One of a single floating lane has none, and goes in memory.
fn scalar_for_vector(lane: Type, size: u32) -> Option<Type> {
    let is_float = !lane.is_integer_or_pointer();
    match size {
        _ if is_float && lane.size() == size => None,
        16 => Some(Type::V128),
        8 => Some(Type::F64),
        4 if is_float => Some(Type::F32),
        ..=4 => Type::integer_of_size(size.into()),
        _ => None,
    }
}

/// Remembers its answers, since unions can put one part in the same place any number of times.
#[derive(Default)]
struct Classifier(HashMap<(*const Anatomy, u32), Classes>);

impl Classifier {
    fn classify(&mut self, anatomy: &Anatomy, offset: u32) -> Classes {
        let key = (std::ptr::from_ref(anatomy), offset);
        if let Some(&classes) = self.0.get(&key) {
            return classes;
        }
        let classes = with_stack(|| self.classify_anew(anatomy, offset));
        self.0.insert(key, classes);
        classes
    }

    fn classify_anew(&mut self, anatomy: &Anatomy, offset: u32) -> Classes {
        let start = offset % 8;
        let count = start.saturating_add(anatomy.size()).div_ceil(8) as usize;
        let mut all = [Class::Empty; 2];
        let classes = all.get_mut(..count)?;
        match *anatomy {
            _ if count == 0 => {}
            Anatomy::Scalar(ty) => return of_scalar(ty, offset),
            Anatomy::Vector { lane, size } => {
                return of_scalar(scalar_for_vector(lane, size)?, offset);
            }
            Anatomy::Complex(part) => classes.fill(of_scalar(part, offset)?[0]),
            Anatomy::Bits { .. } => classes.fill(Class::Integer),
            Anatomy::Array { ref element, .. } => {
                let first = self.classify(element, offset)?;
                let period = (start + element.size()).div_ceil(8) as usize;
                for (index, class) in classes.iter_mut().enumerate() {
                    *class = first[index % period];
                }
            }
            Anatomy::Record { ref members, .. } => {
                for (within, member) in members {
                    let own = self.classify(member, offset + within)?;
                    merge_at(classes, (start + within) / 8, own);
                }
            }
            Anatomy::Large { .. } => return None,
        }
        settled(all)
    }
}

/// Lists every scalar inside. `seen` has the parts that have been listed.
fn add_fields(
    anatomy: &Anatomy,
    offset: u32,
    fields: &mut Vec<Field>,
    seen: &mut HashSet<(*const Anatomy, u32)>,
) {
    if !seen.insert((std::ptr::from_ref(anatomy), offset)) {
        return;
    }
    let places = |stride: u32| (offset..offset + anatomy.size()).step_by(stride.max(1) as usize);
    let ty = match *anatomy {
        Anatomy::Scalar(ty) | Anatomy::Complex(ty) => ty,
        Anatomy::Vector { lane, size } => scalar_for_vector(lane, size).unwrap_or(lane),
        Anatomy::Bits { .. } => Type::I8,
        Anatomy::Array { ref element, .. } => {
            for offset in places(element.size()) {
                with_stack(|| add_fields(element, offset, fields, seen));
            }
            return;
        }
        Anatomy::Record { ref members, .. } => {
            for (within, member) in members {
                with_stack(|| add_fields(member, offset + within, fields, seen));
            }
            return;
        }
        Anatomy::Large { .. } => return,
    };
    fields.extend(places(ty.size()).map(|offset| Field { offset, ty }));
}

/// Fields that have these classes, and reach as far as the object does.
fn stand_ins(classes: [Class; 2], size: u32) -> Vec<Field> {
    match classes {
        [Class::X87, _] => {
            return vec![Field {
                offset: 0,
                ty: Type::F80,
            }];
        }
        [_, Class::SseUp] => {
            return vec![Field {
                offset: 0,
                ty: Type::V128,
            }];
        }
        _ => {}
    }
    let mut fields = Vec::new();
    for (class, start) in classes.into_iter().zip([0, 8]) {
        let length = size.saturating_sub(start).min(8);
        let ty = match class {
            Class::Empty => continue,
            Class::Sse if length >= 2 => Type::F16,
            _ => Type::I8,
        };
        let offset = start + (length / ty.size() - 1) * ty.size();
        fields.push(Field { offset, ty });
    }
    fields
}
