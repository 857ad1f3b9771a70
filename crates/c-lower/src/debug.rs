//! Describes the file's variables for debuggers.

use quad_c_frontend::Unit;
use quad_c_frontend::unit::{DeclId, Linkage};
use quad_ir::debug::{Home, Source, Variable, VariableId};

use crate::globals::Globals;
use crate::source_type::SourceTypes;

pub fn variable_id(id: DeclId) -> VariableId {
    VariableId::new(id.index())
}

/// A static variable learns of its global only in [`finish`].
pub fn variable(id: DeclId, unit: &Unit, types: &mut SourceTypes) -> Variable {
    let decl = &unit.decls[id];
    let home = match decl.is_automatic() {
        true if unit.types.has_variable_size(decl.ty) => Home::BehindSlot,
        true => Home::Slot,
        false => Home::Global(None),
    };
    Variable {
        id: variable_id(id),
        name: decl.name,
        loc: decl.loc,
        ty: types.of(decl.ty, &unit.types),
        home,
    }
}

/// Adds what is outside functions to what was recorded inside them.
pub fn finish(globals: &mut Globals, unit: &Unit) -> Source {
    let mut source = std::mem::take(&mut globals.source);
    for (id, decl) in unit.decls.iter() {
        if decl.is_variable() && decl.linkage != Linkage::None && globals.existing(id).is_some() {
            source
                .variables
                .push(variable(id, unit, &mut globals.source_types));
        }
    }
    let scopes = source
        .functions
        .values_mut()
        .flat_map(|function| function.scopes.as_mut_slice());
    for variable in scopes
        .flat_map(|scope| &mut scope.variables)
        .chain(&mut source.variables)
    {
        if let Home::Global(global) = &mut variable.home {
            *global = globals.existing(DeclId::new(variable.id.index()));
        }
    }
    for (id, enumeration) in unit.types.enums.iter() {
        if enumeration
            .enumerators
            .iter()
            .any(|&constant| unit.decls[constant].usage.mentions > 0)
        {
            source
                .enumerations
                .push(globals.source_types.of_enumeration(id));
        }
    }
    source
}
