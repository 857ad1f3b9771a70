//! A whole program: its files, with every name joined to its definition, and its data laid out.

mod link;

use std::sync::OnceLock;

use quad_base::{IdVec, Loc, Session, define_id};
use quad_ir::{Definition, Function, Global, GlobalId, Initializer, Module};
use rustc_hash::FxHashMap;

use crate::bytecode::{Body, Pc};
use crate::report::Place;
use crate::translate::translate;

define_id! { pub struct UnitId; }
define_id! { pub struct FunctionId; }
define_id! { pub struct VariableId; }
define_id! { pub struct ImportId; }

/// What a global's name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Symbol {
    Function(FunctionId),
    Variable(VariableId),
    Import(ImportId),
    /// A number that stands for a label, or for a weak symbol that is missing.
    Absolute(u32),
    /// This far into the data segment, where a section starts or stops.
    Boundary(u32),
}

pub struct Unit {
    pub session: Session,
    pub module: Module,
    pub symbols: IdVec<GlobalId, Symbol>,
}

pub struct Routine {
    pub unit: UnitId,
    pub ir: Function,
    pub reads_variable_arguments: bool,
    body: OnceLock<Body>,
}

pub struct Variable {
    pub unit: UnitId,
    pub global: GlobalId,
    /// In the data segment, or in each thread's block of thread-locals.
    pub offset: u64,
    pub size: u64,
    pub is_thread_local: bool,
    pub is_read_only: bool,
}

/// A name that the program leaves to the libraries, or to one of its own functions to choose.
pub struct Import {
    pub name: String,
    pub is_thread_local: bool,
    pub resolver: Option<FunctionId>,
}

#[derive(Default)]
pub struct Image {
    pub(crate) units: IdVec<UnitId, Unit>,
    pub(crate) functions: IdVec<FunctionId, Routine>,
    /// In the order of their offsets.
    pub(crate) variables: IdVec<VariableId, Variable>,
    pub(crate) imports: IdVec<ImportId, Import>,
    pub(crate) data_size: u64,
    pub(crate) thread_local_size: u64,
    pub(crate) main: Option<FunctionId>,
    exported: FxHashMap<String, (UnitId, GlobalId)>,
}

impl Image {
    pub(crate) fn global_of(&self, variable: &Variable) -> &Global {
        &self.units[variable.unit].module.globals[variable.global]
    }

    pub(crate) fn import_named(&self, name: &str) -> ImportId {
        self.imports
            .iter()
            .rfind(|(_, import)| import.name == name)
            .expect("every program imports it")
            .0
    }

    /// The constructors or destructors, by their priorities.
    pub(crate) fn initializers(&self, list: fn(&Module) -> &Vec<Initializer>) -> Vec<Symbol> {
        let mut all: Vec<_> = self
            .units
            .as_slice()
            .iter()
            .flat_map(|unit| list(&unit.module).iter().map(move |it| (unit, it)))
            .collect();
        all.sort_by_key(|(_, initializer)| initializer.priority.map_or(u32::MAX, u32::from));
        all.into_iter()
            .map(|(unit, initializer)| unit.symbols[initializer.function])
            .collect()
    }

    /// Whether a variable is read-only and holds no pointers, so that its shadow is empty for good.
    pub(crate) fn is_plain_constant(&self, id: VariableId) -> bool {
        let definition = &self.global_of(&self.variables[id]).definition;
        matches!(definition, Definition::Data(data) if data.is_read_only && data.relocations.is_empty())
    }

    /// A function becomes bytecode when someone first asks for that.
    #[inline]
    pub(crate) fn body(&self, function: FunctionId) -> &Body {
        self.functions[function]
            .body
            .get_or_init(|| translate(self, function))
    }

    pub(crate) fn unit_of(&self, function: FunctionId) -> &Unit {
        &self.units[self.functions[function].unit]
    }

    pub(crate) fn function_name(&self, function: FunctionId) -> &str {
        &self.unit_of(function).module.globals[self.functions[function].ir.global].name
    }

    pub(crate) fn place_in(&self, function: FunctionId, loc: Loc) -> Place {
        Place::new(self.functions[function].unit, loc)
    }

    pub(crate) fn place_of(&self, pc: Pc) -> Place {
        self.place_in(pc.function, self.body(pc.function).locs[pc.index as usize])
    }

    /// Whether a place is in the program's own source, and not in a system header.
    pub(crate) fn is_users(&self, place: Place) -> bool {
        let sources = &self.session(place).sources;
        place.loc != Loc::NONE && !sources.is_system(sources.use_site(place.loc))
    }

    /// The session that explains a place's location.
    pub fn session(&self, place: Place) -> &Session {
        &self.units[place.unit].session
    }
}
