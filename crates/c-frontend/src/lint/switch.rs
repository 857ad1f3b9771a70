//! The `-Wswitch` family: cases that are missing, and cases and statements that cannot be reached.

use quad_base::{Span, Warning};

use super::{Linter, boolean};
use crate::ast::{ExprId, ExprKind, StmtId, StmtKind, Switch};
use crate::attribute::Attribute;
use crate::types::{EnumId, TypeKind};

const MOST_NAMED: usize = 8;

pub fn check(lint: &mut Linter, value: ExprId, switch: &Switch, body: Option<StmtId>, span: Span) {
    let written = lint.written(value);
    match lint.unit.types.kind(lint.ty(written)) {
        _ if boolean::is_truth(lint, written) => truth_value(lint, switch, span),
        TypeKind::Enum(id) if lint.session.warnings.is_thorough() => {
            enumeration(lint, id, value, switch, span)
        }
        TypeKind::Int(kind) if written != value && kind.width() < 32 => {
            let (low, high) = kind.range();
            for case in switch
                .cases
                .iter()
                .filter(|case| case.high < low || case.low > high)
            {
                let message = format!(
                    "this case cannot match, since {} holds only {low} to {high}",
                    lint.quote(lint.ty(written))
                );
                lint.session.warn(
                    Warning::SwitchOutsideRange,
                    lint.unit.labels[case.label].loc,
                    message,
                );
            }
        }
        _ => {}
    }
    if switch.default.is_none() && lint.session.wants(Warning::SwitchDefault) {
        lint.session.warn(
            Warning::SwitchDefault,
            span,
            "this 'switch' has no 'default'",
        );
    }
    if let Some(body) = body {
        before_first_case(lint, body);
    }
}

/// `switch (a == b) { case 2: ... }`
fn truth_value(lint: &mut Linter, switch: &Switch, span: Span) {
    let has_other = switch
        .cases
        .iter()
        .any(|case| case.low < 0 || case.high > 1);
    if has_other || has_case(switch, 0) && has_case(switch, 1) && switch.default.is_some() {
        lint.session.warn(
            Warning::SwitchBool,
            span,
            "this 'switch' is on a truth value, which is only 0 or 1",
        );
    }
}

fn enumeration(lint: &mut Linter, id: EnumId, value: ExprId, switch: &Switch, span: Span) {
    let unit = lint.unit;
    if !lint.session.wants(Warning::Switch) && !lint.session.wants(Warning::SwitchEnum) {
        return;
    }
    let warning = if switch.default.is_none() && lint.session.wants(Warning::Switch) {
        Warning::Switch
    } else {
        Warning::SwitchEnum
    };
    let mut values = Vec::new();
    let mut names = Vec::new();
    for &enumerator in &unit.types.enums[id].enumerators {
        let decl = &unit.decls[enumerator];
        let value = unit.enumerator_value(enumerator);
        values.push(value);
        let is_missing = lint.session.wants(warning)
            && !has_case(switch, value)
            && !decl.attributes.has(Attribute::Unused);
        if is_missing && names.len() < MOST_NAMED {
            names.push(format!("'{}'", lint.session.names.text(decl.name)));
        }
    }
    if !names.is_empty() && unit.folded(value).is_none() {
        let message = format!("this 'switch' does not handle {}", names.join(", "));
        lint.session.warn(warning, span, message);
    }
    values.sort_unstable();
    for case in switch
        .cases
        .iter()
        .filter(|case| values.binary_search(&case.low).is_err())
    {
        let message = format!(
            "{} is not a value of {}",
            case.low,
            lint.quote(lint.ty(lint.written(value)))
        );
        lint.session
            .warn(Warning::Switch, unit.labels[case.label].loc, message);
    }
}

/// `switch (x) { int y = 1; case 0: ... }`
fn before_first_case(lint: &mut Linter, body: StmtId) {
    let unit = lint.unit;
    let StmtKind::Block { items, .. } = unit.ast.stmts[body].kind else {
        return;
    };
    for &item in &unit.ast.items[items] {
        let stmt = unit.ast.stmts[item];
        match stmt.kind {
            StmtKind::Null
            | StmtKind::Declare {
                initializer: None, ..
            } => continue,
            StmtKind::Declare { decl, .. } if !unit.decls[decl].is_automatic() => continue,
            StmtKind::Expr(expr)
                if !matches!(
                    lint.kind(expr),
                    ExprKind::Call { .. } | ExprKind::Assign { .. } | ExprKind::Update { .. }
                ) => {}
            StmtKind::Declare { .. } | StmtKind::Expr(_) | StmtKind::Return(_) => {
                let message = "this never runs, since it comes before the first case";
                lint.session
                    .warn(Warning::SwitchUnreachable, stmt.loc, message);
            }
            _ => {}
        }
        return;
    }
}

fn has_case(switch: &Switch, value: i128) -> bool {
    let position = switch.cases.partition_point(|case| case.high < value);
    switch
        .cases
        .get(position)
        .is_some_and(|case| case.low <= value)
}
