//! Calls of builtins, other than the atomic ones.

use quad_base::{Diagnostic, Loc};
use quad_ir::eval;

use super::assignment::Purpose;
use super::{Checker, Name};
use crate::ast::{ExprId, ExprKind, UnaryOp};
use crate::builtin::{self, Builtin, Machine, Rule};
use crate::constant::Evaluator;
use crate::library;
use crate::types::{FloatKind, IntKind, Qualifiers, RecordKind, Ty, TypeKind};

/// How many arguments a builtin takes at least, and whether it takes more. A signature checks the count for itself.
fn arity(rule: Rule) -> (usize, bool) {
    use Builtin::*;
    match rule {
        Rule::Fixed(..) | Rule::Real(..) | Rule::Nothing => (0, true),
        Rule::Infinity(_) | Rule::Line | Rule::File | Rule::FunctionName => (0, false),
        Rule::Generic(VaStart) | Rule::AtomicClear => (1, true),
        Rule::Generic(QuietCompare(_) | IsUnordered | AtomicLoad)
        | Rule::Complex
        | Rule::IsLockFree
        | Rule::AtomicTestAndSet => (2, false),
        Rule::Generic(Shuffle | AtomicExchange | AtomicUpdate { .. }) => (2, true),
        Rule::Generic(Overflow(_) | WouldOverflow(_) | AtomicStore) | Rule::Choose => (3, false),
        Rule::AtomicIndirect(AtomicLoad | AtomicStore) => (3, false),
        Rule::Generic(ShuffleConstant | CompareAndSwap { .. }) | Rule::TypeGenericMath => (3, true),
        Rule::AtomicIndirect(AtomicExchange) => (4, false),
        Rule::Generic(Classify | AtomicCompareExchange) | Rule::AtomicIndirect(_) => (6, false),
        _ => (1, false),
    }
}

