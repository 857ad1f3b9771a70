//! Warnings about code that is valid but suspect. None may fire where gcc's of the same name would not.
//!
//! The parser and the checker tell the [`Linter`] of each event below, and know nothing of the warnings. Those can read
//! the unit but not change it, so none can alter a program. An event that only optional warnings need is sent only if
//! [`is_thorough`](quad_base::WarningPolicy::is_thorough).

mod address;
mod aliases;
mod aliasing;
mod boolean;
mod calls;
mod casts;
mod comparison;
mod constants;
mod conversion;
mod declarations;
mod format;
mod initializers;
mod layout;
mod parameters;
mod parentheses;
mod records;
mod sequence;
mod sign_compare;
mod sizes;
mod switch;
mod unnamed;
mod unused;

use quad_base::limits::with_stack;
use quad_base::{Diagnostic, Loc, Session, Span, Symbol, Warning};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::declarations::Declaration;
pub(crate) use self::initializers::List;
pub(crate) use self::layout::Guard;
pub(crate) use self::parentheses::{Operand, Operator};
pub(crate) use self::unused::{alias_targets, is_excused_by_pragma};
use crate::Unit;
use crate::ast::{
    BinaryOp, CastKind, ExprId, ExprKind, FunctionBody, StmtId, Store, Switch, UnaryOp,
};
use crate::attribute::Attributes;
use crate::check::declarator::Parameters;
use crate::constant::Evaluator;
use crate::types::{BitField, RecordId, Ty};
use crate::unit::{DeclId, Name};

/// In operations. A condition is evaluated again with each one around it, so without a bound nesting is quadratic.
const LARGEST_KNOWN_CONDITION: usize = 1000;

/// What the tree does not keep, and only warnings need.
#[derive(Default)]
pub(crate) struct Notes {
    /// The latest expression that stood in parentheses.
    pub parenthesized: Option<ExprId>,
    /// The bit-field that the value being converted is for.
    pub bit_field: Option<BitField>,
    /// The right operand of the latest compound assignment, which its `Bound` stands for.
    pub bound: Option<ExprId>,
    /// The attribute `warn_if_not_aligned` has been read somewhere.
    pub wants_alignment: bool,
    /// The latest `&&` or `||` whose right operand cannot run.
    cut_short: Option<ExprId>,
    /// The numbers that are converted by assignment, and so on purpose.
    assigned: FxHashSet<ExprId>,
    /// In the order of their results.
    sizes: Vec<sizes::SizeOf>,
    /// The parameters that were written as arrays, by the place of their names.
    array_parameters: FxHashMap<Loc, parameters::Bound>,
    /// How each function's parameters were first written, if any was an array.
    first_parameters: FxHashMap<DeclId, Vec<DeclId>>,
    /// The functions that got their prototype from a typedef or `typeof`, which keeps no lengths.
    declared_by_type: FxHashSet<DeclId>,
    /// Those that stood in the definition of each struct or union, if any did.
    record_attributes: FxHashMap<RecordId, Attributes>,
    /// The calls and results in this function that plainly name an object.
    suspects: Vec<ExprId>,
}

impl Notes {
    /// The nodes so far are about to be freed.
    #[inline]
    pub fn forget_nodes(&mut self) {
        self.parenthesized = None;
        self.bound = None;
        self.assigned.clear();
        self.sizes.clear();
        self.suspects.clear();
    }
}

/// A finished function, for the warnings that follow its flow. They are in a crate of their own.
pub struct Finished<'a> {
    pub definition: &'a FunctionBody,
    pub unit: &'a Unit,
    /// The calls and returned values that plainly name an object. The default warnings look at nothing else.
    pub suspects: &'a [ExprId],
}

pub(crate) struct Linter<'a> {
    pub unit: &'a Unit,
    pub session: &'a mut Session,
    pub notes: &'a mut Notes,
    /// Whether the event is in an operand that is never evaluated.
    pub is_unevaluated: bool,
}

