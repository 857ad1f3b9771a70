//! The `-Wunused` family: values, results, variables, labels and functions that nothing uses.

use quad_base::{Session, Symbol, Warning};

use super::Linter;
use crate::Unit;
use crate::ast::{ExprId, ExprKind, FunctionBody};
use crate::attribute::Attribute;
use crate::builtin::Builtin;
use crate::types::Qualifiers;
use crate::unit::{Decl, DeclId, DeclKind, Linkage, Name};

/// `read(fd, buffer, size);`
#[inline]
pub fn result(lint: &mut Linter, call: ExprId, callee: ExprId) {
    let unit = lint.unit;
    if let ExprKind::Name(id) = lint.kind(unit.ast.as_written(callee))
        && unit.decls[id].attributes.has(Attribute::WarnUnusedResult)
        && !unit.types.is_void(lint.ty(call))
    {
        let (name, span) = lint.spell(Name::new(unit.decls[id].name, lint.loc(call)));
        let message = format!("the result of '{name}' is ignored");
        lint.session.warn(Warning::UnusedResult, span, message);
    }
}

/// `x == 1;`
pub fn value(lint: &mut Linter, expr: ExprId) {
    if is_useless(lint, expr) {
        let message = "the value of this expression is computed and not used";
        lint.session
            .warn(Warning::UnusedValue, lint.loc(expr), message);
    }
}

/// `grid[row, column]`
pub fn comma_operand(lint: &mut Linter, left: ExprId) {
    let left = lint.written(left);
    if !matches!(lint.kind(left), ExprKind::Comma(..))
        && is_useless(lint, left)
        && !lint.unit.has_effects(left)
        && !lint.unit.types.is_variably_modified(lint.ty(left))
    {
        lint.session.warn(
            Warning::UnusedValue,
            lint.loc(left),
            "the left side of this ',' has no effect",
        );
    }
}

fn is_useless(lint: &Linter, expr: ExprId) -> bool {
    use ExprKind::*;
    let ty = lint.ty(expr);
    let may_have_purpose =
        lint.loc(expr).is_expanded() || ty.is(Qualifiers::VOLATILE | Qualifiers::ATOMIC);
    if may_have_purpose || ty.is_error() || lint.unit.types.is_void(ty) {
        return false;
    }
    match lint.kind(expr) {
        Builtin { builtin, .. } => builtin == self::Builtin::StringLength,
        Integer(_)
        | Bits(_)
        | String(_)
        | Enumerator(_)
        | Name(_)
        | Member { .. }
        | Subscript { .. }
        | Deref(_) => true,
        Binary { .. } | Compare(..) | Unary(..) | PointerOffset { .. } | AddressOf(_) => true,
        // `ready || start()` is a matter of style.
        And(_, right) | Or(_, right)
            if matches!(lint.kind(lint.written(right)), Call { .. })
                && !lint.session.warnings.is_unasked(Warning::UnusedValue) =>
        {
            true
        }
        Cast { .. } | And(..) | Or(..) | Conditional { .. } => !lint.unit.has_effects(expr),
        Comma(_, right) => {
            !matches!(lint.kind(right), Comma(..) | Integer(_))
                && is_useless(lint, lint.written(right))
        }
        Call { callee, .. } => lint.unit.ast.named_callee(callee).is_some_and(|function| {
            let attributes = &lint.unit.decls[function].attributes;
            let mut is_plain = attributes.has(Attribute::Pure) || attributes.has(Attribute::Const);
            lint.unit.ast.for_each_operand(expr, |operand| {
                is_plain = is_plain && !lint.unit.has_effects(operand)
            });
            is_plain
        }),
        _ => false,
    }
}

