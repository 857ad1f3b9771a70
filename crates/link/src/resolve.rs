//! Symbol resolution: which definition each global name means.
//!
//! A strong definition in an object beats a weak one, and either beats a library's. Among equals the first wins, except
//! that two strong ones are a mistake. A weak use pulls nothing in, and its name may stay undefined; its address is then 0.

use object::elf::{self, SymbolVisibility};
use object::read::elf::Sym;
use quad_base::{IdVec, bytes, define_id};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::arguments::Plan;
use crate::image::Landmark;
use crate::input::library::{Import, Library};
use crate::input::object::Object;
use crate::input::{LE, Symbol};
use crate::{Outcome, Warning, decline, quoted};

define_id! {
    pub struct NameId;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Definition<'a> {
    Missing,
    /// A position among the objects, and the symbol's number there.
    Object(usize, usize),
    /// The same, among the libraries.
    Library(usize, usize),
    /// A place that only the linker knows, such as `_end`.
    Linker(Landmark<'a>),
}

pub struct Name<'a> {
    pub text: &'a [u8],
    pub definition: Definition<'a>,
    /// The narrowest that any object has given it.
    pub visibility: SymbolVisibility,
    /// The first object that uses it.
    pub user: Option<usize>,
    pub is_wanted_by_object: bool,
    is_wanted_by_library: bool,
    is_used_by_library: bool,
    /// The program defines it, and libraries can see that.
    pub is_exported: bool,
}

impl Name<'_> {
    pub fn is_hidden(&self) -> bool {
        matches!(self.visibility, elf::STV_HIDDEN | elf::STV_INTERNAL)
    }

    fn is_wanted(&self) -> bool {
        self.definition == Definition::Missing
            && (self.is_wanted_by_object || self.is_wanted_by_library)
    }
}

/// The files that have been taken, and their names.
#[derive(Default)]
pub struct Program<'a> {
    pub objects: Vec<Object<'a>>,
    /// Those that the program needs itself, and then those that they need.
    pub libraries: Vec<Library<'a>>,
    pub direct_libraries: usize,
    pub names: IdVec<NameId, Name<'a>>,
    ids: FxHashMap<&'a [u8], NameId>,
    /// Has all the names that are missing, and some that no longer are.
    missing: Vec<NameId>,
    groups: FxHashSet<&'a [u8]>,
    /// What all the libraries use.
    imports: Vec<(NameId, Import<'a>)>,
}

impl<'a> Program<'a> {
    pub fn find(&self, text: &[u8]) -> Option<NameId> {
        self.ids.get(text).copied()
    }

    /// A new name starts with the definition that a library so far has for it.
    fn name(&mut self, text: &'a [u8]) -> NameId {
        if let Some(id) = self.find(text) {
            return id;
        }
        let definition = definition_among(&self.libraries[..self.direct_libraries], text);
        let id = self.names.push(Name {
            text,
            definition,
            visibility: elf::STV_DEFAULT,
            user: None,
            is_wanted_by_object: false,
            is_wanted_by_library: false,
            is_used_by_library: false,
            is_exported: false,
        });
        self.ids.insert(text, id);
        self.missing.push(id);
        id
    }

    pub fn wants(&self, text: &[u8]) -> bool {
        self.find(text).is_some_and(|id| self.names[id].is_wanted())
    }

    pub fn wants_anything(&mut self) -> bool {
        self.missing
            .retain(|&id| self.names[id].definition == Definition::Missing);
        self.missing.iter().any(|&id| self.names[id].is_wanted())
    }

    pub fn has_library(&self, name: &[u8]) -> bool {
        self.libraries.iter().any(|library| library.name == name)
    }

    /// Whether `--as-needed` keeps `library`. What another library wants counts only if none already needs this one.
    pub fn would_use(&mut self, library: &Library) -> bool {
        if self.has_library(&library.name) || !self.wants_anything() {
            return false;
        }
        let is_needed_anyway = self
            .libraries
            .iter()
            .any(|other| other.needs.contains(&&library.name[..]));
        self.missing.iter().any(|&id| {
            let name = &self.names[id];
            let is_wanted =
                name.is_wanted_by_object || (name.is_wanted_by_library && !is_needed_anyway);
            is_wanted
                && name.visibility == elf::STV_DEFAULT
                && library.find(name.text, elf::gnu_hash(name.text)).is_some()
        })
    }

