//! Calls (C17 6.5.2.2).

use quad_base::{Diagnostic, Loc, Symbol, counted};

use super::assignment::Purpose;
use super::{Checker, Name, builtin_call};
use crate::ast::{CastKind, ExprId, ExprKind};
use crate::types::{FunctionType, Ty};
use crate::unit::State;

impl Checker<'_> {
    pub fn call(&mut self, callee: ExprId, arguments: &mut [ExprId], loc: Loc) -> ExprId {
        let call = self.checked_call(callee, arguments, loc);
        self.lint().call(call);
        call
    }

    #[inline]
    fn checked_call(&mut self, callee: ExprId, arguments: &mut [ExprId], mut loc: Loc) -> ExprId {
        let mut name = None;
        if let ExprKind::Name(id) = self.node(callee).kind {
            let symbol = self.unit.decls[id].name;
            loc = self.loc(callee);
            if let Some(rule) = self.library.rule(&mut self.unit, self.session, id) {
                return builtin_call::call(self, rule, Name::new(symbol, loc), arguments);
            }
            name = Some(symbol);
        }
        let callee = match self.ty(callee) {
            // A call by name does not let a nested function's address escape.
            ty if self.unit.types.is_function(ty) => {
                let pointer = self.unit.types.pointer_to(ty);
                self.implicit(CastKind::Decay, callee, pointer)
            }
            _ => self.value(callee),
        };
        let ty = self.ty(callee);
        let types = &self.unit.types;
        let Some(function) = types.pointee(ty).and_then(|target| types.function(target)) else {
            return self.reject(&[ty], loc, |this| {
                format!("cannot call {}, which is not a function", this.quote(ty))
            });
        };
        if !types.is_complete(function.result) && !types.is_void(function.result) {
            let message = format!(
                "the result of this call has the incomplete type {}",
                self.quote(function.result)
            );
            return self.error(loc, message);
        }
        if !self.pass_arguments(function, arguments, name, loc) {
            return self.error_node(loc);
        }
        let arguments = self.unit.ast.arguments.push_all(arguments.iter().copied());
        self.expr(
            ExprKind::Call { callee, arguments },
            function.result.bare(),
            loc,
        )
    }

    /// Converts each argument for its parameter. Gives false if their numbers differ.
    pub(super) fn pass_arguments(
        &mut self,
        function: FunctionType,
        arguments: &mut [ExprId],
        callee: Option<Symbol>,
        loc: Loc,
    ) -> bool {
        let fixed = if function.has_prototype {
            function.params.len()
        } else {
            0
        };
        let takes_more = function.is_variadic || !function.has_prototype;
        if arguments.len() < fixed || arguments.len() > fixed && !takes_more {
            self.wrong_argument_count(callee, fixed, takes_more, arguments.len(), loc);
            return false;
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = if index < fixed {
                let parameter = self.unit.types.params[function.params.at(index)];
                self.pass(*argument, parameter, Purpose::Argument(index + 1, callee))
            } else {
                self.pass_promoted(*argument)
            };
        }
        true
    }

    #[cold]
    pub(super) fn wrong_argument_count(
        &mut self,
        callee: Option<Symbol>,
        wanted: usize,
        takes_more: bool,
        given: usize,
        loc: Loc,
    ) -> ExprId {
        let (name, span) = match callee {
            Some(symbol) => (
                format!("'{}'", self.text(symbol)),
                self.span(Name::new(symbol, loc)),
            ),
            None => ("this function".to_owned(), loc.into()),
        };
        let bound = if takes_more { "at least " } else { "" };
        let wanted = counted(wanted, "argument");
        let message = format!("{name} takes {bound}{wanted}, but is given {given}");
        let mut error = Diagnostic::error(span, message);
        if let Some(symbol) = callee
            && let Some(decl) = self.scopes.lookup(symbol)
            && self.unit.decls[decl].state != State::Implicit
        {
            error = error.with_note(self.decl_span(decl), "it is declared here");
        }
        self.session.report(error);
        self.error_node(loc)
    }

    #[inline]
    fn pass(&mut self, argument: ExprId, parameter: Ty, purpose: Purpose) -> ExprId {
        if !self.unit.types.is_complete(parameter) {
            let message = format!(
                "this argument's parameter has the incomplete type {}",
                self.quote(parameter)
            );
            return self.error(self.loc(argument), message);
        }
        let argument = self.value(argument);
        match self.transparent_member(parameter, argument) {
            Some(member) => {
                let argument = self.assigned(argument, member, purpose);
                self.implicit(CastKind::ToUnion, argument, parameter.bare())
            }
            None => self.assigned(argument, parameter, purpose),
        }
    }

    /// The type of the member that takes `argument`, if `parameter` is a transparent union.
    #[inline]
    fn transparent_member(&self, parameter: Ty, argument: ExprId) -> Option<Ty> {
        let types = &self.unit.types;
        let ty = self.ty(argument);
        let record = types.record(parameter)?;
        if !record.is_transparent {
            return None;
        }
        let members = || types.members[record.members].iter().map(|member| member.ty);
        let takes_pointer = |member: Ty| match (types.pointee(member), types.pointee(ty)) {
            (Some(target), Some(source)) => {
                types.is_void(target)
                    || types.is_void(source)
                    || types.compatible_unqualified(target, source)
            }
            (target, _) => target.is_some() && self.is_null_constant(argument),
        };
        members()
            .find(|&member| types.compatible_unqualified(member, ty))
            .or_else(|| members().find(|&member| takes_pointer(member)))
    }

    fn pass_promoted(&mut self, argument: ExprId) -> ExprId {
        let argument = self.value(argument);
        let ty = self.ty(argument);
        if self.unit.types.is_void(ty) {
            let message = "this expression is 'void', so it has no value to use";
            return self.error(self.loc(argument), message);
        }
        self.convert(argument, self.unit.types.promoted_argument(ty))
    }
}