/// The events of the warnings that are on by default. Each starts with a cheap test.
impl Linter<'_> {
    /// An operator on two integers, before they are converted.
    #[inline]
    pub fn integer_operation(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) {
        if matches!(
            self.kind(right),
            ExprKind::Integer(_) | ExprKind::Enumerator(_) | ExprKind::Unary(..)
        ) {
            constants::operation(self, op, left, right, loc);
        }
    }

    /// A number is converted as if by assignment.
    #[inline]
    pub fn conversion(&mut self, expr: ExprId, to: Ty) {
        if matches!(
            self.kind(expr),
            ExprKind::Integer(_) | ExprKind::Bits(_) | ExprKind::Unary(UnaryOp::Negate, _)
        ) {
            constants::narrowed(self, expr, to);
        }
        if self.session.warnings.is_thorough() && !self.is_unevaluated {
            conversion::assigned(self, expr, to);
        }
    }

    /// A pointer is converted to another as if by assignment. The cure for a mismatch is added to `complaint`.
    pub fn advise_on_pointer(&self, expr: ExprId, to: Ty, complaint: Diagnostic) -> Diagnostic {
        address::advise(self, expr, to, complaint)
    }

    /// `&member`
    #[inline]
    pub fn address_converted(&mut self, pointer: ExprId, to: Ty) {
        if let ExprKind::AddressOf(object) = self.kind(pointer) {
            address::packed_member(self, object, to, self.loc(pointer));
        }
    }

    /// A pointer is compared with an integer that is a null pointer constant.
    #[inline]
    pub fn null_comparison(&mut self, zero: ExprId) {
        address::character_as_null(self, zero);
    }

    /// `result` is the size of `ty`, which is that of `operand` unless a type was written.
    #[inline]
    pub fn size_of(&mut self, result: ExprId, ty: Ty, operand: Option<ExprId>) {
        sizes::note(
            self,
            sizes::SizeOf {
                result,
                ty,
                operand,
            },
        );
    }

    /// A call of a function or a builtin is complete.
    #[inline]
    pub fn call(&mut self, call: ExprId) {
        calls::always(self, call);
    }

    /// `last` is the second argument of `va_start`.
    pub fn va_start(&mut self, last: ExprId) {
        parameters::last_named(self, last);
    }

    #[inline]
    pub fn returned(&mut self, value: ExprId) {
        if self.unit.types.pointee(self.ty(value)).is_some() && self.unit.addressed(value).is_some()
        {
            self.notes.suspects.push(value);
        }
    }

    /// `expr` is evaluated, and its value is dropped.
    #[inline]
    pub fn discarded(&mut self, expr: ExprId) {
        if let ExprKind::Call { callee, .. } = self.kind(expr) {
            unused::result(self, expr, callee);
        }
        if self.session.wants(Warning::UnusedValue) && !self.session.has_errors() {
            unused::value(self, expr);
        }
    }

    pub fn switch(&mut self, value: ExprId, cases: &Switch, body: Option<StmtId>, loc: Loc) {
        switch::check(self, value, cases, body, loc.span("switch".len()));
    }

    pub fn array_parameter(&mut self, loc: Loc, ty: Ty) {
        parameters::note_array(self, loc, ty);
    }

    /// Of the stores that an initialiser `had`, later ones have left only those `kept`.
    pub fn overridden(&mut self, had: &[Store], kept: &[Store]) {
        initializers::overridden(self, had, kept);
    }

    /// A definition has been read to its end.
    pub fn function(
        &mut self,
        definition: &FunctionBody,
        follow_flow: Option<fn(Finished, &mut Session)>,
    ) {
        if self.session.warnings.is_thorough() {
            unused::locals(self, definition);
            unused::labels(self, definition);
            declarations::frame_size(self, definition);
        }
        declarations::reserved_priority(self, definition.decl);
        declarations::wide_vectors(self, definition.decl);
        if let Some(follow_flow) = follow_flow
            && !self.session.has_errors()
            && !self.session.warnings.silent
        {
            let finished = Finished {
                definition,
                unit: self.unit,
                suspects: &self.notes.suspects,
            };
            follow_flow(finished, self.session);
        }
        self.notes.suspects.clear();
    }

    /// A struct or union is complete.
    pub fn record(&mut self, id: RecordId, attributes: &Attributes) {
        records::check(self, id, attributes);
    }

    /// The file has been read. `aliased` is from [`alias_targets`].
    pub fn end_of_file(&mut self, aliased: &[Symbol]) {
        aliases::check(self, aliased);
    }

    /// At the end of the file, `id` has internal linkage. `aliased` is from [`alias_targets`].
    pub fn internal_entity(&mut self, id: DeclId, aliased: &[Symbol]) {
        unused::internal_entity(self, id, aliased);
    }
}