    pub fn add_library(&mut self, library: Library<'a>) -> Outcome<()> {
        if self.has_library(&library.name) {
            return Ok(());
        }
        for &id in &self.missing {
            let name = &mut self.names[id];
            if name.definition == Definition::Missing
                && name.visibility == elf::STV_DEFAULT
                && let Some(index) = library.find(name.text, elf::gnu_hash(name.text))
            {
                name.definition = Definition::Library(self.libraries.len(), index);
            }
        }
        self.add_indirect_library(library)?;
        self.direct_libraries = self.libraries.len();
        Ok(())
    }

    pub fn add_indirect_library(&mut self, library: Library<'a>) -> Outcome<()> {
        for import in library.imports()? {
            let id = self.name(import.name);
            self.names[id].is_used_by_library = true;
            // A version says which library has it, so nothing need be taken for it.
            self.names[id].is_wanted_by_library |= !import.is_weak && import.version.is_none();
            self.imports.push((id, import));
        }
        self.libraries.push(library);
        Ok(())
    }

    pub fn add_object(&mut self, mut object: Object<'a>) -> Outcome<()> {
        for group in &object.groups {
            if !self.groups.insert(group) {
                return decline(format!("a second copy of the group {}", quoted(group)));
            }
        }
        let symbols = object.symbols.symbols();
        object.names = vec![None; symbols.len()];
        let position = self.objects.len();
        self.objects.push(object);
        for (index, symbol) in symbols.iter().enumerate().skip(1) {
            if !is_ordinary(symbol) {
                let name = self.objects[position].name_of(symbol)?;
                return decline(format!("the kind of symbol that {} is", quoted(name)));
            }
            if symbol.st_bind() != elf::STB_LOCAL {
                self.objects[position].names[index] = Some(self.add_symbol(position, index)?);
            }
        }
        Ok(())
    }

    fn add_symbol(&mut self, object: usize, index: usize) -> Outcome<NameId> {
        let symbol = self.objects[object].symbol(index)?;
        let text = self.objects[object].name_of(symbol)?;
        if bytes::find(b'@', text).is_some() {
            return decline(format!("the version in {}", quoted(text)));
        }
        let id = self.name(text);
        let name = &mut self.names[id];
        if symbol.st_visibility() != elf::STV_DEFAULT && !name.is_hidden() {
            name.visibility = symbol.st_visibility();
        }
        if symbol.is_undefined(LE) {
            name.user.get_or_insert(object);
            name.is_wanted_by_object |= !symbol.is_weak();
            return Ok(id);
        }
        if let Definition::Object(rival_object, rival) = name.definition {
            if symbol.is_weak() {
                return Ok(id);
            }
            if !self.objects[rival_object].symbol(rival)?.is_weak() {
                return decline(format!("{}, which is defined twice", quoted(text)));
            }
        }
        name.definition = Definition::Object(object, index);
        Ok(id)
    }

    /// Defines the linker's own names, decides what is exported, and makes sure that nothing is lacking.
    pub fn finish(mut self, plan: &Plan) -> Outcome<Self> {
        if self.objects.iter().all(|object| object.is_protected) {
            return decline("a program whose control flow is protected throughout");
        }
        if plan.exports_all {
            for text in Landmark::ALWAYS_DEFINED {
                self.name(text);
            }
        }
        for id in self.names.ids() {
            self.settle(id, plan);
            if !self.is_satisfied(&self.names[id]) {
                let text = quoted(self.names[id].text);
                return decline(format!("{text}, which has no fitting definition"));
            }
        }
        for (id, import) in &self.imports {
            if !self.serves(&self.names[*id], import) {
                return decline(format!("{}, as a library uses it", quoted(import.name)));
            }
        }
        Ok(self)
    }

