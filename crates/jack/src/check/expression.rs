//! Checks expressions, and works out what each call means.

use quad_base::{Diagnostic, Span, Symbol, Warning, counted, limits};
use quad_hack::memory::{HEAP, MAX_CONSTANT};
use quad_hack::quoted;

use super::interface::Signature;
use super::types::{Use, Value};
use super::{Callee, Checker, suggest};
use crate::ast::{BinaryOp, Expr, ExprId, ExprKind, SubroutineKind, Type, UnaryOp, VariableKind};
use crate::symbols::Variable;

impl<'a> Checker<'a> {
    /// Checks an expression whose value is used.
    pub(super) fn value(&mut self, id: ExprId) -> Value {
        let Expr { ref kind, span } = self.class.expressions[id];
        limits::with_stack(|| match *kind {
            ExprKind::Integer(number) => Value::Number(number),
            ExprKind::String(_) => Value::Text,
            ExprKind::Boolean(_) => Value::Truth,
            ExprKind::Null => Value::Null,
            ExprKind::This => {
                self.require_object(span, |_| "'this' cannot be used in a function".into());
                Value::Of(Type::Class(self.class.name.symbol))
            }
            ExprKind::Variable(name) => {
                let Some(variable) = self.variable(name, span) else {
                    return Value::Unknown;
                };
                self.usage.read(self.session, variable, span);
                Value::Of(variable.ty)
            }
            ExprKind::Element { array, index } => {
                self.value(array);
                // With 0 as the array, a large index is an address.
                if !matches!(self.number(index, "an index"), Value::Number(HEAP..)) {
                    self.dereference(array);
                }
                Value::Unknown
            }
            ExprKind::Call { name, .. } => self.result(id, name),
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                // -1 is also true.
                let is_one = self.number(operand, "an operand of '-'") == Value::Number(1);
                if is_one {
                    Value::Unknown
                } else {
                    Value::Of(Type::Int)
                }
            }
            ExprKind::Unary(UnaryOp::Not, operand) => bitwise(self.value(operand), None),
            ExprKind::Binary(op, left, right) => self.binary(op, left, right, span),
        })
    }

    /// Notes that an expression must be an object, not null.
    fn dereference(&mut self, id: ExprId) {
        let Expr { ref kind, span } = self.class.expressions[id];
        if let ExprKind::Variable(name) = *kind
            && let Some(variable) = self.scope.find(name)
        {
            self.usage.needs_value(self.session, variable, span);
        }
    }

    fn result(&mut self, call: ExprId, name: Symbol) -> Value {
        match self.call(call) {
            Some(Type::Void) => {
                let message = format!("{} is void, so it has no result to use", self.name(name));
                self.session.warn(
                    Warning::VoidResult,
                    self.class.expressions[call].span,
                    message,
                );
                Value::Unknown
            }
            result => result.map_or(Value::Unknown, Value::Of),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Value {
        if op.is_bitwise() {
            return bitwise(self.value(left), Some(self.value(right)));
        }
        if !op.is_comparison() {
            let operands =
                [left, right].map(|operand| self.number(operand, "an operand of arithmetic"));
            // Arithmetic on an address gives an address.
            return if operands.iter().all(|value| value.is_number()) {
                Value::Of(Type::Int)
            } else {
                Value::Unknown
            };
        }
        if [self.value(left), self.value(right)].contains(&Value::Text) {
            let message = format!(
                "'{}' compares the addresses of strings, not their characters",
                op.text()
            );
            self.session.warn(Warning::TypeMismatch, span, message);
        }
        Value::Of(Type::Boolean)
    }

    fn number(&mut self, id: ExprId, role: &str) -> Value {
        let value = self.value(id);
        if matches!(value, Value::Text | Value::Null | Value::Truth) {
            let message = format!(
                "{role} should be a number, but this is {}",
                value.describe(&self.session.names)
            );
            self.session.warn(
                Warning::TypeMismatch,
                self.class.expressions[id].span,
                message,
            );
        }
        value
    }

    /// Warns if the value `given` by `id` is clearly not `wanted`. `subject` says who wants it.
    pub(super) fn expect(
        &mut self,
        wanted: Type,
        id: ExprId,
        given: Value,
        how: Use,
        subject: impl Fn(&Self) -> String,
    ) {
        let Expr { kind, span } = &self.class.expressions[id];
        // Containers and Memory.peek return any word as an int.
        let is_any_word = given == Value::Of(Type::Int) && matches!(kind, ExprKind::Call { .. });
        let names = &self.session.names;
        if !is_any_word && given.clashes_with(wanted, how, names) {
            let message = format!(
                "{} '{}', but this is {}",
                subject(self),
                wanted.text(names),
                given.describe(names)
            );
            self.session.warn(Warning::TypeMismatch, *span, message);
        }
    }

    pub(super) fn variable(&mut self, name: Symbol, span: Span) -> Option<&'a Variable> {
        let Some(variable) = self.scope.find(name) else {
            let error = Diagnostic::error(
                span,
                format!("variable {} is not declared", self.name(name)),
            );
            self.session
                .report(suggest(self.session, error, name, self.variable_names()));
            return None;
        };
        if variable.kind == VariableKind::Field {
            self.require_object(span, |checker| {
                format!("field {} cannot be used in a function", checker.name(name))
            });
        }
        Some(variable)
    }

    fn variable_names(&self) -> impl Iterator<Item = Symbol> + use<'a> {
        self.scope
            .subroutine
            .variables
            .iter()
            .chain(&self.scope.class.variables)
            .map(|variable| variable.name.symbol)
    }

    fn require_object(&mut self, span: Span, message: impl Fn(&Self) -> String) {
        if self.subroutine.kind == SubroutineKind::Function {
            let error = Diagnostic::error(span, message(self));
            self.session
                .report(error.with_help("only a method or a constructor has an object"));
        }
    }

    /// Returns the type of the result, if it is known.
    pub(super) fn call(&mut self, id: ExprId) -> Option<Type> {
        let Expr {
            kind:
                ExprKind::Call {
                    receiver,
                    name,
                    ref arguments,
                },
            span,
        } = self.class.expressions[id]
        else {
            return None;
        };
        let callee = match receiver {
            Some(receiver) => self.receiver(receiver, span),
            None => self.implicit_receiver(name, span),
        };
        let values: Vec<_> = arguments
            .iter()
            .map(|&argument| self.value(argument))
            .collect();
        if arguments.len() >= MAX_CONSTANT.into() {
            self.session.error(
                span,
                format!("a call has fewer than {MAX_CONSTANT} arguments"),
            );
        }
        let callee = callee?;
        self.callees.insert(id, callee);
        let signature = self.signature(callee.class, name, span, receiver)?;
        // Every string that the OS takes is read.
        if self.session.sources.is_system(signature.span.start) {
            for (&argument, wanted) in arguments.iter().zip(&signature.parameters) {
                if wanted.text(&self.session.names) == "String" {
                    self.dereference(argument);
                }
            }
        }
        let full_name = |checker: &Self| checker.full_name(callee.class, name);
        if let Some(mismatch) = mismatch(signature, callee, arguments.len()) {
            let warning = Diagnostic::warning(span, format!("{} {mismatch}", full_name(self)));
            self.warn(
                Warning::CallMismatch,
                warning.with_note(signature.span, "it is declared here"),
            );
        } else if self.session.names.bytes(callee.class) != b"Memory" {
            for (position, &wanted) in signature.parameters.iter().enumerate() {
                let subject = |checker: &Self| {
                    format!(
                        "argument {} of {} has type",
                        position + 1,
                        full_name(checker)
                    )
                };
                let given = values[position];
                self.expect(wanted, arguments[position], given, Use::Passed, subject);
            }
        }
        Some(signature.result)
    }

    fn full_name(&self, class: Symbol, name: Symbol) -> String {
        quoted(&format!(
            "{}.{}",
            self.session.names.text(class),
            self.session.names.text(name)
        ))
    }

    /// A call without a receiver is always a method call on `this`.
    fn implicit_receiver(&mut self, name: Symbol, span: Span) -> Option<Callee> {
        let class = self.class.name.symbol;
        if self.subroutine.kind != SubroutineKind::Function {
            return Some(Callee {
                class,
                is_method: true,
            });
        }
        let error = Diagnostic::error(
            span,
            format!(
                "{} is called as a method, but a function has no object",
                self.name(name)
            ),
        );
        self.session.report(error.with_help(format!(
            "a function is called with its class: {}",
            self.full_name(class, name)
        )));
        None
    }

    /// A name before the dot is a variable if there is one, and otherwise a class.
    fn receiver(&mut self, receiver: ExprId, span: Span) -> Option<Callee> {
        if let ExprKind::Variable(class) = self.class.expressions[receiver].kind
            && self.scope.find(class).is_none()
        {
            return Some(Callee {
                class,
                is_method: false,
            });
        }
        self.dereference(receiver);
        let errors = self.session.error_count();
        let class = match self.value(receiver) {
            Value::Of(Type::Class(class)) => class,
            Value::Text => self.session.names.intern("String"),
            // The course's compiler goes on to call a class named `int`.
            Value::Of(ty)
                if matches!(self.class.expressions[receiver].kind, ExprKind::Variable(_)) =>
            {
                let ty = ty.text(&self.session.names).into_owned();
                self.session.warn(
                    Warning::TypeMismatch,
                    span,
                    format!("a value of type '{ty}' has no methods"),
                );
                self.session.names.intern(ty)
            }
            _ => {
                if self.session.error_count() == errors {
                    let error = Diagnostic::error(
                        span,
                        "the class of the object before this call is not known",
                    );
                    self.session
                        .report(error.with_help("put the object in a variable of its class first"));
                }
                return None;
            }
        };
        Some(Callee {
            class,
            is_method: true,
        })
    }

    fn signature(
        &mut self,
        class: Symbol,
        name: Symbol,
        span: Span,
        receiver: Option<ExprId>,
    ) -> Option<&'a Signature> {
        let Some(interface) = self.interfaces.class(class) else {
            let is_keyword = str::from_utf8(self.session.names.bytes(class))
                .is_ok_and(|name| crate::token::Keyword::named(name).is_some());
            if self.interfaces.is_complete && !is_keyword {
                let span = receiver.map_or(span, |receiver| self.class.expressions[receiver].span);
                let message = format!(
                    "{} is unknown: there is no class {}",
                    self.full_name(class, name),
                    self.name(class)
                );
                let candidates = self.interfaces.class_names().chain(self.variable_names());
                self.warn(
                    Warning::UnknownSubroutine,
                    suggest(
                        self.session,
                        Diagnostic::warning(span, message),
                        class,
                        candidates,
                    ),
                );
            }
            return None;
        };
        let signature = interface.subroutines.get(&name);
        if signature.is_none() && interface.is_complete {
            let warning = Diagnostic::warning(
                span,
                format!("unknown subroutine {}", self.full_name(class, name)),
            );
            self.warn(
                Warning::UnknownSubroutine,
                suggest(
                    self.session,
                    warning,
                    name,
                    interface.subroutines.keys().copied(),
                ),
            );
        }
        signature
    }
}

fn mismatch(signature: &Signature, callee: Callee, arguments: usize) -> Option<String> {
    let is_method = signature.kind == SubroutineKind::Method;
    if is_method != callee.is_method {
        let how = if is_method {
            "without an object"
        } else {
            "as a method"
        };
        return Some(format!(
            "is a {}, but is called {how}",
            signature.kind.text()
        ));
    }
    let wanted = signature.parameters.len();
    if wanted == arguments {
        return None;
    }
    let wanted = counted(wanted, "argument");
    Some(format!("takes {wanted}, but is given {arguments}"))
}

/// The result of `~`, `&` or `|`.
fn bitwise(left: Value, right: Option<Value>) -> Value {
    match (left, right.unwrap_or(left)) {
        (left, right) if left.is_boolean() && right.is_boolean() => Value::Of(Type::Boolean),
        (left, right) if left.is_number() && right.is_number() => Value::Of(Type::Int),
        _ => Value::Unknown,
    }
}