/// The events of the other warnings.
impl Linter<'_> {
    /// `expr` is about to be compared with zero, by the operator or statement at `tested_at`.
    pub fn condition(&mut self, expr: ExprId, tested_at: Loc) {
        parentheses::assignment_as_condition(self, expr);
        boolean::integer_as_truth(self, expr);
        if !tested_at.is_expanded() {
            address::as_truth(self, expr, self.loc(expr));
        }
    }

    /// An operator has been read, with its operands as they are written.
    pub fn infix(&mut self, operator: Operator, left: Operand, right: Operand, loc: Loc) {
        parentheses::precedence(self, operator, left, right, loc);
    }

    /// `expr` is part of no other expression.
    pub fn full_expression(&mut self, expr: ExprId) {
        if self.session.has_errors() {
            return;
        }
        let mut changes = 0;
        self.visit(expr, &mut changes);
        // One change at the very top is ordered after all else.
        let is_on_top = matches!(
            self.kind(expr),
            ExprKind::Assign { .. } | ExprKind::Update { .. }
        );
        if changes > usize::from(is_on_top) && self.session.wants(Warning::SequencePoint) {
            sequence::check(self, expr);
        }
    }

    /// Shows each node that can run to the warnings about its kind, and counts those that change an object.
    fn visit(&mut self, expr: ExprId, changes: &mut usize) {
        use ExprKind::*;
        let unit = self.unit;
        let mut dead = None;
        match self.kind(expr) {
            Integer(_) | Name(_) | Enumerator(_) => return,
            Cast {
                kind: CastKind::Load | CastKind::Decay,
                operand,
                ..
            }
            | Member { base: operand, .. } => {
                if matches!(self.kind(operand), Name(_)) {
                    return;
                }
            }
            Cast {
                operand,
                is_explicit: true,
                ..
            } => casts::check(self, expr, operand),
            Cast { operand, .. } => conversion::promoted(self, expr, operand),
            Compare(op, left, right) => comparison::check(self, op, left, right, self.loc(expr)),
            Binary {
                op, left, right, ..
            } => {
                sizes::division(self, op, left, right, self.loc(expr));
                conversion::operands(self, op, [left, right]);
            }
            Unary(op, operand) => boolean::unary(self, op, operand, self.loc(expr)),
            Deref(pointer) => aliasing::check(self, expr, pointer),
            Subscript { index, .. } => conversion::subscript(self, index, self.loc(expr)),
            PointerOffset { pointer, .. } | PointerDifference(pointer, _) => {
                casts::pointer_arithmetic(self, pointer, self.loc(expr));
            }
            // The length of a variable array, which may be inside a `sizeof`.
            Assign { target, .. }
                if unit
                    .named(target)
                    .is_some_and(|id| unit.decls[id].name == Symbol::EMPTY) =>
            {
                return;
            }
            Assign { .. } => *changes += 1,
            Let { value, body } if unit.constant_truth(value) == Some(true) => dead = Some(body),
            Update {
                target, operand, ..
            } => {
                *changes += 1;
                self.notes.bound = Some(operand);
                boolean::update(self, target, operand, self.loc(expr));
            }
            Call { .. } | Builtin { .. } => calls::thorough(self, expr),
            Conditional {
                condition,
                if_true,
                if_false,
            } => {
                sign_compare::branches(self, [if_true, if_false], self.ty(expr));
                dead = unit
                    .constant_truth(condition)
                    .map(|holds| if holds { if_false } else { if_true });
            }
            And(left, right) | Or(left, right) => {
                with_stack(|| self.visit(left, changes));
                if self.decides(left, matches!(self.kind(expr), Or(..))) {
                    self.notes.cut_short = Some(expr);
                } else {
                    with_stack(|| self.visit(right, changes));
                }
                return;
            }
            Comma(left, _)
                if self.session.wants(Warning::UnusedValue)
                    && self.is_written(self.loc(expr), ",") =>
            {
                unused::comma_operand(self, left)
            }
            // Its values were full expressions.
            CompoundLiteral { .. } => return,
            _ => {}
        }
        with_stack(|| {
            unit.ast.for_each_operand(expr, |operand| {
                if Some(operand) != dead {
                    self.visit(operand, changes);
                }
            })
        });
    }

    /// The body of an `if`, an `else` or a loop has been read.
    pub fn guarded(&mut self, guard: &Guard) {
        layout::check(self, guard);
    }

    /// An `if` without an `else` guards `then`.
    pub fn lone_if(&mut self, then: StmtId, loc: Loc) {
        layout::dangling_else(self, then, loc);
    }

    /// A declaration in a block follows a statement.
    pub fn late_declaration(&mut self, loc: Loc) {
        let message = "this declaration comes after a statement";
        self.session
            .warn(Warning::DeclarationAfterStatement, loc, message);
    }

    /// A name has been declared.
    pub fn declaration(&mut self, declaration: &Declaration) {
        declarations::check(self, declaration);
    }

    /// A parameter of a definition has the name of `hidden`.
    pub fn parameter_hides(&mut self, id: DeclId, hidden: DeclId) {
        let unit = self.unit;
        declarations::shadow(self, unit.name_of(id), &unit.decls[id], &unit.decls[hidden]);
    }

    /// A declarator derives a function from `result`. `earlier` is what its name has meant so far.
    pub fn function_type(
        &mut self,
        result: Ty,
        parameters: &Parameters,
        earlier: Option<DeclId>,
        loc: Loc,
    ) {
        declarations::function_type(self, result, parameters, earlier, loc);
    }

    /// `word` is a storage class or `inline`, and is not first among the specifiers.
    pub fn late_storage_class(&mut self, word: Name) {
        let (text, span) = self.spell(word);
        let message = format!("'{text}' should come first in the declaration");
        self.session
            .warn(Warning::OldStyleDeclaration, span, message);
    }

    pub fn repeated_qualifier(&mut self, word: Name) {
        declarations::repeated_qualifier(self, word);
    }

    pub fn variable_length(&mut self, loc: Loc) {
        self.session
            .warn(Warning::Vla, loc, "this array has a variable length");
    }

    /// A list in braces has been read, up to its `end`.
    pub fn initializer_list(&mut self, list: &List, end: Loc) {
        initializers::list(self, list, end);
    }
}

