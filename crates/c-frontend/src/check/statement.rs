//! Expression statements, `return`, statement expressions and asm statements.

use quad_base::{Loc, Symbol, Warning};
use quad_c_preprocess::Standard;

use super::assignment::Purpose;
use super::{Checker, Start};
use crate::ast::{Asm, ExprId, ExprKind, StmtId, StmtKind};
use crate::types::{Qualifiers, Ty};

impl Checker<'_> {
    pub fn is_in_function(&self) -> bool {
        !self.functions.is_empty()
    }

    /// An expression whose value nobody uses.
    pub fn effect(&mut self, expr: ExprId) -> ExprId {
        self.lint_discarded(expr);
        self.discarded(expr)
    }

    pub fn block(&mut self, items: impl IntoIterator<Item = StmtId>, loc: Loc, end: Loc) -> StmtId {
        let items = self.unit.ast.items.push_all(items);
        self.stmt(StmtKind::Block { items, end }, loc)
    }

    /// The first clause of a `for` has declared the entities from `start` on.
    pub fn check_loop_declaration(&mut self, start: Start, loc: Loc) {
        let scope = self.scopes.current();
        let mut declared = self.unit.decls.as_slice()[start.first_decl..]
            .iter()
            .filter(|decl| decl.scope == scope);
        let declares_tag = self
            .unit
            .types
            .records
            .as_slice()
            .last()
            .is_some_and(|record| record.scope == scope && record.tag.is_some());
        if self.standard() == Standard::C89 {
            self.error(loc, "a declaration in a 'for' needs C99 or later");
        } else if self.standard() < Standard::C23
            && (declares_tag
                || declared.any(|decl| !decl.is_automatic() && decl.name != Symbol::EMPTY))
        {
            self.error(
                loc,
                "a 'for' can declare only variables with automatic storage",
            );
        }
    }

    pub fn return_statement(&mut self, value: Option<ExprId>, loc: Loc) -> StmtId {
        let result = self
            .functions
            .last()
            .map_or(Ty::ERROR, |context| context.result);
        let span = loc.span("return".len());
        let value = match value {
            Some(value) if self.unit.types.is_void(result) => {
                let value = self.value(value);
                if self.unit.types.is_void(self.ty(value)) {
                    self.extension(
                        span,
                        "ISO C forbids returning an expression from a 'void' function",
                    );
                } else if !self.ty(value).is_error() {
                    self.violation(None, span, "a 'void' function cannot return a value");
                }
                Some(self.convert(value, Ty::VOID))
            }
            Some(value) => Some(self.assigned(value, result, Purpose::Return)),
            None if self.unit.types.is_void(result) || result.is_error() => None,
            None => {
                let message = format!("this 'return' needs a value of type {}", self.quote(result));
                if self.standard() >= Standard::C99 {
                    self.violation(None, span, message)
                } else {
                    self.session.warn(Warning::ReturnType, span, message)
                }
                None
            }
        };
        self.stmt(StmtKind::Return(value), loc)
    }

    /// The last statement of a statement expression.
    pub fn yield_statement(&mut self, expr: ExprId, loc: Loc) -> StmtId {
        let value = self.value(expr);
        self.stmt(StmtKind::Yield(value), loc)
    }

    pub fn statement_expression(&mut self, block: StmtId, loc: Loc) -> ExprId {
        self.extension(loc, "ISO C forbids statement expressions");
        let ast = &self.unit.ast;
        let StmtKind::Block { items, .. } = ast.stmts[block].kind else {
            return self.error_node(loc);
        };
        let ty = match ast.items[items].last().map(|&last| ast.stmts[last].kind) {
            Some(StmtKind::Yield(value)) => self.ty(value),
            _ => Ty::VOID,
        };
        self.expr(ExprKind::Statements(block), ty, loc)
    }

    pub fn asm_statement(&mut self, mut asm: Asm, loc: Loc) -> StmtId {
        for output in &asm.outputs {
            let loc = self.loc(output.expr);
            if !output.constraint.contains(['=', '+']) {
                self.error(loc, "the constraint of an output needs '=' or '+'");
                continue;
            }
            // An array or a `const` object is how one tells the compiler which memory the statement changes.
            let ty = self.ty(output.expr);
            if self.is_lvalue(output.expr)
                && output.constraint.contains('m')
                && (ty.is(Qualifiers::CONST) || self.unit.types.is_array(ty))
            {
                self.expose(output.expr, loc);
            } else {
                self.require_modifiable(output.expr, "write to", loc);
            }
        }
        for input in &mut asm.inputs {
            let ty = self.ty(input.expr);
            if input.constraint.contains(['=', '+']) {
                self.error(
                    self.loc(input.expr),
                    "the constraint of an input cannot have '=' or '+'",
                );
            } else if self.unit.types.is_void(ty) && !self.is_lvalue(input.expr) {
                self.error(
                    self.loc(input.expr),
                    "this expression is 'void', so it has no value to use",
                );
            }
            let may_be_memory =
                input.constraint.contains(['m', 'o', 'V']) && self.is_lvalue(input.expr);
            if !may_be_memory || self.unit.types.is_array(ty) && input.constraint.contains('r') {
                input.expr = self.value(input.expr);
            }
        }
        if let Some(context) = self.functions.last_mut() {
            context.depends_on_caller |= asm.inputs.iter().any(|input| {
                input
                    .constraint
                    .chars()
                    .all(|letter| "inseZIJKLMNO".contains(letter))
            });
        }
        let asm = self.unit.ast.asms.push(asm);
        self.stmt(StmtKind::Asm(asm), loc)
    }
}