pub fn locals(lint: &mut Linter, definition: &FunctionBody) {
    let unit = lint.unit;
    for id in definition.decls.iter() {
        let decl = &unit.decls[id];
        let is_read = decl.usage.mentions != decl.usage.assignments;
        // The counts stop at their largest value.
        if is_read
            || decl.usage.mentions == u8::MAX
            || decl.linkage != Linkage::None
            || unit.scopes[decl.scope].owner != Some(definition.decl)
        {
            continue;
        }
        let (warning, what) = match (decl.kind, decl.usage.mentions) {
            (DeclKind::Parameter { .. }, _) if !definition.params.contains(&id) => continue,
            (DeclKind::Parameter { .. }, 0) => (Warning::UnusedParameter, "parameter"),
            (DeclKind::Parameter { .. }, _) => (Warning::UnusedButSetParameter, "parameter"),
            (DeclKind::Typedef, _) => (Warning::UnusedLocalTypedefs, "typedef"),
            _ if !decl.is_variable() => continue,
            (_, 0) => (Warning::UnusedVariable, "variable"),
            _ => (Warning::UnusedButSetVariable, "variable"),
        };
        if lint.session.wants(warning) && !may_be_unused(decl) && !lint.session.has_errors() {
            let (name, span) = lint.spell(unit.name_of(id));
            let state = if decl.usage.mentions == 0 {
                "not used"
            } else {
                "set but never read"
            };
            lint.session
                .warn(warning, span, format!("the {what} '{name}' is {state}"));
        }
    }
}

pub fn labels(lint: &mut Linter, definition: &FunctionBody) {
    for id in definition.labels.iter() {
        let label = &lint.unit.labels[id];
        if !label.is_used && label.name != Symbol::EMPTY && label.function == definition.decl {
            let (name, span) = lint.spell(Name::new(label.name, label.loc));
            let message = format!("the label '{name}' is not used");
            lint.session.warn(Warning::UnusedLabel, span, message);
        }
    }
}

pub fn internal_entity(lint: &mut Linter, id: DeclId, aliased: &[Symbol]) {
    let decl = &lint.unit.decls[id];
    if decl.usage.mentions > 0 || may_be_unused(decl) || decl.inline.is_requested {
        return;
    }
    // Headers are full of constants that most files do not use.
    if decl.is_constant() {
        let sources = &lint.session.sources;
        let file = sources.file_and_offset(decl.loc);
        if file.is_none_or(|(file, _)| sources.file(file).origin.included_at.is_some()) {
            return;
        }
    }
    let (warning, what) = warning_for(decl);
    if lint.session.wants(warning) && !lint.session.has_errors() && !aliased.contains(&decl.name) {
        let (name, span) = lint.spell(lint.unit.name_of(id));
        let message = format!("the {what} '{name}' is not used");
        lint.session.warn(warning, span, message);
    }
}

/// Whether the pragmas in force now excuse `decl` from the warning that it would get at the end of the file.
pub fn is_excused_by_pragma(decl: &Decl, session: &Session) -> bool {
    let (warning, _) = warning_for(decl);
    session.warnings.is_thorough() && !session.wants(warning)
}

/// The names that an `alias` or an `ifunc` uses.
pub fn alias_targets(unit: &Unit) -> Vec<Symbol> {
    let mut targets = Vec::new();
    for decl in unit.decls.as_slice() {
        for attribute in decl.attributes.iter() {
            if let Attribute::Alias(name) | Attribute::Ifunc(name) = attribute {
                targets.push(name);
            }
        }
    }
    targets
}

fn warning_for(decl: &Decl) -> (Warning, &'static str) {
    if decl.is_constant() {
        (Warning::UnusedConstVariable, "constant")
    } else if decl.is_variable() {
        (Warning::UnusedVariable, "variable")
    } else {
        (Warning::UnusedFunction, "function")
    }
}

fn may_be_unused(decl: &Decl) -> bool {
    use Attribute::*;
    let excuses = |attribute| {
        matches!(
            attribute,
            Unused | Used | Constructor(_) | Destructor(_) | Alias(_) | WeakRef(_) | Cleanup(_)
        )
    };
    decl.name == Symbol::EMPTY
        || decl.ty.is(Qualifiers::VOLATILE)
        || decl.attributes.iter().any(excuses)
}
