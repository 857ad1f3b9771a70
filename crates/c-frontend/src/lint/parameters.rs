//! `-Warray-parameter` and `-Wvla-parameter`: two declarations of a function promise different arrays.
//! `-Wvarargs`: `va_start` names the wrong parameter.

use quad_base::{Diagnostic, Loc, Warning};

use super::Linter;
use crate::ast::ExprId;
use crate::query::Call;
use crate::types::{Length, Qualifiers, Ty, TypeKind};
use crate::unit::{Decl, DeclId, DeclKind};

/// What a parameter's outermost brackets held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Missing,
    Fixed(u64),
    Variable,
}

/// The parameter at `loc` was written with the array type `ty`.
pub fn note_array(lint: &mut Linter, loc: Loc, ty: Ty) {
    let bound = match lint.unit.types.kind(ty) {
        TypeKind::Array(_, Length::Fixed(length)) => Bound::Fixed(length),
        TypeKind::Array(_, Length::Variable(_)) => Bound::Variable,
        _ => Bound::Missing,
    };
    lint.notes.array_parameters.insert(loc, bound);
}

/// `function` is declared with `parameters`, perhaps not for the first time.
pub fn compare(lint: &mut Linter, function: DeclId, parameters: &[DeclId], had_prototype: bool) {
    let bound = |lint: &Linter, id: DeclId| {
        lint.notes
            .array_parameters
            .get(&lint.unit.decls[id].loc)
            .copied()
            .unwrap_or(Bound::Missing)
    };
    if !had_prototype {
        if parameters
            .iter()
            .any(|&id| bound(lint, id) != Bound::Missing)
        {
            lint.notes
                .first_parameters
                .insert(function, parameters.to_vec());
        }
        return;
    }
    if lint.notes.declared_by_type.contains(&function) {
        return;
    }
    for (index, &id) in parameters.iter().enumerate() {
        let first = lint
            .notes
            .first_parameters
            .get(&function)
            .and_then(|first| first.get(index).copied());
        let bounds = [
            bound(lint, id),
            first.map_or(Bound::Missing, |first| bound(lint, first)),
        ];
        if bounds[0] == bounds[1] {
            continue;
        }
        let warning = if bounds.contains(&Bound::Variable) {
            Warning::VlaParameter
        } else {
            Warning::ArrayParameter
        };
        let [now, earlier] = bounds.map(|bound| match bound {
            Bound::Missing => "no length".to_owned(),
            Bound::Fixed(length) => format!("the length {length}"),
            Bound::Variable => "a variable length".to_owned(),
        });
        let message = format!("this parameter has {now}, but was first declared with {earlier}");
        lint.session.report(Diagnostic::named(
            warning,
            lint.spell(lint.unit.name_of(id)).1,
            message,
        ));
    }
}

/// `void fill(int values[5]); int three[3]; fill(three);`
pub fn short_arrays(lint: &mut Linter, call: Call) -> Option<()> {
    let unit = lint.unit;
    let notes = &*lint.notes;
    for (&parameter, &argument) in notes
        .first_parameters
        .get(&call.function?)?
        .iter()
        .zip(call.arguments)
    {
        let parameter = &unit.decls[parameter];
        if let Some(&Bound::Fixed(promised)) = notes.array_parameters.get(&parameter.loc)
            && let Some(array) = unit.named(argument)
            && let Some((element, length)) = unit.fixed_array(unit.decls[array].ty)
            && let Some(target) = unit.types.pointee(parameter.ty)
            && unit.types.compatible_unqualified(element, target)
            && (1..promised).contains(&length)
        {
            let warning = if target.is(Qualifiers::CONST) {
                Warning::StringopOverread
            } else {
                Warning::StringopOverflow
            };
            let message = format!(
                "the parameter is declared with {promised} elements, but this array has {length}"
            );
            let diagnostic = Diagnostic::named(warning, unit.ast.exprs[argument].loc, message);
            lint.session
                .report(diagnostic.with_note(parameter.loc, "it is declared here"));
        }
    }
    Some(())
}

/// `va_start(list, first)`, where more parameters follow `first`
pub fn last_named(lint: &mut Linter, argument: ExprId) {
    let unit = lint.unit;
    let Some(id) = unit.named(argument) else {
        return;
    };
    let is_parameter = |decl: &Decl| matches!(decl.kind, DeclKind::Parameter { .. });
    let decl = &unit.decls[id];
    let next = unit.decls.as_slice().get(id.index() + 1);
    if !is_parameter(decl)
        || next.is_some_and(|next| is_parameter(next) && next.scope == decl.scope)
    {
        lint.session.warn(
            Warning::Varargs,
            lint.loc(argument),
            "'va_start' needs the last parameter that has a name",
        );
    }
}