    fn settle(&mut self, id: NameId, plan: &Plan) {
        let name = &self.names[id];
        let is_own = name.user.is_some() || Landmark::ALWAYS_DEFINED.contains(&name.text);
        if let Definition::Object(..) = name.definition {
            self.names[id].is_exported = !name.is_hidden() && self.is_of_interest(name, plan);
        } else if is_own && let Some(landmark) = Landmark::named(name.text, &self.objects) {
            self.names[id].is_exported =
                landmark.is_visible() && !name.is_hidden() && self.is_of_interest(name, plan);
            self.names[id].definition = Definition::Linker(landmark);
        }
    }

    fn is_thread_local(&self, definition: Definition) -> bool {
        let symbol = match definition {
            Definition::Object(object, index) => self.objects[object].symbol(index).ok(),
            Definition::Library(library, index) => Some(self.libraries[library].symbol(index)),
            Definition::Missing | Definition::Linker(_) => None,
        };
        symbol.is_some_and(|symbol| symbol.st_type() == elf::STT_TLS)
    }

    /// Whether the dynamic linker will find the version and the kind of symbol that a library expects.
    fn serves(&self, name: &Name, import: &Import) -> bool {
        if name.is_exported {
            return self.is_thread_local(name.definition) == import.is_thread_local;
        }
        let Some(version) = import.version.filter(|_| !import.is_weak) else {
            return true;
        };
        let hash = elf::gnu_hash(name.text);
        let mut libraries = self.libraries.iter();
        libraries.any(|library| {
            library
                .find_version(name.text, hash, Some(&version))
                .is_some()
        })
    }

    /// A library that defines the name too must be able to use the program's in its place, as with `malloc`.
    fn is_of_interest(&self, name: &Name, plan: &Plan) -> bool {
        plan.exports_all
            || name.is_used_by_library
            || plan.exported.iter().any(|it| it.as_bytes() == name.text)
            || definition_among(&self.libraries, name.text) != Definition::Missing
    }

    fn is_satisfied(&self, name: &Name) -> bool {
        match name.definition {
            Definition::Object(..) | Definition::Linker(_) if name.is_exported => {
                let replaced = definition_among(&self.libraries, name.text);
                replaced == Definition::Missing
                    || self.is_thread_local(replaced) == self.is_thread_local(name.definition)
            }
            Definition::Object(..) | Definition::Linker(_) => !name.is_wanted_by_library,
            Definition::Library(..) => name.visibility == elf::STV_DEFAULT,
            Definition::Missing if name.is_wanted_by_object => false,
            Definition::Missing => {
                !name.is_wanted_by_library
                    || definition_among(&self.libraries, name.text) != Definition::Missing
            }
        }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for library in &self.libraries[..self.direct_libraries] {
            for (name, text) in library.warnings() {
                if let Some(name) = self.find(name).map(|id| &self.names[id])
                    && let (Definition::Library(..), Some(user)) = (name.definition, name.user)
                {
                    warnings.push(Warning {
                        object: self.objects[user].path.clone(),
                        text: String::from_utf8_lossy(text).into(),
                    });
                }
            }
        }
        warnings
    }
}

fn definition_among<'a>(libraries: &[Library], text: &[u8]) -> Definition<'a> {
    if libraries.is_empty() {
        return Definition::Missing;
    }
    let hash = elf::gnu_hash(text);
    for (position, library) in libraries.iter().enumerate() {
        if let Some(index) = library.find(text, hash) {
            return Definition::Library(position, index);
        }
    }
    Definition::Missing
}

/// Not a common block, nor a function that is chosen at load time.
fn is_ordinary(symbol: &Symbol) -> bool {
    let section = symbol.st_shndx(LE);
    matches!(
        symbol.st_bind(),
        elf::STB_LOCAL | elf::STB_GLOBAL | elf::STB_WEAK
    ) && !matches!(symbol.st_type(), elf::STT_GNU_IFUNC | elf::STT_COMMON)
        && (!section.is_reserved() || matches!(section, elf::SHN_ABS | elf::SHN_XINDEX))
}
