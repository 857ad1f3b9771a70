//! `-Wparentheses`

use quad_base::{Diagnostic, Warning};

use super::Linter;
use crate::ast::ExprId;

/// `if (x = 0)`
pub fn assignment_as_condition(lint: &mut Linter, assignment: ExprId) {
    let message = "this assignment is used as a condition";
    let help = "write '==' to compare, or put the assignment in parentheses if it is meant";
    let mut diagnostic = Diagnostic::warning(lint.loc(assignment), message).with_help(help);
    diagnostic.warning = Some(Warning::Parentheses);
    lint.session.report(diagnostic);
}
