//! Calls of builtins. The table in [`builtin`](crate::builtin) gives each a rule, which says how it is checked.

mod atomic;
mod generic;
pub mod intrinsic;
mod microsoft;
mod tgmath;

use quad_base::{Diagnostic, Loc};
use quad_ir::eval;

use super::assignment::Purpose;
use super::{Checker, Name, literal};
use crate::ast::{ExprId, ExprKind, UnaryOp};
use crate::builtin::{Builtin, Machine, Rule};
use crate::constant::Decimal;
use crate::library;
use crate::processor;
use crate::types::{FloatKind, Qualifiers, RecordKind, Ty, TypeKind};

/// How many arguments a builtin takes at least, and whether it takes more. A signature checks the count for itself.
fn arity(rule: Rule) -> (usize, bool) {
    use Builtin::*;
    match rule {
        Rule::Fixed(..) | Rule::Real(..) | Rule::Nothing => (0, true),
        Rule::Infinity(_)
        | Rule::DecimalInfinity(_)
        | Rule::Line
        | Rule::File
        | Rule::FunctionName => (0, false),
        Rule::AtomicSized(builtin, _) => arity(Rule::Generic(builtin)),
        Rule::Generic(VaStart) | Rule::MicrosoftListStart | Rule::AtomicClear => (1, true),
        Rule::Generic(QuietCompare(_) | IsUnordered | AtomicLoad)
        | Rule::Complex
        | Rule::MicrosoftListCopy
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

pub fn builtin_node(
    check: &mut Checker,
    builtin: Builtin,
    arguments: &[ExprId],
    ty: Ty,
    loc: Loc,
) -> ExprId {
    let arguments = check.unit.ast.arguments.push_all(arguments.iter().copied());
    check.expr(ExprKind::Builtin { builtin, arguments }, ty, loc)
}

pub fn call(check: &mut Checker, rule: Rule, name: Name, arguments: &mut [ExprId]) -> ExprId {
    let loc = name.loc;
    let (least, takes_more) = arity(rule);
    if arguments.len() < least || arguments.len() > least && !takes_more {
        return check.wrong_argument_count(
            Some(name.symbol),
            least,
            takes_more,
            arguments.len(),
            loc,
        );
    }
    let lists = match rule {
        Rule::MicrosoftListStart | Rule::MicrosoftListCopy => 1,
        Rule::Generic(Builtin::VaStart) => 1,
        Rule::Fixed(Builtin::VaCopy, _) => 2,
        _ => 0,
    };
    for list in arguments.iter_mut().take(lists) {
        *list = list_address(check, *list);
    }
    if rule != Rule::Choose {
        for argument in arguments.iter_mut() {
            *argument = check.value(*argument);
        }
    }
    if arguments
        .iter()
        .any(|&argument| check.ty(argument).is_error())
    {
        return check.error_node(loc);
    }
    // Lowering would take it for an ordinary address.
    let is_in_segment = |&argument: &ExprId| {
        let target = check.unit.types.pointee(check.ty(argument));
        target.is_some_and(|target| target.is(Qualifiers::SEGMENTS))
    };
    let only_looks = matches!(
        rule,
        Rule::Choose | Rule::ClassifyType | Rule::Generic(Builtin::IsConstant)
    );
    if (only_looks || !arguments.iter().any(is_in_segment))
        && let Some(call) = checked_builtin(check, rule, name, arguments)
    {
        return call;
    }
    let quoted = |&argument| check.quote(check.ty(argument));
    let types: Vec<String> = arguments.iter().map(quoted).collect();
    let builtin = check.text(name.symbol);
    let message = format!("'{builtin}' cannot be applied to {}", types.join(", "));
    check.error(check.span(name), message)
}

/// Gives nothing if the arguments have the wrong types.
fn checked_builtin(
    check: &mut Checker,
    rule: Rule,
    name: Name,
    arguments: &mut [ExprId],
) -> Option<ExprId> {
    let loc = name.loc;
    Some(match rule {
        Rule::Fixed(builtin, signature) => builtin_with_signature(
            check,
            builtin,
            signature,
            FloatKind::Double,
            name,
            arguments,
        ),
        Rule::Real(builtin, signature, kind) => {
            builtin_with_signature(check, builtin, signature, kind, name, arguments)
        }
        Rule::Generic(builtin) => generic::generic_builtin(check, builtin, name, arguments)?,
        Rule::AtomicIndirect(builtin) => atomic::indirect_atomic(check, builtin, name, arguments)?,
        Rule::AtomicSized(builtin, size) => {
            atomic::sized_atomic(check, builtin, size, name, arguments)?
        }
        Rule::MicrosoftListStart => microsoft::start(check, arguments[0], loc)?,
        Rule::MicrosoftListCopy => microsoft::copy(check, arguments[0], arguments[1], loc)?,
        Rule::AtomicTestAndSet => atomic::test_and_set(check, name, arguments)?,
        Rule::AtomicClear => atomic::atomic_clear(check, name, arguments)?,
        Rule::IsLockFree => {
            let size = check.integer_constant(arguments[0], "the size of an atomic object");
            let widest = check.options.target.register_size().into();
            let fits = |size: i128| (1..=widest).contains(&size) && size.count_ones() == 1;
            check.integer(size.is_some_and(fits).into(), Ty::BOOL, loc)
        }
        Rule::ProcessorSupports | Rule::ProcessorIs => {
            let text = literal_text(check, arguments[0])?;
            let target = check.options.target;
            let test = match rule {
                Rule::ProcessorIs => (processor::extensions(target).model)(text),
                _ => processor::feature_test(text, target),
            };
            match test {
                Some(test) => builtin_node(check, Builtin::Machine(test), &[], Ty::INT, loc),
                None => check.error(
                    check.loc(arguments[0]),
                    format!("asking about '{text}' is not supported"),
                ),
            }
        }
        Rule::DecimalInfinity(kind) => literal::decimal(check, &Decimal::parse("inf")?, kind, loc),
        Rule::DecimalNan(kind) if literal_text(check, arguments[0])?.is_empty() => {
            literal::decimal(check, &Decimal::parse("NaN")?, kind, loc)
        }
        Rule::DecimalNan(_) => return None,
        Rule::Infinity(kind) => literal::float(
            check,
            eval::infinity(check.unit.types.format(kind)),
            kind,
            loc,
        ),
        Rule::Nan { kind, is_signaling } => {
            let make = if is_signaling {
                eval::signaling_nan
            } else {
                eval::quiet_nan
            };
            match nan_payload(check, arguments[0]) {
                Some(payload) => literal::float(
                    check,
                    make(check.unit.types.format(kind), payload),
                    kind,
                    loc,
                ),
                None if is_signaling => return None,
                None => builtin_with_signature(
                    check,
                    Builtin::ParseNan,
                    "real: cchar*",
                    kind,
                    name,
                    arguments,
                ),
            }
        }
        Rule::ComplexPart { kind, .. } | Rule::Conjugate(kind) => {
            let ty = check.unit.types.intern(TypeKind::Complex(Ty::float(kind)));
            let number = check.assigned(arguments[0], ty, Purpose::Argument(1, Some(name.symbol)));
            let Rule::ComplexPart { is_imaginary, .. } = rule else {
                return Some(check.expr(ExprKind::Unary(UnaryOp::Complement, number), ty, loc));
            };
            let part = check.part(number, is_imaginary, loc);
            check.value(part)
        }
        Rule::Complex => {
            let real = check.unit.types.float(check.ty(arguments[0]))?;
            let imaginary = check.unit.types.float(check.ty(arguments[1]))?;
            if real != imaginary {
                return None;
            }
            let ty = check.unit.types.intern(TypeKind::Complex(Ty::float(real)));
            check.expr(ExprKind::Complex(arguments[0], arguments[1]), ty, loc)
        }
        Rule::ClassifyType => {
            check.integer(type_class(check, check.ty(arguments[0])), Ty::INT, loc)
        }
        Rule::Line => {
            let (_, line) = check.session.sources.file_and_line(loc)?;
            check.integer(line.into(), Ty::INT, loc)
        }
        Rule::File => {
            let (name, _) = check.session.sources.file_and_line(loc)?;
            let name = check.options.prefix_map.apply(name);
            let file = quad_base::os_text::to_bytes(&name).into_owned();
            let string = literal::string_of(check, file, Ty::CHAR, loc);
            check.value(string)
        }
        Rule::FunctionName => {
            let string = literal::function_name(check, loc);
            check.value(string)
        }
        Rule::Choose => {
            match check.integer_constant(arguments[0], "the condition of '__builtin_choose_expr'") {
                Some(0) => arguments[2],
                Some(_) => arguments[1],
                None => check.error_node(loc),
            }
        }
        Rule::TypeGenericMath => tgmath::type_generic_call(check, arguments, loc)?,
        Rule::Nothing => {
            let mut all = check.integer(0, Ty::INT, loc);
            for &argument in arguments.iter().rev() {
                all = check.sequence(argument, all, loc);
            }
            check.convert(all, Ty::VOID)
        }
    })
}

fn builtin_with_signature(
    check: &mut Checker,
    builtin: Builtin,
    signature: &str,
    real: FloatKind,
    name: Name,
    arguments: &mut [ExprId],
) -> ExprId {
    use Builtin::*;
    let ty = library::signature(signature, real, &mut check.unit.types);
    let function = check.unit.types.function(ty);
    let function = function.expect("a signature describes a function");
    if !check.pass_arguments(function, arguments, Some(name.symbol), name.loc) {
        return check.error_node(name.loc);
    }
    let constants = match builtin {
        FrameAddress | ReturnAddress => 0..1,
        ObjectSize { .. } | AllocaAligned | Prefetch => 1..arguments.len(),
        _ => 0..0,
    };
    for index in constants {
        let what = format!("argument {} of '{}'", index + 1, check.text(name.symbol));
        let value = check.integer_constant(arguments[index], &what).unwrap_or(0);
        arguments[index] = check.integer(
            value,
            check.ty(arguments[index]),
            check.loc(arguments[index]),
        );
        if matches!(builtin, ObjectSize { .. }) {
            if !(0..=3).contains(&value) {
                return check.error(name.loc, format!("{what} must be from 0 to 3"));
            }
            check.unit.asks_sizes = true;
            check.unit.asks_member_sizes |= value & 1 != 0;
        }
    }
    if let Some(context) = check.functions.innermost_mut() {
        context.depends_on_caller |= matches!(
            builtin,
            VaArgPack | VaArgPackLength | Alloca | AllocaAligned | FrameAddress | ReturnAddress
        );
        context.is_unique |= builtin == SetJump;
    }
    builtin_node(check, builtin, arguments, function.result, name.loc)
}

/// The builtins take a `va_list` by its address. One that is an array gives that by decaying.
fn list_address(check: &mut Checker, list: ExprId) -> ExprId {
    if microsoft::is_list(check, check.ty(list)) {
        return check.address_of(list, check.loc(list));
    }
    let types = &check.unit.types;
    let record = types
        .pointee(types.va_list_pointer)
        .expect("it is a pointer");
    if types.target().c_types().va_list.is_array || !types.compatible(record, check.ty(list).bare())
    {
        return list;
    }
    check.address_of(list, check.loc(list))
}

pub fn va_arg(check: &mut Checker, list: ExprId, ty: Ty, loc: Loc) -> ExprId {
    let is_microsoft = microsoft::is_list(check, check.ty(list));
    let list = list_address(check, list);
    let list = check.value(list);
    let types = &check.unit.types;
    let list_type = check.ty(list);
    if !is_microsoft && !types.compatible(list_type, check.unit.types.va_list_pointer) {
        let message = format!("'va_arg' needs a 'va_list', not {}", check.quote(list_type));
        return check.error(check.loc(list), message);
    }
    if !types.is_complete(ty) || types.is_array(ty) {
        let message = format!("an argument cannot have the type {}", check.quote(ty));
        return check.error(loc, message);
    }
    let passed = types.promoted_argument(ty.bare());
    if passed != ty.bare() {
        let message = format!(
            "{} is promoted to {} when it is passed through '...'",
            check.quote(ty),
            check.quote(passed)
        );
        check.session.report(Diagnostic::warning(loc, message));
    }
    let builtin = if is_microsoft {
        Builtin::Machine(Machine::NextInMicrosoftList)
    } else {
        Builtin::VaArg
    };
    let argument = builtin_node(check, builtin, &[list], passed, loc);
    check.convert(argument, ty)
}

pub fn convert_vector(check: &mut Checker, vector: ExprId, to: Ty, loc: Loc) -> ExprId {
    let vector = check.value(vector);
    let from = check.ty(vector);
    match (check.unit.types.vector(from), check.unit.types.vector(to)) {
        (Some((_, count)), Some((_, other))) if count == other => {
            builtin_node(check, Builtin::ConvertVector, &[vector], to.bare(), loc)
        }
        _ => check.reject(&[from, to], loc, |check| {
            format!(
                "cannot convert {} to {} lane by lane",
                check.quote(from),
                check.quote(to)
            )
        }),
    }
}

fn literal_text<'c>(check: &'c Checker, argument: ExprId) -> Option<&'c str> {
    let ExprKind::String(string) = check.node(check.unit.ast.as_written(argument)).kind else {
        return None;
    };
    Some(
        str::from_utf8(&check.unit.strings[string])
            .ok()?
            .trim_end_matches('\0'),
    )
}

fn nan_payload(check: &Checker, argument: ExprId) -> Option<u128> {
    let text = literal_text(check, argument)?;
    let (digits, radix) = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => (digits, 16),
        None if text.starts_with('0') => (text, 8),
        None => (text, 10),
    };
    if digits.is_empty() {
        return Some(0);
    }
    u128::from_str_radix(digits, radix).ok()
}

/// gcc's number for the class of a promoted argument.
fn type_class(check: &Checker, ty: Ty) -> i128 {
    match check.kind(ty) {
        TypeKind::Error | TypeKind::Void => 0,
        TypeKind::Int(_) | TypeKind::Enum(_) => 1,
        TypeKind::Pointer(_)
        | TypeKind::NullPointer
        | TypeKind::Array(..)
        | TypeKind::Function(_) => 5,
        TypeKind::Float(_) | TypeKind::Decimal(_) => 8,
        TypeKind::Complex(_) => 9,
        TypeKind::Record(id) => {
            12 + i128::from(check.unit.types.records[id].kind == RecordKind::Union)
        }
        TypeKind::Vector(..) => -1,
    }
}
