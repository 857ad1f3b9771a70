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
    let home = if !decl.is_automatic() {
        Home::Global(None)
    } else if unit.types.has_variable_size(decl.ty) {
        Home::BehindSlot
    } else {
        Home::Slot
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
    let find_global = |variable: &mut Variable| {
        if let Home::Global(global) = &mut variable.home {
            *global = globals.existing(DeclId::new(variable.id.index()));
        }
    };
    for function in source.functions.values_mut() {
        for scope in function.scopes.as_mut_slice() {
            for variable in &mut scope.variables {
                find_global(variable);
            }
        }
    }
    for variable in &mut source.variables {
        find_global(variable);
    }
    for (id, enumeration) in unit.types.enums.iter() {
        let is_used = |&constant: &DeclId| unit.decls[constant].usage.mentions > 0;
        if enumeration.enumerators.iter().any(is_used) {
            let ty = globals.source_types.of_enumeration(id);
            source.enumerations.push(ty);
        }
    }
    source
}
