//! `-Wswitch`: a `switch` on an enum that has neither a case for each enumerator nor a `default`.

use quad_base::{Loc, Warning};

use super::Linter;
use crate::ast::{ExprId, Switch};
use crate::attribute::Attribute;
use crate::types::TypeKind;

const MOST_NAMED: usize = 8;

pub fn missing_enumerators(lint: &mut Linter, value: ExprId, switch: &Switch, loc: Loc) {
    let unit = lint.unit;
    let TypeKind::Enum(id) = unit.types.kind(lint.ty(unit.ast.as_written(value))) else {
        return;
    };
    if switch.default.is_some() || unit.folded(value).is_some() {
        return;
    }
    let mut names = Vec::new();
    for &enumerator in &unit.types.enums[id].enumerators {
        let decl = &unit.decls[enumerator];
        let is_handled = has_case(switch, unit.enumerator_value(enumerator));
        if !is_handled && !decl.attributes.has(Attribute::Unused) && names.len() < MOST_NAMED {
            names.push(format!("'{}'", lint.session.names.text(decl.name)));
        }
    }
    if !names.is_empty() {
        let message = format!("this 'switch' does not handle {}", names.join(", "));
        lint.session
            .warn(Warning::Switch, loc.span("switch".len()), message);
    }
}

fn has_case(switch: &Switch, value: i128) -> bool {
    let position = switch.cases.partition_point(|case| case.high < value);
    switch
        .cases
        .get(position)
        .is_some_and(|case| case.low <= value)
}
