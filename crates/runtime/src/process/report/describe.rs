//! Names for objects, and the places where they began and ended.

use core::fmt::{self, Display};

use quad_fault::words::{counted, printable, quoted};

use super::{Notes, function_name};
use crate::interface::{Form, LOCAL, ORIGIN_MASK, Shape, Site, Storage, VARIABLE_ORIGIN, Variable};
use crate::process::heap::{self, trails};
use crate::process::objects::{LIVE, Object, Owner, Region};
use crate::process::{members, units};

/// What is known of an object. It is displayed as a noun phrase, such as "'int scores[10]'" or "a heap block of 8 bytes".
#[derive(Clone, Copy)]
pub struct Thing {
    /// Of the whole object.
    pub region: Region,
    pub origin: u32,
    pub size: Option<u64>,
    variable: Option<&'static Variable>,
    /// If this is an array member: its name, and the size of the whole, if anything is known of that.
    member: Option<(&'static str, Option<u64>)>,
    text: Option<&'static [u8]>,
    freed_by: u32,
    is_mapping: bool,
    is_arguments: bool,
}

impl Thing {
    fn in_region(region: Region) -> Thing {
        Thing {
            region,
            origin: 0,
            size: None,
            variable: None,
            member: None,
            text: None,
            freed_by: 0,
            is_mapping: false,
            is_arguments: false,
        }
    }

    pub fn of_variable(variable: &'static Variable) -> Thing {
        let is_local = matches!(
            variable.storage,
            Storage::Local | Storage::ConstantLocal | Storage::StackArray
        );
        Thing {
            origin: variable.origin,
            size: (variable.storage != Storage::StackArray).then_some(variable.size.into()),
            variable: Some(variable),
            ..Thing::in_region(if is_local {
                Region::Local
            } else {
                Region::Static
            })
        }
    }

    pub unsafe fn of_origin(origin: u32) -> Thing {
        if origin & VARIABLE_ORIGIN == 0 {
            return Thing {
                origin: origin & trails::MASK,
                ..Thing::in_region(Region::Heap)
            };
        }
        units::variable(origin).map_or(Thing::in_region(Region::Local), Thing::of_variable)
    }

    pub unsafe fn of_object(object: Object) -> Thing {
        if object.region() == Region::Member {
            return Thing::of_member(members::name(object), object.size, Some(object.whole()));
        }
        let mut thing = Thing::of_origin(object.history & ORIGIN_MASK);
        thing.region = object.region();
        thing.is_arguments = units::is_arguments(object);
        thing.is_mapping = units::is_mapping(object);
        // A local's entry forgets its size when it dies.
        if object.size != 0 || object.index() < LOCAL {
            thing.size = Some(object.size);
        }
        if object.region() == Region::Heap && object.history & LIVE == 0 {
            thing.freed_by = heap::freed_by(object.start);
        }
        if thing
            .variable
            .is_some_and(|variable| variable.storage == Storage::StringLiteral)
        {
            thing.text = Some(core::slice::from_raw_parts(
                object.start as *const u8,
                object.size as usize - 1,
            ));
        }
        thing
    }

    pub unsafe fn of_member(name: &'static str, size: u64, whole: Option<Object>) -> Thing {
        let whole = whole.map_or(Thing::in_region(Region::Static), |whole| {
            Thing::of_object(whole)
        });
        Thing {
            size: Some(size),
            member: Some((name, whole.size)),
            ..whole
        }
    }

    pub unsafe fn of_owner(owner: Owner) -> Option<Thing> {
        match owner {
            Owner::Live(object) | Owner::Dead(object) => Some(Thing::of_object(object)),
            Owner::Forgotten(region) => Some(Thing::in_region(region)),
            Owner::Nothing | Owner::Unknown => None,
        }
    }

    pub fn whole(self) -> Thing {
        match self.member {
            Some((_, size)) => Thing {
                size,
                member: None,
                ..self
            },
            None => self,
        }
    }

    fn named_variable(self) -> Option<&'static Variable> {
        self.variable
            .filter(|variable| !variable.name.items().is_empty())
    }

    /// The size of its elements, if it is declared as an array.
    pub fn element_size(self) -> Option<u64> {
        let shape = self.named_variable()?.shape.get()?;
        let element = shape
            .element
            .get()
            .filter(|_| self.member.is_none() && shape.form == Form::Array)?;
        (element.size > 0).then_some(element.size.into())
    }

    /// Whether it is a floating-point number, if it is a variable that holds one number.
    pub fn is_float(self) -> Option<bool> {
        match self.named_variable()?.shape.get()?.form {
            Form::Float => Some(true),
            Form::Signed | Form::Unsigned | Form::Character => Some(false),
            _ => None,
        }
    }

    /// How C names the part at `offset`, if this is a variable. At offset zero that is the whole.
    pub fn path_to(self, offset: u64) -> Option<impl Display> {
        let variable = self.named_variable()?;
        let shape = variable.shape.get().filter(|_| offset > 0);
        Some(fmt::from_fn(move |out| {
            write_path(out, variable, shape, offset)
        }))
    }

