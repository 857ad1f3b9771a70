//! The variables that exist at this moment, and what their names mean.

use std::borrow::Cow;

use quad_ir::Typed;
use quad_ir::debug::{self, Home, ScopeId, SourceFunction, VariableId};

use super::{Narrator, Place};
use crate::bytecode::{Local, Pc};
use crate::machine::Activation;
use crate::memory::objects::{Object, Origin};

#[derive(Clone)]
pub struct Variable<'a> {
    pub name: Cow<'a, str>,
    pub ty: Typed<'a>,
    pub address: u64,
    pub is_parameter: bool,
    /// A later variable has its name.
    pub is_hidden: bool,
    /// The function that a static variable is declared in.
    pub function: Option<Cow<'a, str>>,
    /// Where it is declared.
    pub place: Place,
}

/// The variables of the blocks around `here`, from the outermost in.
fn in_scope(function: &SourceFunction, here: Place) -> Vec<&debug::Variable> {
    let innermost = function.scope_of.get(&here.loc).copied();
    let mut scope = innermost.or(Some(ScopeId::OUTERMOST));
    let mut variables = Vec::new();
    while let Some(id) = scope {
        variables.extend(function.scopes[id].variables.iter().rev());
        scope = function.scopes[id].parent;
    }
    variables.reverse();
    variables
}

impl<'a> Narrator<'a> {
    /// The parameters of one of the user's calls, and then the variables in scope whose declarations have run.
    pub fn locals(self, depth: usize) -> Vec<Variable<'a>> {
        let Some((call, pc)) = self.machine.own_call(depth) else {
            return Vec::new();
        };
        let Some(source) = self.source_function(call) else {
            return Vec::new();
        };
        let declared = source
            .params
            .iter()
            .chain(in_scope(source, self.image.place_of(pc)));
        let mut variables: Vec<Variable> = Vec::new();
        for (position, declared) in declared.enumerate() {
            let is_parameter = position < source.params.len();
            let Some(variable) = self.local_variable(call, pc, declared, is_parameter) else {
                continue;
            };
            for earlier in &mut variables {
                earlier.is_hidden |= earlier.name == variable.name;
            }
            variables.push(variable);
        }
        variables
    }

    fn source_function(self, call: &Activation) -> Option<&'a SourceFunction> {
        let function = &self.image.functions[call.function];
        let source = &self.image.units[function.unit].module.source;
        source.functions.get(&function.global)
    }

    fn find_local(self, call: &Activation, id: VariableId) -> Option<&'a Local> {
        let locals = &self.image.locals[self.image.functions[call.function].body.locals];
        locals.iter().find(|local| local.variable == Some(id))
    }

    /// A pointer or a size that the compiler keeps in the frame, once it has been set.
    fn word_in(self, call: &Activation, local: &Local) -> Option<u64> {
        let datum = self.read(call.address_of(local).into(), 8)?;
        datum.is_defined().then_some(datum.bits as u64)
    }

    fn local_variable(
        self,
        call: &Activation,
        pc: Pc,
        declared: &debug::Variable,
        is_parameter: bool,
    ) -> Option<Variable<'a>> {
        let local = self.find_local(call, declared.id)?;
        let unit = &self.image.units[local.unit];
        let name = unit.session.names.text(declared.name);
        if name.is_empty() || !is_parameter && !self.has_been_declared(local, pc) {
            return None;
        }
        let address = match declared.home {
            Home::BehindSlot => self.word_in(call, local)?,
            _ => call.address_of(local).into(),
        };
        let length_of = |array| {
            let length = self.find_local(call, *unit.module.source.lengths.get(&array)?)?;
            u32::try_from(self.word_in(call, length)?).ok()
        };
        Some(Variable {
            name,
            ty: self
                .typed(local.unit, Some(declared.ty))?
                .with_lengths(length_of),
            address,
            is_parameter,
            is_hidden: false,
            function: None,
            place: Place::new(local.unit, declared.loc),
        })
    }

    /// A function's code is in the order of its source, so a scope's declarations above `pc` have run.
    fn has_been_declared(self, local: &Local, pc: Pc) -> bool {
        if let Some(declared_by) = local.declared_by {
            return pc >= declared_by;
        }
        // A declaration that a jump can pass by has no code.
        let line = |place| self.image.file_and_line(place).map(|(_, line)| line);
        line(Place::new(local.unit, local.loc)) < line(self.image.place_of(pc))
    }

    /// The user's variables that last for the whole run.
    pub fn globals(self) -> Vec<Variable<'a>> {
        let objects = &self.memory.objects.rows[1..=self.memory.variables];
        let variable = |object| {
            let declared = self.declared(object)?;
            Some(Variable {
                name: declared.name,
                ty: declared.ty?,
                address: object.start.into(),
                is_parameter: false,
                is_hidden: false,
                function: self.function_around(object),
                place: declared.place,
            })
        };
        objects.iter().filter_map(variable).collect()
    }

    fn function_around(self, object: &Object) -> Option<Cow<'a, str>> {
        let Origin::Variable(id) = object.origin else {
            return None;
        };
        let variable = &self.image.variables[id];
        // Only a static local has a suffix.
        if !self.image.global_of(variable).name.contains('.') {
            return None;
        }
        let unit = &self.image.units[variable.unit];
        let home = Home::Global(Some(variable.global));
        for function in unit.module.source.functions.values() {
            let scopes = function.scopes.as_slice().iter();
            if scopes
                .flat_map(|scope| &scope.variables)
                .any(|own| own.home == home)
            {
                return Some(unit.session.names.text(function.name));
            }
        }
        None
    }

    /// Of several with one name: the one in scope in the call's function, or else its file's, or else any.
    pub fn global(self, name: &str, depth: usize) -> Option<Variable<'a>> {
        let mut here = Place::NONE;
        let mut visible = Vec::new();
        if let Some((call, pc)) = self.machine.own_call(depth) {
            here = self.image.place_of(pc);
            visible = self
                .source_function(call)
                .map_or(Vec::new(), |source| in_scope(source, here));
        }
        let nearness = |variable: &Variable| {
            let is_in_file = variable.place.unit == here.unit;
            let is_it = |own: &&debug::Variable| is_in_file && own.loc == variable.place.loc;
            (
                visible.iter().position(is_it),
                variable.function.is_none(),
                is_in_file,
            )
        };
        let globals = self.globals().into_iter();
        globals
            .filter(|variable| variable.name == name)
            .max_by_key(nearness)
    }
}
