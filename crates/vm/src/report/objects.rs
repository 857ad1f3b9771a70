//! Names for objects, and the places where they began and ended.

use quad_base::{Symbol as Name, counted};
use quad_ir::SourceTypeId;

use super::Typed;
use super::{Kind, Narrator, Place, Report};
use crate::bytecode::{Inst, LocalId, Pc, Step};
use crate::image::{FunctionId, UnitId};
use crate::memory::objects::{Flag, Object, Origin, Trail};

/// A variable as the source declares it.
pub struct Declared<'a> {
    pub name: String,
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
    pub fn typed(self, unit: UnitId, id: Option<SourceTypeId>) -> Option<Typed<'a>> {
        Typed::new(&self.image.units[unit].module.source_types, id)
    }

    pub fn origin(self, object: Object) -> Origin {
        self.memory
            .objects
            .origin(self.memory.objects.whole(object).origin())
    }

    pub fn local(self, function: FunctionId, id: LocalId) -> Option<Declared<'a>> {
        let (local, unit) = (
            &self.image.body(function).locals[id],
            self.image.functions[function].unit,
        );
        let name = (local.name != Name::EMPTY)
            .then(|| self.image.units[unit].session.names.text(local.name))?;
        Some(Declared {
            name: name.into(),
            ty: self.typed(unit, local.source_type),
            place: Place::new(unit, local.loc),
        })
    }

    /// The variable that the object is, or is a member of.
    pub fn declared(self, object: Object) -> Option<Declared<'a>> {
        match self.origin(object) {
            Origin::Local(function, id) => self.local(function, id),
            Origin::Variable(id) => {
                let variable = &self.image.variables[id];
                let global = self.image.global_of(variable);
                // A static local has a suffix that makes it unique.
                let name = global
                    .name
                    .split('.')
                    .next()
                    .filter(|name| !name.is_empty())?
                    .into();
                let (ty, place) = (
                    self.typed(variable.unit, global.source_type),
                    Place::new(variable.unit, global.loc),
                );
                Some(Declared { name, ty, place })
            }
            _ => None,
        }
    }

    /// A noun phrase, such as "'int scores[10]'" or "a heap block of 8 bytes".
    pub fn describe(self, object: Object) -> String {
        let size = counted(object.size, "byte");
        if object.is(Flag::Member) {
            let name = self
                .member_name(object)
                .map_or("an array member".into(), |name| {
                    format!("the member '{name}'")
                });
            return format!(
                "{name} ({size}) of {}",
                self.describe(self.memory.objects.whole(object))
            );
        }
        match (self.declared(object), self.origin(object)) {
            (
                Some(Declared {
                    name, ty: Some(ty), ..
                }),
                _,
            ) => format!("'{}'", ty.declare(&name)),
            (Some(Declared { name, .. }), _) => format!("'{name}' ({size})"),
            (_, Origin::Variable(id)) => {
                match self.memory.bytes(object.start, object.size).split_last() {
                    Some((0, text)) if self.image.variables[id].is_read_only => {
                        format!("the string literal {}", quote(text))
                    }
                    _ => format!("an unnamed object of {size}"),
                }
            }
            (_, Origin::Local(..)) => format!("a temporary object of {size}"),
            (_, Origin::Alloca(_)) => format!("a stack array of {size}"),
            (_, Origin::Arguments(..)) => "the variable arguments of a call".into(),
            (_, Origin::Heap(_)) => format!("a heap block of {size}"),
            (_, Origin::Provided(what)) => format!("{what} ({size})"),
        }
    }

    fn member_name(self, member: Object) -> Option<String> {
        let pc = self.memory.objects.first_narrowed_at(member)?;
        let addresses = match &self.image.body(pc.function).insts[pc.index as usize] {
            Inst::Locate { address, .. } | Inst::Load { address, .. } => [address; 2],
            Inst::Store { address, .. } | Inst::Fill { address, .. } => [address; 2],
            Inst::Copy { to, from, .. } => [&**from, &**to],
            _ => return None,
        };
        let mut members = addresses
            .iter()
            .flat_map(|address| &address.steps)
            .filter_map(|step| {
                if let Step::Member(size, name) = *step {
                    Some((size, name))
                } else {
                    None
                }
            });
        let (_, name) = members
            .clone()
            .rfind(|&(size, _)| u64::from(size) == member.size)
            .or(members.next_back())?;
        (name != Name::EMPTY).then(|| {
            self.image
                .unit_of(pc.function)
                .session
                .names
                .text(name)
                .into()
        })
    }

    /// Where the object was freed, if it was, and where it was declared or allocated.
    pub fn history(self, object: Object) -> Vec<(Place, String)> {
        let whole = self.memory.objects.whole(object);
        let freed = self
            .memory
            .freed_by(whole.id)
            .filter(|_| whole.is(Flag::Dead));
        let mut notes = freed
            .map(|trail| self.trail(trail, "it was freed here"))
            .unwrap_or_default();
        match (self.declared(whole), self.origin(whole)) {
            (Some(declared), _) => notes.push(declared.note()),
            (_, Origin::Heap(trail)) => notes.extend(self.trail(trail, "it was allocated here")),
            (_, Origin::Alloca(pc)) => {
                notes.push((self.image.place_of(pc), "it was allocated here".into()))
            }
            (_, Origin::Arguments(pc, _)) => {
                notes.push((self.image.place_of(pc), "the call is here".into()))
            }
            (_, Origin::Local(function, id)) => {
                let place = self
                    .image
                    .place_in(function, self.image.body(function).locals[id].loc);
                notes.push((place, "it was made here".into()));
            }
            _ => {}
        }
        notes
    }

    fn trail(self, trail: Trail, message: &str) -> Vec<(Place, String)> {
        trail[0]
            .map(|pc| {
                (
                    self.image.place_of(pc),
                    format!("{message}{}", self.callers(trail)),
                )
            })
            .into_iter()
            .collect()
    }

    /// Such as ", in 'push', called at a.c:9".
    fn callers(self, trail: Trail) -> String {
        let call = |pair: &[Option<Pc>]| {
            let (callee, place) = (pair[0]?.function, self.image.place_of(pair[1]?));
            Some(format!(
                ", in '{}' called{}",
                self.image.function_name(callee),
                super::at_line(self.image.session(place), place.loc)
            ))
        };
        trail.windows(2).map_while(call).collect()
    }

    /// One report for each line that allocated some of `leaked`, the worst first.
    pub fn leaks(self, leaked: &[Object]) -> Vec<Report> {
        let mut sites: Vec<(Trail, u64, u64)> = Vec::new();
        let mut positions = rustc_hash::FxHashMap::default();
        for &object in leaked {
            let Origin::Heap(trail @ [Some(pc), ..]) = self.origin(object) else {
                continue;
            };
            let position = *positions.entry(pc).or_insert_with(|| {
                sites.push((trail, 0, 0));
                sites.len() - 1
            });
            sites[position].1 += 1;
            sites[position].2 += object.size;
        }
        sites.sort_by_key(|&(.., bytes)| std::cmp::Reverse(bytes));
        let report = |(trail, blocks, bytes): (Trail, u64, u64)| {
            let message = format!(
                "{} in {} never freed, allocated here{}",
                counted(bytes, "byte"),
                counted(blocks, "block"),
                self.callers(trail)
            );
            Report {
                place: trail[0].map_or(Place::NONE, |pc| self.image.place_of(pc)),
                ..Report::fault(Kind::Leak, message)
            }
        };
        sites.into_iter().map(report).collect()
    }
}

/// A string as C writes it, cut short if it is long.
pub fn quote(text: &[u8]) -> String {
    const LONGEST: usize = 40;
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)])
        .escape_debug()
        .to_string()
        .replace("\\'", "'");
    format!(
        "\"{shown}\"{}",
        if text.len() > LONGEST { "..." } else { "" }
    )
}
