//! Reports of bad accesses, and of uninitialised values.

use quad_base::counted;

use super::objects::Declared;
use super::{Kind, Narrator, Place, Report};
use crate::bytecode::Cell;
use crate::image::FunctionId;
use crate::memory::objects::{Flag, Object, ObjectId, Origin};
use crate::memory::{Intent, Owner, Pointer, Violation};

/// An access that the program tried to make.
#[derive(Debug, Clone, Copy)]
pub struct Attempt<'a> {
    pub pointer: Pointer,
    pub size: u64,
    pub intent: Intent,
    /// The size of the elements that it indexes, if it does.
    pub stride: Option<u64>,
    /// The library function that would make it.
    pub agent: Option<&'a str>,
}

impl Attempt<'_> {
    pub fn new(pointer: Pointer, size: u64, intent: Intent) -> Self {
        Attempt {
            pointer,
            size,
            intent,
            stride: None,
            agent: None,
        }
    }

    /// Such as "write of 4 bytes" or "'strcpy' writes 13 bytes".
    pub fn action(&self) -> String {
        let verb = if self.intent == Intent::Read {
            "read"
        } else {
            "write"
        };
        match self.agent {
            Some(agent) => format!("'{agent}' {verb}s {}", counted(self.size, "byte")),
            None => format!("{verb} of {}", counted(self.size, "byte")),
        }
    }

    fn preposition(&self) -> &'static str {
        if self.intent == Intent::Read {
            "from"
        } else {
            "to"
        }
    }
}

impl Narrator<'_> {
    pub fn kind_of(self, violation: Violation, pointer: Pointer) -> Kind {
        match violation {
            Violation::UndefinedPointer => Kind::Uninitialized,
            Violation::Null => Kind::NullDeref,
            Violation::Dangling => match self.remains(pointer) {
                Some(object) if self.memory.is_in_stack(object.start) => Kind::UseAfterScope,
                None if self.memory.is_in_stack(pointer.address) => Kind::UseAfterScope,
                _ => Kind::UseAfterFree,
            },
            Violation::OutOfBounds(_) | Violation::Wild => Kind::OutOfBounds,
            Violation::ReadOnly(_) => Kind::WriteToConst,
        }
    }

    pub fn violation(self, violation: Violation, attempt: Attempt) -> Report {
        let Attempt { pointer, .. } = attempt;
        let (action, preposition, kind) = (
            attempt.action(),
            attempt.preposition(),
            self.kind_of(violation, pointer),
        );
        let (message, object) = match violation {
            Violation::UndefinedPointer => {
                (format!("{action} through an uninitialized pointer"), None)
            }
            Violation::Null => (format!("{action} through a null pointer"), None),
            Violation::Wild => (
                format!(
                    "{action} at address {:#x}, which is in no object",
                    pointer.address
                ),
                None,
            ),
            Violation::OutOfBounds(object) => (
                format!("{action} {}", self.position(object, attempt)),
                Some(object),
            ),
            Violation::ReadOnly(object) => (
                format!("{action} to {}, which is read-only", self.describe(object)),
                Some(object),
            ),
            Violation::Dangling => {
                let object = self.remains(pointer);
                let (unknown, when) = match kind {
                    Kind::UseAfterScope => ("a local variable", "after its lifetime ended"),
                    _ => ("a heap block", "after it was freed"),
                };
                let name = object.map_or(unknown.into(), |object| self.describe(object));
                (format!("{action} {preposition} {name} {when}"), object)
            }
        };
        Report::fault(kind, message).with_notes(
            object
                .map(|object| self.history(object))
                .unwrap_or_default(),
        )
    }

    /// What is still known of the object that a dangling pointer belonged to.
    pub fn remains(self, pointer: Pointer) -> Option<Object> {
        let Some(tag) = pointer.tag() else {
            return self.memory.object_at(pointer.address);
        };
        let entry = self.memory.objects.get(ObjectId::of(tag));
        let whole = self.memory.objects.whole(entry);
        let is_local = matches!(
            self.origin(whole),
            Origin::Local(..) | Origin::Alloca(_) | Origin::Arguments(..)
        );
        match entry.is(Flag::Member) {
            false if is_local || entry.is_remains_of(tag) => Some(whole),
            true if entry.is_remains_of(tag) && (is_local || whole.is(Flag::Dead)) => Some(whole),
            _ => None,
        }
    }

    /// For two pointers that are ordered or subtracted.
    pub fn apart(self, operation: &str, left: Pointer, right: Pointer) -> Report {
        let [first, second] = [left, right].map(|pointer| match self.memory.owner(pointer) {
            Ok(Owner::Object(object)) => Some(self.memory.objects.whole(object)),
            _ => self.remains(pointer),
        });
        let [one, other] = [first, second]
            .map(|object| object.map_or("an object that is gone".into(), |it| self.describe(it)));
        let message = format!("{operation} of pointers into different objects: {one} and {other}");
        let notes =
            [("first", first), ("second", second)]
                .into_iter()
                .flat_map(|(which, object)| {
                    let history = object
                        .map(|object| self.history(object))
                        .unwrap_or_default();
                    history.into_iter().map(move |(place, note)| {
                        (
                            place,
                            note.replacen("it was", &format!("the {which} was"), 1),
                        )
                    })
                });
        Report::fault(Kind::PointerCompare, message).with_notes(notes)
    }

    /// Such as "at index 10 of 'int scores[10]'".
    fn position(self, object: Object, attempt: Attempt) -> String {
        let (offset, name) = (
            attempt.pointer.address.wrapping_sub(object.start) as i64,
            self.describe(object),
        );
        let declared = self.declared(object).filter(|_| !object.is(Flag::Member));
        let element = declared.and_then(|declared| declared.ty?.element()?.size());
        match element
            .or(attempt.stride)
            .filter(|&stride| stride > 0 && attempt.agent.is_none() && attempt.size <= stride)
        {
            Some(stride) if element.is_some() => {
                format!("at index {} of {name}", offset.div_euclid(stride as i64))
            }
            Some(stride) => {
                let room = counted(object.size / stride, "element");
                format!(
                    "at index {} of {name}, which has room for {room}",
                    offset.div_euclid(stride as i64)
                )
            }
            None if offset == 0 => format!("{} {name}", attempt.preposition()),
            None => format!("at offset {offset} of {name}"),
        }
    }

    /// The name of the variable that `cell` is in, in the frame of `function`, with where it is declared.
    pub fn cell(self, function: FunctionId, cell: Cell) -> Option<(String, Vec<(Place, String)>)> {
        let mut locals = self.image.body(function).locals.iter();
        let (local, declared) = locals.find_map(|(id, local)| {
            let is_inside = local.extent().overlaps(cell.into());
            Some((local, is_inside.then(|| self.local(function, id))??))
        })?;
        Some((
            format!(
                "'{}'",
                declared.part_name((cell.offset - local.offset) as u64)
            ),
            vec![declared.note()],
        ))
    }

    /// The same for the byte that `pointer` points to.
    pub fn byte(self, pointer: Pointer) -> Option<(String, Vec<(Place, String)>)> {
        let Ok(Owner::Object(object)) = self.memory.owner(pointer) else {
            return None;
        };
        let whole = self.memory.objects.whole(object);
        let offset = pointer.address.wrapping_sub(whole.start);
        let name = match self.declared(whole) {
            Some(declared @ Declared { ty: Some(_), .. }) => {
                format!("'{}'", declared.part_name(offset))
            }
            _ => format!("offset {offset} of {}", self.describe(whole)),
        };
        Some((name, self.history(whole)))
    }
}
