//! Names for objects, and the places where they began and ended.

use std::borrow::Cow;

use quad_base::Symbol;
use quad_fault::Kind;
use quad_fault::words::{counted, quoted};
use quad_ir::{SourceTypeId, Typed};

use super::{Narrator, Place, Report};
use crate::bytecode::Local;
use crate::image::UnitId;
use crate::memory::Word;
use crate::memory::objects::{Object, Origin, Trail};

/// A variable as the source declares it.
pub(crate) struct Declared<'a> {
    pub name: Cow<'a, str>,
    pub ty: Option<Typed<'a>>,
    pub place: Place,
}

impl Declared<'_> {
    pub fn note(&self) -> (Place, String) {
        (self.place, format!("'{}' is declared here", self.name))
    }

    /// The name of the part at `offset`, such as `points[2].x`.
    pub fn part_name(&self, offset: u64) -> String {
        format!(
            "{}{}",
            self.name,
            self.ty.map(|ty| ty.part_at(offset).1).unwrap_or_default()
        )
    }
}

impl<'a> Narrator<'a> {
    pub(crate) fn typed(self, unit: UnitId, id: Option<SourceTypeId>) -> Option<Typed<'a>> {
        Typed::new(&self.image.units[unit].module.source_types, id)
    }

    pub(crate) fn local(self, local: &Local) -> Option<Declared<'a>> {
        let is_known = local.name != Symbol::EMPTY && !self.image.units[local.unit].is_library;
        is_known.then(|| Declared {
            name: self.image.name_of(local),
            ty: self.typed(local.unit, local.source_type),
            place: Place::new(local.unit, local.loc),
        })
    }

    pub(crate) fn declared(self, object: &Object) -> Option<Declared<'a>> {
        match object.origin {
            Origin::Local(id) => self.local(&self.image.locals[id]),
            Origin::Variable(id) => {
                let variable = &self.image.variables[id];
                let global = self.image.global_of(variable);
                // A static local has a suffix that makes it unique.
                let name = global.name.split('.').next().filter(|name| {
                    !name.is_empty() && !self.image.units[variable.unit].is_library
                })?;
                Some(Declared {
                    name: name.into(),
                    ty: self.typed(variable.unit, global.source_type),
                    place: Place::new(variable.unit, global.loc),
                })
            }
            _ => None,
        }
    }

    /// A noun phrase, such as "'int scores[10]'" or "a heap block of 8 bytes".
    pub(crate) fn describe(self, object: &Object) -> String {
        let size = counted(object.size.into(), "byte");
        match (self.declared(object), object.origin) {
            (
                Some(Declared {
                    name, ty: Some(ty), ..
                }),
                _,
            ) => format!("'{}'", ty.declare(&name)),
            (Some(Declared { name, .. }), _) => format!("'{name}' ({size})"),
            (_, Origin::Variable(_)) => {
                match self.memory.bytes(object.start, object.size).split_last() {
                    Some((0, text)) if object.is_read_only => {
                        format!("the string literal {}", quoted(text))
                    }
                    _ => format!("an unnamed object of {size}"),
                }
            }
            (_, Origin::Local(_)) => format!("a temporary object of {size}"),
            (_, Origin::Alloca(_)) => format!("a stack array of {size}"),
            (_, Origin::Arguments(_)) => "the variable arguments of a call".into(),
            (_, Origin::Heap(_)) => format!("a heap block of {size}"),
            (_, Origin::Provided) => format!("an argument of 'main' ({size})"),
        }
    }

    /// The same for what a pointer may reach, which may be only a part of its object.
    pub(crate) fn describe_reach(self, pointer: Word, object: &Object) -> String {
        let whole = self.describe(object);
        let Some(member) = self.memory.objects.member(pointer) else {
            return whole;
        };
        let size = counted(member.size.into(), "byte");
        match &*self.image.units[member.name.0]
            .session
            .names
            .text(member.name.1)
        {
            "" => format!("a row ({size}) of {whole}"),
            name => format!("the member '{name}' ({size}) of {whole}"),
        }
    }

    /// Where the object was freed, if it was, and where it was declared or allocated.
    pub(crate) fn history(self, object: &Object) -> Vec<(Place, String)> {
        let at = |trail: Trail, event: &str| {
            (
                self.image.place_of(trail[0]),
                format!("it was {event} here{}", self.callers(trail)),
            )
        };
        let mut notes = Vec::new();
        if object.freed[0] != 0 {
            notes.push(at(object.freed, "freed"));
        }
        notes.extend(match (self.declared(object), object.origin) {
            (Some(declared), _) => Some(declared.note()),
            (_, Origin::Heap(trail)) => Some(at(trail, "allocated")),
            (_, Origin::Alloca(pc)) => Some(at([pc, 0, 0], "allocated")),
            (_, Origin::Arguments(pc)) => {
                Some((self.image.place_of(pc), "the call is here".into()))
            }
            (_, Origin::Local(id)) => Some((
                Place::new(self.image.locals[id].unit, self.image.locals[id].loc),
                "it was made here".into(),
            )),
            _ => None,
        });
        notes.retain(|(place, _)| !self.image.units[place.unit].is_library);
        notes
    }

    /// Such as ", in 'push' called at a.c:9".
    fn callers(self, trail: Trail) -> String {
        let mut text = String::new();
        for pair in trail.windows(2).filter(|pair| pair[1] != 0) {
            let callee = &self.image.functions[self.image.function_at(pair[0])].name;
            let place = self.image.place_of(pair[1]);
            text += &format!(
                ", in '{callee}' called{}",
                super::at_line(self.image.session(place), place.loc)
            );
        }
        text
    }

    /// One report for each line that allocated some of `leaked`, the worst first.
    pub(crate) fn leaks(self, leaked: &[&Object]) -> Vec<Report> {
        let mut sites = std::collections::BTreeMap::new();
        for object in leaked {
            if let Origin::Heap(trail) = object.origin {
                let (_, blocks, bytes) = sites.entry(trail[0]).or_insert((trail, 0, 0));
                *blocks += 1;
                *bytes += u64::from(object.size);
            }
        }
        let mut sites = Vec::from_iter(sites.into_values());
        sites.sort_by_key(|&(.., bytes)| std::cmp::Reverse(bytes));
        let report = |(trail, blocks, bytes): (Trail, u64, u64)| {
            let message = format!(
                "{} in {} never freed, allocated here{}",
                counted(bytes, "byte"),
                counted(blocks, "block"),
                self.callers(trail)
            );
            Report {
                kind: Some(Kind::Leak),
                is_warning: true,
                ..Report::error(self.image.place_of(trail[0]), message)
            }
        };
        sites.into_iter().map(report).collect()
    }
}