/// What the warnings share.
impl Linter<'_> {
    /// What `condition` is, if it is constant and that could silence a warning.
    pub fn known_truth(&self, condition: ExprId) -> Option<bool> {
        if self.session.warnings.silent || !self.unit.types.is_integer(self.ty(condition)) {
            return None;
        }
        let mut evaluator = Evaluator::new(self.unit);
        evaluator.budget = LARGEST_KNOWN_CONDITION;
        Some(evaluator.number(condition)? != 0)
    }

    /// Whether an operand of a chain of `||`, or of `&&`, is the constant that decides it. The chain has just been visited.
    fn decides(&self, chain: ExprId, decider: bool) -> bool {
        let last = match (self.kind(chain), decider) {
            (ExprKind::Or(_, last), true) | (ExprKind::And(_, last), false) => {
                if self.notes.cut_short == Some(chain) {
                    return true;
                }
                last
            }
            _ => chain,
        };
        self.unit.constant_truth(last) == Some(decider)
    }

    /// Warns about what an operation computes, which only matters if it can run.
    fn warn_if_evaluated(&mut self, warning: Warning, loc: Loc, message: impl Into<String>) {
        if !self.is_unevaluated {
            self.session.warn(warning, loc, message);
        }
    }

    fn advise(
        &mut self,
        warning: Warning,
        span: impl Into<Span>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.session
            .report(Diagnostic::named(warning, span, message).with_help(help));
    }

    #[inline]
    fn kind(&self, expr: ExprId) -> ExprKind {
        self.unit.ast.exprs[expr].kind
    }

    #[inline]
    fn ty(&self, expr: ExprId) -> Ty {
        self.unit.ast.exprs[expr].ty
    }

    #[inline]
    fn loc(&self, expr: ExprId) -> Loc {
        self.unit.ast.exprs[expr].loc
    }

    /// `expr` without its implicit conversions.
    #[inline]
    fn written(&self, expr: ExprId) -> ExprId {
        self.unit.ast.as_written(expr)
    }

    fn quote(&self, ty: Ty) -> String {
        self.unit.quoted_type(ty, &self.session.names)
    }

    /// The text of a name, and what it covers.
    fn spell(&self, name: Name) -> (String, Span) {
        let names = &self.session.names;
        (names.text(name.symbol).into_owned(), name.span(names))
    }

    /// Whether the source has `text` at `loc`.
    fn is_written(&self, loc: Loc, text: &str) -> bool {
        let around = self.session.sources.text_around(loc);
        around.is_some_and(|(_, after)| after.starts_with(text.as_bytes()))
    }

    /// Where the text of `object` starts, if it is a name with members and subscripts after it.
    fn start_of_object(&self, object: ExprId) -> Option<Loc> {
        let mut object = self.written(object);
        loop {
            let loc = self.loc(object);
            let inner = match self.kind(object) {
                _ if loc.is_expanded() => return None,
                ExprKind::Name(_) => return Some(loc),
                ExprKind::Member { base, .. } => base,
                ExprKind::Subscript { pointer, .. } => pointer,
                ExprKind::Deref(pointer) if self.is_written(loc, "->") => pointer,
                _ => return None,
            };
            object = self.written(inner);
            // A parenthesis would come before the name.
            let (before, _) = self.session.sources.text_around(loc)?;
            if before.trim_ascii_end().ends_with(b")") {
                return None;
            }
        }
    }
}
