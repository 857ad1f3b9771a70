//! A linked program. It never changes, so any number of machines can run it.

mod link;

use std::borrow::Cow;
use std::sync::Arc;

use quad_base::{IdVec, Loc, Session, Symbol, define_id};
use quad_fault::Checks;
use quad_ir::{Global, GlobalId, Module, Signature};
use rustc_hash::FxHashMap;

use crate::Place;
use crate::bytecode::{Body, Bound, Cell, Home, Inst, Local, LocalId, Meaning, Pc, Site, Switch};
use crate::memory::word::{IDENTITY, SEALED};
use crate::memory::{TEXT, TEXT_STRIDE, Word};
use crate::system::SystemCall;

define_id! { pub struct UnitId; }
define_id! { pub struct FunctionId; }
define_id! { pub struct VariableId; }

/// One source file, of the program or of the C library.
pub struct Unit {
    pub session: Session,
    pub module: Module,
    pub is_library: bool,
    /// What each global that the program can reach stands for.
    pub targets: IdVec<GlobalId, Option<Target>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Function(FunctionId),
    Variable(VariableId),
    /// A row of the image's labels.
    Label(u32),
    System(SystemCall),
    /// A weak symbol that nothing defines.
    Null,
}

pub struct Function {
    pub name: String,
    pub unit: UnitId,
    pub global: GlobalId,
    pub loc: Loc,
    pub signature: Arc<Signature>,
    /// The checks that its attributes turn off.
    pub unchecked: Checks,
    pub body: Body,
}

pub struct Variable {
    pub unit: UnitId,
    pub global: GlobalId,
    pub address: u32,
    pub size: u32,
    pub is_read_only: bool,
}

#[derive(Default)]
pub struct Image {
    pub(crate) units: IdVec<UnitId, Unit>,
    pub(crate) functions: IdVec<FunctionId, Function>,
    pub(crate) variables: IdVec<VariableId, Variable>,
    pub(crate) end_of_data: u32,
    /// The places whose addresses are taken. In the text segment, they follow the functions.
    pub(crate) labels: Vec<Pc>,
    /// The functions that the machine itself calls, in order: the constructors, `main` and `exit`.
    pub(crate) agenda: Vec<FunctionId>,
    pub(crate) destructors: Vec<FunctionId>,

    pub(crate) code: Vec<Inst>,
    pub(crate) meanings: Vec<Meaning>,
    pub(crate) locals: IdVec<LocalId, Local>,
    pub(crate) sites: Vec<Site>,
    pub(crate) switches: Vec<Switch>,
    pub(crate) bounds: Vec<Bound>,
    pub(crate) shapes: FxHashMap<Arc<Signature>, u32>,

    /// The code marks where each line starts.
    pub(crate) marks_lines: bool,
    /// The program can see the floating-point environment, so arithmetic must keep it up to date.
    pub(crate) has_fenv: bool,
    /// For reports that have no place.
    nowhere: Session,
}

impl Image {
    pub fn session(&self, place: Place) -> &Session {
        self.units
            .get(place.unit)
            .map_or(&self.nowhere, |unit| &unit.session)
    }

    pub fn file_and_line(&self, place: Place) -> Option<(&str, u32)> {
        self.session(place).sources.file_and_line(place.loc)
    }

    /// The program's own functions, each with the places at which a debugger can stop in it.
    pub fn lines(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = Place>)> {
        let own = self
            .functions
            .as_slice()
            .iter()
            .filter(|function| !self.units[function.unit].is_library);
        own.map(|function| {
            let meanings = &self.meanings[function.body.entry as usize..function.body.end as usize];
            let marks = meanings
                .iter()
                .filter(|meaning| meaning.operation == crate::bytecode::Operation::Line);
            (
                &*function.name,
                marks.map(|meaning| Place::new(function.unit, meaning.loc)),
            )
        })
    }

    pub(crate) fn function_at(&self, pc: Pc) -> FunctionId {
        let after = self
            .functions
            .as_slice()
            .partition_point(|function| function.body.entry <= pc);
        FunctionId::new(after.saturating_sub(1))
    }

    pub(crate) fn place_of(&self, pc: Pc) -> Place {
        Place::new(
            self.functions[self.function_at(pc)].unit,
            self.meanings[pc as usize].loc,
        )
    }

    pub(crate) fn is_library(&self, function: FunctionId) -> bool {
        self.units[self.functions[function].unit].is_library
    }

    pub(crate) fn global_of(&self, variable: &Variable) -> &Global {
        &self.units[variable.unit].module.globals[variable.global]
    }

    pub(crate) fn name_of(&self, local: &Local) -> Cow<'_, str> {
        self.units[local.unit].session.names.text(local.name)
    }

    /// The named variable that lives in a cell.
    pub(crate) fn local_in(&self, function: FunctionId, cell: Cell) -> Option<&Local> {
        let mut locals = self.locals[self.functions[function].body.locals].iter();
        locals.find(|local| local.home == Home::Cell(cell) && local.name != Symbol::EMPTY)
    }

    pub(crate) fn address_of(&self, target: Target) -> Word {
        let in_text = |row: usize| Word::number(u64::from(TEXT + row as u32 * TEXT_STRIDE));
        match target {
            Target::Function(id) => in_text(id.index()),
            Target::Label(row) => in_text(self.functions.len() + row as usize),
            Target::Variable(id) => {
                let variable = &self.variables[id];
                let seal = if variable.is_read_only { SEALED } else { 0 };
                Word {
                    bits: variable.address.into(),
                    shadow: IDENTITY | seal | (id.index() as u64 + 1),
                }
            }
            Target::System(_) | Target::Null => Word::number(0),
        }
    }

    #[inline]
    fn row_of_text(address: u64) -> Option<usize> {
        let offset = u32::try_from(address).ok()?.checked_sub(TEXT)?;
        offset
            .is_multiple_of(TEXT_STRIDE)
            .then_some((offset / TEXT_STRIDE) as usize)
    }

    #[inline]
    pub(crate) fn function_with_address(&self, address: u64) -> Option<FunctionId> {
        Image::row_of_text(address)
            .filter(|&row| row < self.functions.len())
            .map(FunctionId::new)
    }

    pub(crate) fn label_with_address(&self, address: u64) -> Option<Pc> {
        self.labels
            .get(Image::row_of_text(address)?.checked_sub(self.functions.len())?)
            .copied()
    }
}