impl Checker<'_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[ExprId],
        ty: Ty,
        loc: Loc,
    ) -> ExprId {
        let arguments = self.unit.ast.arguments.push_all(arguments.iter().copied());
        self.expr(ExprKind::Builtin { builtin, arguments }, ty, loc)
    }

    pub(super) fn call_builtin(
        &mut self,
        rule: Rule,
        name: Name,
        arguments: &mut [ExprId],
    ) -> ExprId {
        let (loc, (least, takes_more)) = (name.loc, arity(rule));
        if arguments.len() < least || arguments.len() > least && !takes_more {
            return self.wrong_argument_count(
                Some(name.symbol),
                least,
                takes_more,
                arguments.len(),
                loc,
            );
        }
        if rule != Rule::Choose {
            arguments
                .iter_mut()
                .for_each(|argument| *argument = self.value(*argument));
        }
        if arguments
            .iter()
            .any(|&argument| self.ty(argument).is_error())
        {
            return self.error_node(loc);
        }
        self.checked_builtin(rule, name, arguments)
            .unwrap_or_else(|| {
                let types: Vec<String> = arguments
                    .iter()
                    .map(|&argument| self.quote(self.ty(argument)))
                    .collect();
                self.error(
                    self.span(name),
                    format!(
                        "'{}' cannot be applied to {}",
                        self.text(name.symbol),
                        types.join(", ")
                    ),
                )
            })
    }

    /// Gives nothing if the arguments have the wrong types.
    fn checked_builtin(
        &mut self,
        rule: Rule,
        name: Name,
        arguments: &mut [ExprId],
    ) -> Option<ExprId> {
        let loc = name.loc;
        Some(match rule {
            Rule::Fixed(builtin, signature) => {
                self.builtin_with_signature(builtin, signature, FloatKind::Double, name, arguments)
            }
            Rule::Real(builtin, signature, kind) => {
                self.builtin_with_signature(builtin, signature, kind, name, arguments)
            }
            Rule::Generic(builtin) => self.generic_builtin(builtin, name, arguments)?,
            Rule::AtomicIndirect(builtin) => self.indirect_atomic(builtin, name, arguments)?,
            Rule::AtomicTestAndSet => self.test_and_set(name, arguments)?,
            Rule::AtomicClear => self.atomic_clear(name, arguments)?,
            Rule::IsLockFree => {
                let size = self.integer_constant(arguments[0], "the size of an atomic object");
                self.integer(matches!(size, Some(1 | 2 | 4 | 8)).into(), Ty::BOOL, loc)
            }
            Rule::ProcessorSupports => {
                let text = self.literal_text(arguments[0])?;
                match builtin::FEATURES
                    .split(' ')
                    .position(|feature| feature == text)
                {
                    Some(bit) => self.builtin(
                        Builtin::Machine(Machine::HasFeature(bit as u8)),
                        &[],
                        Ty::INT,
                        loc,
                    ),
                    None => self.error(
                        self.loc(arguments[0]),
                        format!("asking about '{text}' is not supported"),
                    ),
                }
            }
            Rule::Infinity(kind) => self.float(eval::infinity(kind.ir_type()), kind, loc),
            Rule::Nan { kind, is_signaling } => {
                let make = if is_signaling {
                    eval::signaling_nan
                } else {
                    eval::quiet_nan
                };
                match self.nan_payload(arguments[0]) {
                    Some(payload) => self.float(make(kind.ir_type(), payload), kind, loc),
                    None if is_signaling => return None,
                    None => self.builtin_with_signature(
                        Builtin::ParseNan,
                        "real: cchar*",
                        kind,
                        name,
                        arguments,
                    ),
                }
            }
            Rule::ComplexPart { kind, .. } | Rule::Conjugate(kind) => {
                let ty = self.unit.types.intern(TypeKind::Complex(Ty::float(kind)));
                let number =
                    self.assigned(arguments[0], ty, Purpose::Argument(1, Some(name.symbol)));
                let Rule::ComplexPart { is_imaginary, .. } = rule else {
                    return Some(self.expr(ExprKind::Unary(UnaryOp::Complement, number), ty, loc));
                };
                let part = self.part(number, is_imaginary, loc);
                self.value(part)
            }
            Rule::Complex => {
                let [real, imaginary] =
                    [0, 1].map(|index| self.unit.types.float(self.ty(arguments[index])));
                let ty = self.unit.types.intern(TypeKind::Complex(Ty::float(
                    real.filter(|_| real == imaginary)?,
                )));
                self.expr(ExprKind::Complex(arguments[0], arguments[1]), ty, loc)
            }
            Rule::ClassifyType => {
                self.integer(self.type_class(self.ty(arguments[0])), Ty::INT, loc)
            }
            Rule::Line => self.integer(
                self.session.sources.file_and_line(loc)?.1.into(),
                Ty::INT,
                loc,
            ),
            Rule::File => {
                let (name, _) = self.session.sources.file_and_line(loc)?;
                let name = self.options.prefix_map.apply(name);
                let file = quad_base::os_text::to_bytes(&name).into_owned();
                let string = self.string_of(file, Ty::CHAR, loc);
                self.value(string)
            }
            Rule::FunctionName => {
                let string = self.function_name(loc);
                self.value(string)
            }
            Rule::Choose => match self
                .integer_constant(arguments[0], "the condition of '__builtin_choose_expr'")
            {
                Some(0) => arguments[2],
                Some(_) => arguments[1],
                None => self.error_node(loc),
            },
            Rule::TypeGenericMath => self.type_generic_call(arguments, loc)?,
            Rule::Nothing => {
                let zero = self.integer(0, Ty::INT, loc);
                let all = arguments
                    .iter()
                    .rfold(zero, |rest, &argument| self.sequence(argument, rest, loc));
                self.convert(all, Ty::VOID)
            }
        })
    }

    fn builtin_with_signature(
        &mut self,
        builtin: Builtin,
        signature: &str,
        real: FloatKind,
        name: Name,
        arguments: &mut [ExprId],
    ) -> ExprId {
        use Builtin::*;
        let ty = library::signature(signature, real, self.va_list_pointer, &mut self.unit.types);
        let function = self
            .unit
            .types
            .function(ty)
            .expect("a signature describes a function");
        if !self.pass_arguments(function, arguments, Some(name.symbol), name.loc) {
            return self.error_node(name.loc);
        }
        let constants = match builtin {
            FrameAddress | ReturnAddress => 0..1,
            ObjectSize { .. } | AllocaAligned | Prefetch => 1..arguments.len(),
            _ => 0..0,
        };
        for index in constants {
            let what = format!("argument {} of '{}'", index + 1, self.text(name.symbol));
            let value = self.integer_constant(arguments[index], &what).unwrap_or(0);
            arguments[index] =
                self.integer(value, self.ty(arguments[index]), self.loc(arguments[index]));
            if matches!(builtin, ObjectSize { .. }) {
                if !(0..=3).contains(&value) {
                    return self.error(name.loc, format!("{what} must be from 0 to 3"));
                }
                self.unit.asks_sizes = true;
                self.unit.asks_member_sizes |= value & 1 != 0;
            }
        }
        if let Some(context) = self.functions.last_mut() {
            context.depends_on_caller |= matches!(
                builtin,
                VaArgPack | VaArgPackLength | Alloca | AllocaAligned | FrameAddress | ReturnAddress
            );
            context.is_unique |= builtin == SetJump;
        }
        self.builtin(builtin, arguments, function.result, name.loc)
    }

    fn generic_builtin(
        &mut self,
        builtin: Builtin,
        name: Name,
        arguments: &mut [ExprId],
    ) -> Option<ExprId> {
        use Builtin::*;
        let types = &self.unit.types;
        let [first, last] =
            [arguments[0], arguments[arguments.len() - 1]].map(|argument| self.ty(argument));
        let ty = match builtin {
            SignBit | IsNan | IsInfinite | IsFinite | IsNormal | Classify => {
                types.float(last)?;
                for argument in arguments.iter_mut().rev().skip(1) {
                    *argument = self.assigned(*argument, Ty::INT, Purpose::Initialization);
                }
                Ty::INT
            }
            QuietCompare(_) | IsUnordered => {
                let common = (types.is_real(first) && types.is_real(last))
                    .then(|| self.common_type(first, last))?;
                self.unit.types.float(common)?;
                arguments
                    .iter_mut()
                    .for_each(|argument| *argument = self.convert(*argument, common));
                Ty::INT
            }
            Overflow(_) | WouldOverflow(_) => {
                let result = if matches!(builtin, Overflow(_)) {
                    types.pointee(last).filter(|ty| !ty.is(Qualifiers::CONST))?
                } else {
                    last
                };
                types
                    .integer(result)
                    .filter(|&kind| kind != IntKind::Bool)?;
                (types.is_integer(first) && types.is_integer(self.ty(arguments[1])))
                    .then_some(())?;
                if matches!(builtin, WouldOverflow(_)) {
                    arguments[2] = self.as_wide_as_its_field(arguments[2]);
                }
                Ty::BOOL
            }
            IsConstant => {
                let is_known = Evaluator::new(&self.unit).is_known(arguments[0]);
                if is_known || self.functions.is_empty() {
                    return Some(self.integer(is_known.into(), Ty::INT, name.loc));
                }
                Ty::INT
            }
            VaStart => {
                types
                    .compatible(first, self.va_list_pointer)
                    .then_some(())?;
                if !self.functions.last().is_some_and(|context| {
                    types
                        .function(context.ty)
                        .is_some_and(|function| function.is_variadic)
                }) {
                    return Some(self.error(
                        name.loc,
                        "'va_start' is used in a function that has no variable arguments",
                    ));
                }
                self.functions.last_mut()?.is_unique = true;
                return Some(self.builtin(VaStart, &arguments[..1], Ty::VOID, name.loc));
            }
            Shuffle => {
                let ((_, count), (index, index_count)) =
                    (types.vector(first)?, types.vector(last)?);
                let is_valid = arguments.len() <= 3
                    && types.compatible(first, self.ty(arguments[arguments.len() - 2]));
                (is_valid && count == index_count && types.is_integer(index)).then_some(first)?
            }
            ShuffleConstant => {
                let ((lane, count), (other_lane, other_count)) =
                    (types.vector(first)?, types.vector(self.ty(arguments[1]))?);
                (types.compatible(lane, other_lane) && (arguments.len() - 2).is_power_of_two())
                    .then_some(())?;
                for argument in &mut arguments[2..] {
                    let index = self
                        .folded(*argument)
                        .filter(|index| (-1..i128::from(count + other_count)).contains(index))?;
                    *argument = self.integer(index.max(0), Ty::INT, name.loc);
                }
                self.unit
                    .types
                    .intern(TypeKind::Vector(lane, arguments.len() as u32 - 2))
            }
            _ => return self.atomic(builtin, name, arguments),
        };
        Some(self.builtin(builtin, arguments, ty, name.loc))
    }

    /// The value of a bit-field, as an integer of just its width. Any other value is left as it is.
    fn as_wide_as_its_field(&mut self, value: ExprId) -> ExprId {
        let object = self.unit.ast.as_written(value);
        let Some(field) = self.bit_field(object) else {
            return value;
        };
        let kind = IntKind::Precise {
            width: field.width,
            is_signed: self.unit.types.is_signed(self.ty(object)),
        };
        let ty = self.unit.types.intern(TypeKind::Int(kind));
        self.convert(value, ty)
    }

    pub fn va_arg(&mut self, list: ExprId, ty: Ty, loc: Loc) -> ExprId {
        let list = self.value(list);
        let (types, list_type) = (&self.unit.types, self.ty(list));
        if !types.compatible(list_type, self.va_list_pointer) {
            return self.error(
                self.loc(list),
                format!("'va_arg' needs a 'va_list', not {}", self.quote(list_type)),
            );
        }
        if !types.is_complete(ty) || types.is_array(ty) {
            return self.error(
                loc,
                format!("an argument cannot have the type {}", self.quote(ty)),
            );
        }
        let passed = types.promoted_argument(ty.bare());
        if passed != ty.bare() {
            let message = format!(
                "{} is promoted to {} when it is passed through '...'",
                self.quote(ty),
                self.quote(passed)
            );
            self.session.report(Diagnostic::warning(loc, message));
        }
        let argument = self.builtin(Builtin::VaArg, &[list], passed, loc);
        self.convert(argument, ty)
    }

    pub fn convert_vector(&mut self, vector: ExprId, to: Ty, loc: Loc) -> ExprId {
        let vector = self.value(vector);
        let from = self.ty(vector);
        match (self.unit.types.vector(from), self.unit.types.vector(to)) {
            (Some((_, count)), Some((_, other))) if count == other => {
                self.builtin(Builtin::ConvertVector, &[vector], to.bare(), loc)
            }
            _ => self.reject(&[from, to], loc, |this| {
                format!(
                    "cannot convert {} to {} lane by lane",
                    this.quote(from),
                    this.quote(to)
                )
            }),
        }
    }

    fn literal_text(&self, argument: ExprId) -> Option<&str> {
        let ExprKind::String(string) = self.node(self.unit.ast.as_written(argument)).kind else {
            return None;
        };
        Some(
            str::from_utf8(&self.unit.strings[string])
                .ok()?
                .trim_end_matches('\0'),
        )
    }

    fn nan_payload(&self, argument: ExprId) -> Option<u128> {
        let text = self.literal_text(argument)?;
        let (digits, radix) = text.strip_prefix("0x").or(text.strip_prefix("0X")).map_or(
            (text, if text.starts_with('0') { 8 } else { 10 }),
            |digits| (digits, 16),
        );
        if digits.is_empty() {
            Some(0)
        } else {
            u128::from_str_radix(digits, radix).ok()
        }
    }

    /// gcc's number for the class of a promoted argument.
    fn type_class(&self, ty: Ty) -> i128 {
        match self.kind(ty) {
            TypeKind::Error | TypeKind::Void => 0,
            TypeKind::Int(_) | TypeKind::Enum(_) => 1,
            TypeKind::Pointer(_)
            | TypeKind::NullPointer
            | TypeKind::Array(..)
            | TypeKind::Function(_) => 5,
            TypeKind::Float(_) => 8,
            TypeKind::Complex(_) => 9,
            TypeKind::Record(id) => {
                12 + i128::from(self.unit.types.records[id].kind == RecordKind::Union)
            }
            TypeKind::Vector(..) => -1,
        }
    }

    /// `__builtin_tgmath(functions..., arguments...)` calls the function that suits the arguments (C17 7.25).
    fn type_generic_call(&mut self, all: &mut [ExprId], loc: Loc) -> Option<ExprId> {
        let types = &self.unit.types;
        let params_of = |function: ExprId| {
            Some(&types.params[types.function(types.pointee(self.ty(function))?)?.params])
        };
        let (functions, arguments) =
            all.split_at_mut(all.len().checked_sub(params_of(all[0])?.len())?);
        let lists = functions
            .iter()
            .map(|&function| params_of(function))
            .collect::<Option<Vec<_>>>()?;
        let differs = |&position: &usize| {
            lists.iter().any(|list| {
                list.get(position)
                    .is_some_and(|&ty| !types.compatible(ty, lists[0][position]))
            })
        };
        let generic: Vec<usize> = (0..arguments.len()).filter(differs).collect();
        // A type as its floating kind and whether it is complex. Integers count as `double`.
        let shape = |ty: Ty| {
            (
                types
                    .float(types.complex_part(ty).unwrap_or(ty))
                    .unwrap_or(FloatKind::Double),
                types.complex_part(ty).is_some(),
            )
        };
        let shapes = generic
            .iter()
            .map(|&position| shape(self.ty(arguments[position])));
        let (kind, is_complex) =
            shapes.reduce(|one, other| (one.0.max(other.0), one.1 || other.1))?;
        let offers = lists
            .iter()
            .filter_map(|list| list.get(generic[0]))
            .map(|&ty| shape(ty))
            .zip(functions.iter());
        let suitable = offers.filter(|(offer, _)| {
            (offer.1 || !is_complex) && offer.0.ir_type().bits() >= kind.ir_type().bits()
        });
        let (_, &function) = suitable
            .min_by_key(|(offer, _)| (offer.1, offer.0 != kind, offer.0.ir_type().bits()))?;
        Some(self.call(self.unit.ast.as_written(function), arguments, loc))
    }
}