    /// Such as "'points[2].x'" or "offset 8 of a heap block of 16 bytes".
    pub fn part(self, offset: u64) -> impl Display {
        fmt::from_fn(move |out| match self.named_variable() {
            Some(variable) => {
                out.write_str("'")?;
                write_path(out, variable, variable.shape.get(), offset)?;
                out.write_str("'")
            }
            None => write!(out, "offset {offset} of {self}"),
        })
    }

    pub fn name(self) -> impl Display {
        fmt::from_fn(move |out| match self.named_variable() {
            Some(variable) => write!(out, "'{}'", variable.name.as_str()),
            None => write!(out, "{self}"),
        })
    }

    /// Says where it was freed, if it was, and where it was declared or allocated.
    pub unsafe fn add_history(self, notes: &mut Notes, subject: &str) {
        let mut add_trail = |trail: u32, event: &str| {
            if let Some(site) = trails::sites(trail).next().filter(|_| trail != 0) {
                notes.add(
                    site,
                    format_args!("{subject} was {event} here{}", callers(trail)),
                );
            }
        };
        add_trail(self.freed_by, "freed");
        let Some(variable) = self.variable else {
            return add_trail(
                self.origin,
                if self.is_mapping {
                    "mapped"
                } else {
                    "allocated"
                },
            );
        };
        let Some(site) = variable.site.get() else {
            return;
        };
        match variable.storage {
            _ if self.named_variable().is_some() => notes.add(
                site,
                format_args!("'{}' is declared here", variable.name.as_str()),
            ),
            Storage::StackArray => notes.add(site, format_args!("{subject} was allocated here")),
            _ => notes.add(site, format_args!("{subject} was made here")),
        }
    }
}

impl Display for Thing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some((name, whole_size)) = self.member {
            let size = counted(self.size.unwrap_or(0), "byte");
            if name.is_empty() {
                write!(out, "a row ({size})")?;
            } else {
                write!(out, "the member '{name}' ({size})")?;
            }
            return if whole_size.is_some() {
                write!(out, " of {}", self.whole())
            } else {
                Ok(())
            };
        }
        if let Some(variable) = self.named_variable() {
            return write!(out, "'{}'", variable.declaration.as_str());
        }
        if let Some(text) = self.text {
            return write!(out, "the string literal {}", quoted(text));
        }
        out.write_str(
            match (self.variable.map(|variable| variable.storage), self.region) {
                _ if self.is_arguments => "the array 'argv'",
                _ if self.is_mapping => "a mapping",
                (Some(Storage::StackArray), _) => "a stack array",
                (Some(Storage::StringLiteral), _) => "a string literal",
                (Some(_), Region::Local) => "a temporary object",
                (None, Region::Local) => "a local variable",
                (_, Region::Heap) => "a heap block",
                _ => "an unnamed object",
            },
        )?;
        self.size
            .map_or(Ok(()), |size| write!(out, " of {}", counted(size, "byte")))
    }
}

/// Writes the variable's name, and the way to the smallest part that surely holds the byte at `offset`.
fn write_path(
    out: &mut fmt::Formatter,
    variable: &Variable,
    mut shape: Option<&Shape>,
    mut offset: u64,
) -> fmt::Result {
    out.write_str(variable.name.as_str())?;
    while let Some(outer) = shape {
        if let Some(element) = outer.element.get().filter(|element| element.size > 0) {
            write!(out, "[{}]", offset / u64::from(element.size))?;
            offset %= u64::from(element.size);
            shape = Some(element);
            continue;
        }
        let Some(part) = outer
            .parts
            .items()
            .iter()
            .rfind(|part| u64::from(part.offset) <= offset)
        else {
            break;
        };
        offset -= u64::from(part.offset);
        shape = part.shape.get();
        if shape.is_none_or(|shape| offset >= shape.size.into()) {
            break;
        }
        if !part.name.items().is_empty() {
            write!(out, ".{}", part.name.as_str())?;
        }
    }
    Ok(())
}

/// Such as "a.c:9".
pub fn file_and_line(site: &Site) -> impl Display {
    let name = site
        .context()
        .file
        .get()
        .map_or(&[][..], |file| file.name.items());
    let line = site.line;
    fmt::from_fn(move |out| write!(out, "{}:{line}", printable(name)))
}

/// Such as ", in 'push' called at a.c:9".
pub unsafe fn callers(trail: u32) -> impl Display {
    const MOST_SHOWN: usize = 2;
    fmt::from_fn(move |out| {
        let sites = trails::sites(trail);
        for (inner, outer) in sites.clone().zip(sites.skip(1)).take(MOST_SHOWN) {
            write!(
                out,
                ", in '{}' called at {}",
                function_name(inner),
                file_and_line(outer)
            )?;
        }
        Ok(())
    })
}
